/* The loss of a portfolio of loans under a Gaussian copula. */
#include "core/numbers.h"
#include "linear/sums.h"
#include "portfolio/number_checks.h"
#include "portfolio/ops.h"
#include "portfolio/risk.h"
#include "portfolio/square.h"

#define SECONDS_A_LOAN 3e-9

enum { DRAWS_A_REPORT = 1 << 27, CARD_FACTOR = 128, LEAST_BATCH = 64, MOST_FACTORS = 1 << 24 };
enum { SCALAR_SLOWDOWN = 8 }; /* of the second pass, on the host */

static const char *const field_names[LOAN_FIELDS] = {"exposure", "default_probability",
                                                     "loss_given_default", "correlation"};

static const risq_credit_loss_options credit_defaults = {
    .size = sizeof credit_defaults, .level = 0.999, .scenarios = 100000};

void risq_credit_loss_defaults(risq_credit_loss_options *options, size_t size)
{
    write_sized(options, size, &credit_defaults, sizeof credit_defaults);
}

typedef struct credit_job {
    risq_credit_loss_options options;
    const risq_column *fields[LOAN_FIELDS];
    int64_t loans;
    risq_device home;
    credit_book book;
    draw_economies_args economies;
    risk_draft draft;
} credit_job;

static risq_status count_loans(risq_context *context, const char *name, const risq_column *column,
                               credit_job *job)
{
    job->home = MAX(job->home, column->device);
    if (column->rows == 0)
        return FAIL(context, RISQ_INVALID, "%s has no rows", name);
    if (column->rows != 1 && job->loans != 1 && column->rows != job->loans)
        return FAIL(context, RISQ_INVALID, "%s has %lld rows, and there are %lld loans", name,
                    (long long)column->rows, (long long)job->loans);
    job->loans = MAX(job->loans, column->rows);
    return RISQ_OK;
}

static risq_status check_inputs(risq_context *context, credit_job *job)
{
    const risq_credit_loss_options *options = &job->options;
    TRY(check_level(context, options->level));
    TRY(check_scenarios(context, options->scenarios));
    if (!job->fields[SEVERITY]) {
        risq_column *one;
        TRY(column_allocate(context, RISQ_FLOAT64, 1, &one));
        *(double *)one->values->memory = 1;
        job->fields[SEVERITY] = one;
    }
    for (int field = 0; field < LOAN_FIELDS; field++) {
        TRY(require_number_column(context, field_names[field], job->fields[field]));
        TRY(count_loans(context, field_names[field], job->fields[field], job));
    }
    if (!options->sectors != !options->sector_correlation)
        return FAIL(context, RISQ_INVALID, "give both sector and sector_correlation, or neither");
    if (!options->sectors)
        return RISQ_OK;
    risq_type type = options->sectors->view.type;
    if (type != RISQ_TEXT && !type_is_integer(type))
        return FAIL(context, RISQ_INVALID, "sector must be text or integers, not %s",
                    type_name(type));
    return count_loans(context, "sector", options->sectors, job);
}

static risq_status view_field(risq_context *context, const risq_column *column, column_view *view)
{
    TRY(column_move(context, column, context->device, &column));
    *view = column->view;
    view->stride = column->rows == 1 ? 0 : view->stride;
    return RISQ_OK;
}

static risq_status refuse_field(risq_context *context, const credit_job *job, int field,
                                long long loan)
{
    const risq_column *column = job->fields[field];
    TRY(column_fetch(context, column, MIN(loan, column->rows - 1), &column));
    double value = view_real(&column->view, 0);
    const char *range = field == EXPOSURE ? "finite and 0 or more" : "from 0 to 1";
    if (is_nan(value))
        return FAIL_AT_ROW(context, loan, "%s, row {row}: the value is null or NaN",
                           field_names[field]);
    if (job->fields[field]->rows == 1)
        return FAIL(context, RISQ_INVALID, "%s must be %s, not %g", field_names[field], range,
                    value);
    return FAIL_AT_ROW(context, loan, "%s, row {row}: it must be %s, not %g", field_names[field],
                       range, value);
}

static risq_status refuse_sector(risq_context *context, const credit_job *job, long long loan)
{
    const risq_column *column = job->options.sectors;
    TRY(column_fetch(context, column, MIN(loan, column->rows - 1), &column));
    if (view_is_missing(&column->view, 0))
        return FAIL_AT_ROW(context, loan, "sector, row {row}: the value is null");
    if (column->view.type != RISQ_TEXT)
        return FAIL_AT_ROW(
            context, loan,
            "sector, row {row}: integers are places in sector_correlation, from 0 to %lld, "
            "and this is %.0f",
            (long long)job->economies.sector_count - 1, view_real(&column->view, 0));
    int64_t size;
    const char *name = text_in_row(column, 0, &size);
    return FAIL_AT_ROW(context, loan,
                       "sector, row {row}: sector_correlation has no column \"%.*s\"",
                       (int)MIN(size, 200), name);
}

static risq_status factor_sectors(risq_context *context, const risq_frame *matrix,
                                  draw_economies_args *economies)
{
    split_covariance split = {.side = 1};
    double one = 1, *factor = &one;
    if (matrix) {
        TRY(split_square(context, matrix, &split));
        for (int32_t i = 0; i < split.side; i++)
            if (fabs(split.variances[i] - 1) > 1e-6)
                return FAIL(context, RISQ_INVALID, "\"%.200s\" has %g with itself, and not 1",
                            split.names[i], split.variances[i]);
        TRY(factor_square(context, &split, &factor));
    }
    economies->sector_count = split.side;
    return UPLOAD(context, economies->loadings, factor, (int64_t)split.side * split.side);
}

static bool is_named_by_integers(const risq_frame *matrix)
{
    uint64_t number;
    for (int64_t i = 0; i < matrix->width; i++)
        if (!read_plain_integer(matrix->names[i], (int64_t)strlen(matrix->names[i]), false,
                                &number))
            return false;
    return true;
}

static risq_status match_sectors(risq_context *context, credit_job *job, place_loans_args *place)
{
    const risq_column *sectors = job->options.sectors;
    int32_t *by_code;
    if (sectors->view.type != RISQ_TEXT && is_named_by_integers(job->options.sector_correlation)) {
        TRY(column_move(context, sectors, context->device, &sectors));
        TRY(column_spell(context, sectors, &sectors));
        job->options.sectors = sectors;
    }
    TRY(view_field(context, sectors, &place->sectors));
    if (sectors->view.type != RISQ_TEXT)
        return RISQ_OK;
    TRY(HOST_SCRATCH(context, by_code, sectors->dictionary->count));
    for (int32_t code = 0; code < sectors->dictionary->count; code++) {
        int64_t size;
        const char *name = dictionary_entry(sectors->dictionary, code, &size);
        by_code[code] = dictionary_find(job->options.sector_correlation->index, name, size);
    }
    return UPLOAD(context, place->by_code, by_code, sectors->dictionary->count);
}

static risq_status open_book(risq_context *context, credit_job *job)
{
    read_loans_args read = {.expected_losses = job->draft.expected_losses, .count = job->loans};
    int64_t groups = ceiling_division(job->loans, LOANS_A_GROUP);
    uint64_t lanes[REDUCTION_LANES];
    double totals[2];
    int exponent;
    for (int field = 0; field < LOAN_FIELDS; field++)
        TRY(view_field(context, job->fields[field], &read.fields[field]));
    TRY(ZEROED_SCRATCH(context, read.loans, groups * LOANS_A_GROUP));
    TRY(allocate_columns(context, job->loans, 2, &read.amounts));
    TRY(ZEROED_SCRATCH(context, read.result, REDUCTION_LANES));
    TRY(RUN_WITH(context, portfolio, read_loans, &read));
    TRY(DOWNLOAD(context, lanes, read.result, REDUCTION_LANES));
    for (int field = 0; field < LOAN_FIELDS; field++)
        if (lanes[field])
            return refuse_field(context, job, field, first_faulty_row(lanes[field]));
    TRY(sum_columns(context, read.amounts, job->loans, 2, totals));
    job->draft.risk->info.expected_loss = totals[1];

    frexp(MAX(totals[0], 1e-200), &exponent);
    place_loans_args place = {.amounts = read.amounts,
                              .unit = ldexp(1, exponent - 62),
                              .sector_count = job->economies.sector_count,
                              .loans = read.loans,
                              .count = job->loans,
                              .result = read.result};
    if (job->options.sectors)
        TRY(match_sectors(context, job, &place));
    TRY(ZEROED_SCRATCH(context, place.units, groups * LOANS_A_GROUP));
    TRY(RUN_WITH(context, portfolio, place_loans, &place));
    TRY(DOWNLOAD(context, lanes, place.result, REDUCTION_LANES));
    job->book = (credit_book){place.loans, place.units, groups, place.unit, job->options.seed};
    return lanes[0] ? refuse_sector(context, job, first_faulty_row(lanes[0])) : RISQ_OK;
}

static risq_status draw_economies(risq_context *context, const credit_job *job, economy_batch batch)
{
    draw_economies_args draw = job->economies;
    draw.batch = batch;
    draw.seed = job->options.seed;
    draw.count = batch.count * draw.sector_count;
    return RUN_WITH(context, portfolio, draw_economies, &draw);
}

static int64_t draws_a_report(const risq_context *context)
{
    return (int64_t)DRAWS_A_REPORT * (context->device == RISQ_HOST ? 1 : CARD_FACTOR);
}

static risq_status simulate(risq_context *context, const credit_job *job)
{
    int64_t scenarios = job->options.scenarios, sectors = job->economies.sector_count;
    int64_t most = MAX(draws_a_report(context) / (job->loans + sectors * sectors), LEAST_BATCH);
    int64_t parts = ceiling_division(job->book.groups, GROUPS_A_PART);
    economy_batch batch = {0};
    item_run own;
    most = MIN(MIN(most, MOST_FACTORS / sectors), scenarios);
    TRY(SCRATCH(context, batch.factors, most * sectors));
    TRY(divide_scenarios(context, &job->draft, job->options.seed, &own));
    for (batch.first = own.first; batch.first < own.end; batch.first += most) {
        TRY(report_progress(context, "simulating", batch.first - own.first, own.end - own.first));
        batch.count = MIN(most, own.end - batch.first);
        TRY(draw_economies(context, job, batch));
        TRY(RUN(context, portfolio, simulate_defaults, .book = job->book, .batch = batch,
                .units = (uint64_t *)job->draft.losses + batch.first,
                .count = batch.count * parts));
        TRY(wait_for_device(context));
    }
    TRY(merge_over_workers(context, job->draft.losses, scenarios * (int64_t)sizeof(double)));
    return RUN(context, portfolio, value_lost_units, .losses = job->draft.losses,
               .unit = job->book.unit, .count = scenarios);
}

static risq_status attribute(risq_context *context, const credit_job *job, const tail_list *tail)
{
    weigh_tail_defaults_args pass = {.book = job->book,
                                     .batch = {.scenarios = tail->scenarios, .count = tail->count},
                                     .tail = *tail};
    item_run own = own_run(context, tail_parts(tail) * job->book.groups);
    int64_t size = tail_parts(tail) * TAIL_MEASURES * tail->positions * (int64_t)sizeof(double);
    int64_t most = MAX(draws_a_report(context) / SCALAR_SLOWDOWN / tail->part_size, LEAST_BATCH);
    TRY(SCRATCH(context, pass.batch.factors, tail->count * job->economies.sector_count));
    TRY(draw_economies(context, job, pass.batch));
    TRY(clear_for_merging(context, tail->sums, size));
    for (pass.first = own.first; pass.first < own.end; pass.first += most) {
        TRY(report_progress(context, "attributing", pass.first - own.first, own.end - own.first));
        pass.count = MIN(most, own.end - pass.first);
        TRY(RUN_WITH(context, portfolio, weigh_tail_defaults, &pass));
        TRY(wait_for_device(context));
    }
    TRY(merge_over_workers(context, tail->sums, size));
    return add_tail_parts(context, tail, &job->draft);
}

static risq_status credit_risk(risq_context *context, const risq_column *exposures,
                               const risq_column *probabilities,
                               const risq_credit_loss_options *options, risq_risk **result)
{
    credit_job job = {.options = credit_defaults, .loans = 1, .home = RISQ_HOST};
    tail_list tail;
    TRY(read_sized(context, options, &job.options, sizeof job.options));
    job.fields[EXPOSURE] = exposures;
    job.fields[PROBABILITY] = probabilities;
    job.fields[SEVERITY] = job.options.loss_given_default;
    job.fields[CORRELATION] = job.options.correlation;
    TRY(check_inputs(context, &job));
    TRY(choose_device(context, job.home,
                      (double)job.loans * (double)job.options.scenarios * SECONDS_A_LOAN));
    TRY(locate(context, factor_sectors(context, job.options.sector_correlation, &job.economies),
               "sector_correlation"));
    TRY(start_risk(context, job.options.level, job.loans, job.options.scenarios, &job.draft));
    TRY(open_book(context, &job));
    TRY(simulate(context, &job));
    TRY(measure_tail(context, &job.draft, true, &tail));
    TRY(attribute(context, &job, &tail));
    return finish_risk(context, &job.draft, job.home, result);
}

risq_status risq_credit_loss(risq_context *context, const risq_column *exposures,
                             const risq_column *default_probabilities,
                             const risq_credit_loss_options *options, risq_risk **risk)
{
    return PUBLIC_CALL(context,
                       credit_risk(context, exposures, default_probabilities, options, risk));
}
