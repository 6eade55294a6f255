/* Value at risk and expected shortfall of linear positions. */
#include "core/names.h"
#include "linear/sums.h"
#include "portfolio/covariance.h"
#include "portfolio/number_checks.h"
#include "portfolio/ops.h"
#include "portfolio/risk.h"
#include "portfolio/square.h"

#define SECONDS_A_SHOCK 1e-8
#define SECONDS_A_RETURN 2e-9

enum { SHOCKS_A_REPORT = 1 << 25, LEAST_BATCH = 1 << 12, CARD_FACTOR = 64 };

enum { HISTORICAL, NORMAL, MONTE_CARLO };
static const char *const methods[] = {"historical", "normal", "monte_carlo", NULL};

static const risq_value_at_risk_options market_defaults = {.size = sizeof market_defaults,
                                                           .method = "historical",
                                                           .level = 0.99,
                                                           .horizon = 1,
                                                           .scenarios = 100000,
                                                           .degrees_of_freedom = INFINITY};

void risq_value_at_risk_defaults(risq_value_at_risk_options *options, size_t size)
{
    write_sized(options, size, &market_defaults, sizeof market_defaults);
}

typedef struct market {
    risq_value_at_risk_options options;
    int method;
    const risq_frame *assets; /* the returns or the covariance */
    double *amounts;          /* on the host */
    risk_draft draft;
} market;

static risq_status check_options(risq_context *context, market *job)
{
    const risq_value_at_risk_options *options = &job->options;
    TRY(choose_among(context, "method", options->method, methods, &job->method));
    TRY(check_level(context, options->level));
    TRY(check_scenarios(context, options->scenarios));
    if (!(options->horizon > 0 && is_finite(options->horizon)))
        return FAIL(context, RISQ_INVALID, "horizon must be a number of periods above 0, not %g",
                    options->horizon);
    if (!(options->degrees_of_freedom > 2))
        return FAIL(context, RISQ_INVALID,
                    "degrees_of_freedom must be above 2, or there is no covariance, not %g",
                    options->degrees_of_freedom);
    if (job->method != MONTE_CARLO &&
        (is_finite(options->degrees_of_freedom) || options->seed != market_defaults.seed ||
         options->scenarios != market_defaults.scenarios))
        return FAIL(context, RISQ_INVALID,
                    "scenarios, seed and degrees_of_freedom need the method \"monte_carlo\"");
    if (!options->returns == !options->covariance)
        return FAIL(context, RISQ_INVALID, "give either returns or covariance");
    if (job->method == HISTORICAL && (options->covariance || options->means))
        return FAIL(context, RISQ_INVALID,
                    "a covariance or means need the method \"normal\" or \"monte_carlo\"");
    job->assets = options->returns ? options->returns : options->covariance;
    return require_asset_columns(context, job->assets);
}

/* A finite number for each asset, on the host. */
static risq_status read_by_asset(risq_context *context, const risq_frame *assets, const char *name,
                                 const risq_column *column, double **values)
{
    TRY(require_number_column(context, name, column));
    if (column->rows != assets->width)
        return FAIL(context, RISQ_INVALID, "there are %lld %s, and %lld columns of assets",
                    (long long)column->rows, name, (long long)assets->width);
    TRY(column_move(context, column, RISQ_HOST, &column));
    TRY(HOST_SCRATCH(context, *values, column->rows));
    for (int64_t i = 0; i < column->rows; i++) {
        (*values)[i] = view_real(&column->view, i);
        if (!is_usable_cell((*values)[i]))
            return FAIL(context, RISQ_INVALID, "%s: that of \"%.200s\" is null or infinite", name,
                        assets->names[i]);
    }
    return RISQ_OK;
}

static risq_status read_plausible_returns(risq_context *context, const market *job,
                                          return_table *table)
{
    TRY(read_returns(context, job->assets, table));
    for (int64_t i = 0; i < job->assets->width; i++) {
        const returns_moments *column = &table->moments[i];
        if (column->mean > 0.9 && column->mean * column->mean * column->count > column->squares) {
            warn(context,
                 "the returns of \"%.200s\" have a mean of %.3g, as prices would. A rise of 1%% is "
                 "0.01.",
                 job->assets->names[i], column->mean);
            break;
        }
    }
    return RISQ_OK;
}

static risq_status judge_gaps(risq_context *context, const market *job, const return_table *table,
                              int64_t dropped)
{
    int64_t rows = table->matrix.rows, sparsest = -1;
    double most = 0;
    for (int64_t i = 0; i < table->matrix.width; i++) {
        most = MAX(most, table->moments[i].count);
        if (job->amounts[i] != 0 &&
            (sparsest < 0 || table->moments[i].count < table->moments[sparsest].count))
            sparsest = i;
    }
    /* Rows with no returns at all, such as the first after a difference, are no news. */
    if (sparsest < 0 || (rows - dropped >= 2 && (double)(rows - dropped) >= most))
        return RISQ_OK;
    const char *name = table->frame->names[sparsest];
    double gaps = (double)rows - table->moments[sparsest].count;
    if (rows - dropped < 2)
        return FAIL(context, RISQ_INVALID,
                    "fewer than 2 rows have a return for every position. \"%.200s\" lacks %.0f of "
                    "%lld.",
                    name, gaps, (long long)rows);
    warn(context,
         "%lld of %lld rows are left out, as a position has no return in them. \"%.200s\" lacks "
         "%.0f.",
         (long long)dropped, (long long)rows, name, gaps);
    return RISQ_OK;
}

static risq_status average_past_losses(risq_context *context, const market *job,
                                       const real_matrix *returns, const double *amounts,
                                       int64_t kept)
{
    const risk_draft *draft = &job->draft;
    int64_t parts = ceiling_division(returns->rows, AVERAGED_ROWS), width = returns->width;
    double *sums, *means;
    TRY(SCRATCH(context, sums, parts * width));
    TRY(HOST_SCRATCH(context, means, width));
    TRY(RUN(context, portfolio, sum_past_losses, .returns = *returns, .amounts = amounts,
            .losses = draft->losses, .part_size = AVERAGED_ROWS, .factor = 1 / (double)kept,
            .sums = sums, .count = parts * width));
    TRY(RUN(context, linear, add_parts, .sums = sums, .parts = parts, .count = width,
            .totals = draft->expected_losses));
    TRY(DOWNLOAD(context, means, draft->expected_losses, width));
    for (int64_t i = 0; i < width; i++)
        draft->risk->info.expected_loss += means[i];
    return RISQ_OK;
}

static risq_status historical(risq_context *context, market *job)
{
    return_table table;
    tail_list tail;
    double *amounts;
    uint64_t lanes[REDUCTION_LANES];
    int64_t rows = job->assets->rows, width = job->assets->width;
    for (int64_t i = 0; i < width; i++)
        job->amounts[i] *= sqrt(job->options.horizon);
    TRY(read_plausible_returns(context, job, &table));
    TRY(start_risk(context, job->options.level, width, rows, &job->draft));
    TRY(UPLOAD(context, amounts, job->amounts, width));
    REDUCE(context, lanes, portfolio, replay_returns, .returns = table.matrix, .amounts = amounts,
           .losses = job->draft.losses, .count = rows);
    TRY(judge_gaps(context, job, &table, (int64_t)lanes[0]));
    TRY(average_past_losses(context, job, &table.matrix, amounts, rows - (int64_t)lanes[0]));
    TRY(measure_tail(context, &job->draft, false, &tail));
    TRY(RUN(context, portfolio, weigh_past_tail, .returns = table.matrix, .amounts = amounts,
            .tail = tail, .count = tail_parts(&tail) * width));
    return add_tail_parts(context, &tail, &job->draft);
}

/* Position i loses expected[i] less risks[i] times a unit variable. All are on the host. */
typedef struct linear_book {
    split_covariance split;
    double *factor;
    double *risks;
    double *expected;
} linear_book;

static risq_status open_book(risq_context *context, market *job, linear_book *book)
{
    const risq_value_at_risk_options *options = &job->options;
    const risq_frame *matrix = options->covariance;
    const char *origin = matrix ? "covariance" : "the returns' covariance";
    int64_t width = job->assets->width;
    double *means = NULL;
    if (options->means)
        TRY(read_by_asset(context, job->assets, "means", options->means, &means));
    if (!matrix) {
        return_table table;
        TRY(read_plausible_returns(context, job, &table));
        TRY(sample_covariance(context, &table, &matrix));
    }
    TRY(locate(context, split_square(context, matrix, &book->split), "%s", origin));
    TRY(locate(context, factor_square(context, &book->split, &book->factor), "%s", origin));
    TRY(start_risk(context, options->level, width, job->method == NORMAL ? 0 : options->scenarios,
                   &job->draft));
    TRY(HOST_SCRATCH(context, book->risks, width));
    TRY(HOST_SCRATCH(context, book->expected, width));
    for (int64_t i = 0; i < width; i++) {
        book->risks[i] = job->amounts[i] * book->split.deviations[i] * sqrt(options->horizon);
        book->expected[i] -= means ? job->amounts[i] * means[i] * options->horizon : 0;
        job->draft.risk->info.expected_loss += book->expected[i];
    }
    return upload_into(context, job->draft.expected_losses, book->expected,
                       width * (int64_t)sizeof(double));
}

static risq_status normal(risq_context *context, const market *job, const linear_book *book)
{
    risq_risk_info *info = &job->draft.risk->info;
    int64_t width = book->split.side;
    double *shares, *parts, variance = 0, quantile = normal_quantile(info->level);
    const double multiples[TAIL_MEASURES] = {quantile,
                                             normal_density(quantile) / (1 - info->level)};
    TRY(HOST_SCRATCH(context, shares, width));
    TRY(HOST_SCRATCH(context, parts, width));
    for (int64_t i = 0; i < width; i++) {
        for (int64_t j = 0; j < width; j++)
            shares[i] += book->split.correlations[i * width + j] * book->risks[j];
        shares[i] *= book->risks[i];
        variance += shares[i];
    }
    info->volatility = sqrt(MAX(variance, 0));
    info->value_at_risk = info->expected_loss + multiples[AT_RISK] * info->volatility;
    info->expected_shortfall = info->expected_loss + multiples[SHORTFALL] * info->volatility;
    for (int measure = 0; measure < TAIL_MEASURES; measure++) {
        double factor = variance > 0 ? multiples[measure] / info->volatility : 0;
        for (int64_t i = 0; i < width; i++)
            parts[i] = book->expected[i] + factor * shares[i];
        TRY(upload_into(context, job->draft.contributions[measure], parts,
                        width * (int64_t)sizeof(double)));
    }
    return RISQ_OK;
}

/* Replaces the mean shocks of the tail by the losses that they bring each position. */
static risq_status blame_positions(risq_context *context, const linear_book *book, double *target)
{
    int64_t width = book->split.side;
    double *shocks, *losses;
    TRY(HOST_SCRATCH(context, shocks, width));
    TRY(HOST_SCRATCH(context, losses, width));
    TRY(DOWNLOAD(context, shocks, target, width));
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = j; i < width; i++)
            losses[i] += book->factor[j * width + i] * shocks[j];
    for (int64_t i = 0; i < width; i++)
        losses[i] = book->expected[i] - book->risks[i] * losses[i];
    return upload_into(context, target, losses, width * (int64_t)sizeof(double));
}

static risq_status monte_carlo(risq_context *context, const market *job, const linear_book *book)
{
    int64_t width = book->split.side, scenarios = job->options.scenarios;
    simulate_market_args pass = {
        .shocks = {.seed = job->options.seed, .freedom = job->options.degrees_of_freedom},
        .groups = ceiling_division(width, NORMALS_A_DRAW),
        .expected_loss = job->draft.risk->info.expected_loss,
        .losses = job->draft.losses};
    double *exposures;
    tail_list tail;
    item_run own;
    int64_t size = scenarios * (int64_t)sizeof(double);
    TRY(divide_scenarios(context, &job->draft, job->options.seed, &own));
    TRY(HOST_SCRATCH(context, exposures, pass.groups * NORMALS_A_DRAW));
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = j; i < width; i++)
            exposures[j] += book->factor[j * width + i] * book->risks[i];
    TRY(UPLOAD(context, pass.exposures, exposures, pass.groups * NORMALS_A_DRAW));
    TRY(SCRATCH(context, pass.shocks.stretches, scenarios));
    TRY(clear_for_merging(context, pass.shocks.stretches, size));
    int64_t batch = MAX(SHOCKS_A_REPORT / (pass.groups * NORMALS_A_DRAW), LEAST_BATCH) *
                    (context->device == RISQ_HOST ? 1 : CARD_FACTOR);
    for (pass.first = own.first; pass.first < own.end; pass.first += batch) {
        TRY(report_progress(context, "simulating", pass.first - own.first, own.end - own.first));
        pass.count = MIN(batch, own.end - pass.first);
        TRY(RUN_WITH(context, portfolio, simulate_market, &pass));
        TRY(wait_for_device(context));
    }
    TRY(merge_over_workers(context, pass.losses, size));
    TRY(merge_over_workers(context, pass.shocks.stretches, size));
    TRY(measure_tail(context, &job->draft, true, &tail));
    TRY(RUN(context, portfolio, weigh_tail_shocks, .shocks = pass.shocks, .tail = tail,
            .groups = pass.groups, .count = tail_parts(&tail) * pass.groups));
    TRY(add_tail_parts(context, &tail, &job->draft));
    for (int measure = 0; measure < TAIL_MEASURES; measure++)
        TRY(blame_positions(context, book, job->draft.contributions[measure]));
    return RISQ_OK;
}

static double estimate_seconds(const market *job)
{
    double width = (double)job->assets->width, rows = (double)job->assets->rows;
    if (job->method == HISTORICAL)
        return rows * width * SECONDS_A_RETURN;
    return (job->options.returns ? covariance_seconds(job->assets) : 0) +
           (job->method == MONTE_CARLO ? (double)job->options.scenarios * width * SECONDS_A_SHOCK
                                       : 0);
}

static risq_status market_risk(risq_context *context, const risq_column *positions,
                               const risq_value_at_risk_options *options, risq_risk **result)
{
    market job = {.options = market_defaults};
    linear_book book;
    TRY(read_sized(context, options, &job.options, sizeof job.options));
    TRY(check_options(context, &job));
    TRY(read_by_asset(context, job.assets, "positions", positions, &job.amounts));
    risq_device home = MAX(job.assets->device, positions->device);
    TRY(choose_device(context, home, estimate_seconds(&job)));
    if (job.method == HISTORICAL) {
        TRY(historical(context, &job));
    } else {
        TRY(open_book(context, &job, &book));
        TRY((job.method == NORMAL ? normal : monte_carlo)(context, &job, &book));
    }
    if (job.method == NORMAL && job.options.covariance)
        context->usage.device = RISQ_HOST;
    return finish_risk(context, &job.draft, home, result);
}

risq_status risq_value_at_risk(risq_context *context, const risq_column *positions,
                               const risq_value_at_risk_options *options, risq_risk **risk)
{
    return PUBLIC_CALL(context, market_risk(context, positions, options, risk));
}
