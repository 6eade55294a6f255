#include "prep/statistics.h"

#include <float.h>

#include "core/workers.h"
#include "prep/cells.h"

typedef struct measuring {
    cell_grid grid;
    row_weights weights;
    fold_lanes lanes;
    column_statistics *columns;
} measuring;

/* A power of two that leaves a finite magnitude no greater than 1. */
static double unit_scale(double magnitude)
{
    int exponent;
    frexp(magnitude, &exponent);
    return ldexp(1, MIN(-exponent, DBL_MAX_EXP - 1));
}

sum_cells_rule rule_about(const column_statistics *column, double centre)
{
    if (!column->present)
        return (sum_cells_rule){0, 1};
    return (sum_cells_rule){centre, unit_scale(MAX(column->most - centre, centre - column->least))};
}

/* Folds the workers' lanes together, as an op does those of its threads. */
static risq_status share_survey(risq_context *context, const measuring *work)
{
    if (!has_workers(context))
        return RISQ_OK;
    uint64_t *maxima;
    int64_t count = work->grid.width * FOLD_MAXIMA;
    TRY(HOST_SCRATCH(context, maxima, count));
    for (int64_t i = 0; i < count; i++)
        maxima[i] = work->lanes.collected[i / FOLD_MAXIMA * FOLD_LANES + i % FOLD_MAXIMA];
    TRY(most_on_host(context, maxima, count));
    TRY(sum_on_host(context, (int64_t *)work->lanes.collected, work->lanes.count));
    for (int64_t i = 0; i < count; i++)
        work->lanes.collected[i / FOLD_MAXIMA * FOLD_LANES + i % FOLD_MAXIMA] = maxima[i];
    return RISQ_OK;
}

static risq_status survey(risq_context *context, const risq_frame *frame, measuring *work)
{
    TRY(grid_of_frame(context, frame, &work->grid));
    TRY(lanes_create(context, &work->grid, &work->lanes));
    TRY(HOST_SCRATCH(context, work->columns, frame->width));
    TRY(RUN(context, prep, survey_cells, .grid = work->grid, .weights = work->weights,
            .lanes = work->lanes.gathering));
    TRY(collect_lanes(context, &work->lanes));
    TRY(share_survey(context, work));
    for (int64_t i = 0; i < frame->width; i++) {
        const uint64_t *lanes = &work->lanes.collected[i * FOLD_LANES];
        bool has_some = lanes[SURVEY_PRESENT] > 0;
        work->columns[i] = (column_statistics){
            .present = (int64_t)lanes[SURVEY_PRESENT],
            .least = has_some ? real_of_ordered(~lanes[SURVEY_NOT_LEAST]) : the_nan(),
            .most = has_some ? real_of_ordered(lanes[SURVEY_MOST]) : the_nan(),
            .has_fractions = lanes[SURVEY_FRACTIONS] > 0,
            .mean = the_nan(),
            .variance = the_nan()};
    }
    return RISQ_OK;
}

static risq_status refuse_infinity(risq_context *context, const risq_frame *frame,
                                   const column_statistics *columns)
{
    for (int64_t i = 0; i < frame->width; i++)
        if (columns[i].present && !isfinite(columns[i].most - columns[i].least))
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" contains infinity or a value too large for float64. "
                        "Make such values null, or clip them.",
                        frame->names[i]);
    return RISQ_OK;
}

/* A lane has room for one worker's rows only, so the workers sum the halves of each apart. */
static risq_status share_sums(risq_context *context, const measuring *work, int64_t **halves)
{
    int64_t count = work->lanes.count;
    TRY(HOST_SCRATCH(context, *halves, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        (*halves)[2 * i] = (int64_t)work->lanes.collected[i] >> 32;
        (*halves)[2 * i + 1] = (uint32_t)work->lanes.collected[i];
    }
    return sum_on_host(context, *halves, 2 * count);
}

/* As sum_of_terms, from a column's halves. */
static double sum_at(const int64_t *halves, int64_t lane)
{
    const __int128 half = INT64_C(1) << 32;
    const int64_t *parts = halves + 2 * lane;
    return (double)((parts[0] * half + parts[1] + parts[2]) * half + parts[3]) * 0x1p-63;
}

static void read_sums(const measuring *work, const int64_t *all_halves, int64_t place,
                      sum_cells_rule rule, bool is_centred)
{
    const int64_t *halves = all_halves + 2 * place * FOLD_LANES;
    column_statistics *column = &work->columns[place];
    double weight = sum_at(halves, SUM_WEIGHTS);
    if (weight == 0)
        return;
    double shift = sum_at(halves, SUM_DISTANCES) / weight;
    if (is_centred) {
        double spread = sum_at(halves, SUM_SQUARES) / weight - shift * shift;
        column->variance = MAX(spread, 0) / rule.scale / rule.scale;
    } else {
        column->weight = weight / work->weights.scale;
        column->mean = MAX(MIN(shift / rule.scale, column->most), column->least);
    }
}

/* About 0 for the mean, and then about that for the variance. */
static risq_status sum(risq_context *context, measuring *work, bool is_centred)
{
    sum_cells_rule *rules;
    const sum_cells_rule *uploaded;
    int64_t *halves;
    TRY(HOST_SCRATCH(context, rules, work->grid.width));
    for (int64_t i = 0; i < work->grid.width; i++)
        rules[i] = rule_about(&work->columns[i], is_centred ? work->columns[i].mean : 0);
    TRY(UPLOAD(context, uploaded, rules, work->grid.width));
    TRY(RUN(context, prep, sum_cells, .grid = work->grid, .rules = uploaded,
            .weights = work->weights, .lanes = work->lanes.gathering));
    TRY(collect_lanes(context, &work->lanes));
    TRY(share_sums(context, work, &halves));
    for (int64_t i = 0; i < work->grid.width; i++)
        read_sums(work, halves, i, rules[i], is_centred);
    return RISQ_OK;
}

static risq_status measure(risq_context *context, const risq_frame *frame, row_weights weights,
                           statistics_depth depth, column_statistics **statistics)
{
    measuring work = {.weights = weights};
    TRY(survey(context, frame, &work));
    *statistics = work.columns;
    if (depth >= UP_TO_FINITE_RANGE)
        TRY(refuse_infinity(context, frame, work.columns));
    if (depth >= UP_TO_MEAN)
        TRY(sum(context, &work, false));
    return depth >= UP_TO_VARIANCE ? sum(context, &work, true) : RISQ_OK;
}

risq_status measure_column(risq_context *context, const risq_column *column, const char *name,
                           statistics_depth depth, column_statistics *statistics)
{
    risq_frame *alone;
    column_statistics *found;
    TRY(frame_create(context, column->rows, column->device, &alone));
    TRY(frame_add(context, alone, name, column));
    TRY(measure(context, alone, (row_weights){.scale = 1}, depth, &found));
    *statistics = *found;
    return RISQ_OK;
}

risq_status measure_columns(risq_context *context, const risq_frame *frame,
                            const risq_column *weights, statistics_depth depth,
                            column_statistics **statistics)
{
    row_weights scaled = {.scale = 1};
    if (weights) {
        column_statistics range;
        TRY(measure_column(context, weights, "weights", UP_TO_RANGE, &range));
        scaled = (row_weights){weights->view, unit_scale(range.most)};
    }
    return measure(context, frame, scaled, depth, statistics);
}
