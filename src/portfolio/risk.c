#include "portfolio/risk.h"

#include "core/checks.h"
#include "linear/sums.h"
#include "portfolio/ops.h"
#include "primitives/primitives.h"

enum { TAIL_ITEMS = 1 << 19, LEAST_TAIL_PART = 16 };

risq_status check_level(risq_context *context, double level)
{
    if (!(level >= 0.5 && level < 1))
        return FAIL(context, RISQ_INVALID,
                    "level must be at least 0.5 and under 1, not %g. For the worst 1%% of "
                    "outcomes, it is 0.99.",
                    level);
    return RISQ_OK;
}

risq_status check_scenarios(risq_context *context, int64_t scenarios)
{
    return check_between(context, "scenarios", scenarios, 2, MOST_ROWS);
}

risq_status start_risk(risq_context *context, double level, int64_t positions, int64_t scenarios,
                       risk_draft *draft)
{
    risq_frame *table;
    risq_column *losses;
    TRY(NEW_OBJECT(context, draft->risk));
    TRY(column_allocate(context, RISQ_FLOAT64, scenarios, &losses));
    TRY(frame_create(context, positions, context->device, &table));
    TRY(frame_add_new(context, table, "expected_loss", RISQ_FLOAT64, &draft->expected_losses));
    TRY(frame_add_new(context, table, "value_at_risk", RISQ_FLOAT64,
                      &draft->contributions[AT_RISK]));
    TRY(frame_add_new(context, table, "expected_shortfall", RISQ_FLOAT64,
                      &draft->contributions[SHORTFALL]));
    draft->losses = losses->values->memory;
    draft->risk->losses = losses;
    draft->risk->contributions = table;
    draft->risk->info = (risq_risk_info){.size = sizeof(risq_risk_info),
                                         .level = level,
                                         .value_at_risk_stderr = the_nan(),
                                         .expected_shortfall_stderr = the_nan()};
    return RISQ_OK;
}

risq_status divide_scenarios(risq_context *context, const risk_draft *draft, uint64_t seed,
                             item_run *own)
{
    int64_t scenarios = draft->risk->losses->rows, positions = draft->risk->contributions->rows;
    TRY(join_workers(context));
    TRY(require_agreement(context, (uint64_t)positions, "the portfolio's size"));
    TRY(require_agreement(context, (uint64_t)scenarios, "scenarios"));
    TRY(require_agreement(context, seed, "the seed"));
    *own = own_run(context, scenarios);
    return fill_memory(context, draft->losses, 0, scenarios * (int64_t)sizeof *draft->losses);
}

/* Sorts the scenarios, counts them and measures the volatility. */
static risq_status rank_losses(risq_context *context, const risk_draft *draft, uint64_t **keys,
                               int32_t **order)
{
    risq_risk_info *info = &draft->risk->info;
    int64_t count = draft->risk->losses->rows;
    uint64_t lanes[REDUCTION_LANES];
    double *powers, sums[2];
    TRY(SCRATCH(context, *keys, count));
    TRY(SCRATCH(context, *order, count));
    TRY(allocate_columns(context, count, 2, &powers));
    REDUCE(context, lanes, portfolio, key_losses, .losses = draft->losses,
           .centre = info->expected_loss, .keys = *keys, .powers = powers, .count = count);
    TRY(sum_columns(context, powers, count, 2, sums));
    double known = (double)lanes[0];
    info->scenarios = (int64_t)lanes[0];
    info->volatility = sqrt(MAX(sums[1] - sums[0] * sums[0] / known, 0) / (known - 1));
    TRY(enumerate_rows(context, *order, count));
    return sort_pairs(context, *keys, *order, count, 64);
}

static double mean_of(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

/* The `reach` scenarios on either side of the quantile, in the one mix whose mean loss is the
 * quantile. With a reach of 1 that is the interpolation itself. */
static void weigh_quantile(const double *worst, int64_t first_below, int64_t reach, double quantile,
                           double *weights)
{
    double above = mean_of(worst + first_below - reach, reach);
    double below = mean_of(worst + first_below, reach);
    double share = above > below ? (quantile - below) / (above - below) : 0.5;
    for (int64_t i = first_below - reach; i < first_below + reach; i++)
        weights[i * TAIL_MEASURES + AT_RISK] =
            (i < first_below ? share : 1 - share) / (double)reach;
}

/* The quantile's place is binomial, and the shortfall is the quantile plus a mean of excesses. */
static void estimate_errors(const double *worst, int64_t first_below, risq_risk_info *info)
{
    double count = (double)info->scenarios, beyond = 1 - info->level;
    double spread = sqrt(count * info->level * beyond), sum = 0, squares = 0;
    int64_t reach = MIN((int64_t)ceil(2 * spread), first_below);
    info->value_at_risk_stderr = (worst[first_below - reach] - worst[first_below + reach - 1]) /
                                 (double)(2 * reach - 1) * spread;
    for (int64_t i = 0; i < first_below; i++) {
        sum += worst[i] - info->value_at_risk;
        squares += (worst[i] - info->value_at_risk) * (worst[i] - info->value_at_risk);
    }
    info->expected_shortfall_stderr = sqrt(MAX(squares - sum * sum / count, 0)) / count / beyond;
}

risq_status measure_tail(risq_context *context, const risk_draft *draft, bool is_simulated,
                         tail_list *tail)
{
    risq_risk_info *info = &draft->risk->info;
    uint64_t *keys, *worst_keys;
    int32_t *order;
    double *worst, *weights;
    TRY(rank_losses(context, draft, &keys, &order));
    double size = (double)info->scenarios * (1 - info->level);
    double place = (double)(info->scenarios - 1) * (1 - info->level);
    if (size < 1 - 1e-9)
        warn(context,
             "%lld scenarios are too few for the level %g: none lies beyond it, so the risk is "
             "understated. It takes %.0f or more.",
             (long long)info->scenarios, info->level, ceil(1 / (1 - info->level) - 1e-6));

    int64_t first_below = (int64_t)place + 1;
    int64_t listed = MIN(2 * first_below + 1, info->scenarios);
    TRY(HOST_SCRATCH(context, worst_keys, listed));
    TRY(HOST_SCRATCH(context, worst, listed));
    TRY(HOST_SCRATCH(context, weights, listed * TAIL_MEASURES));
    TRY(DOWNLOAD(context, worst_keys, keys, listed));
    for (int64_t i = 0; i < listed; i++) {
        worst[i] = real_of_ordered(~worst_keys[i]);
        weights[i * TAIL_MEASURES + SHORTFALL] = MAX(MIN(size - (double)i, 1), 0) / size;
        info->expected_shortfall += weights[i * TAIL_MEASURES + SHORTFALL] * (worst[i] - worst[0]);
    }
    info->expected_shortfall += worst[0];
    info->value_at_risk = worst[first_below - 1] +
                          (worst[first_below] - worst[first_below - 1]) * (place - floor(place));

    /* One scenario of a simulation says little about a position, so many near it are averaged. */
    int64_t reach = is_simulated ? ceiling_division(first_below, 4) : 1;
    weigh_quantile(worst, first_below, reach, info->value_at_risk, weights);
    if (is_simulated && 2 * first_below <= listed)
        estimate_errors(worst, first_below, info);

    *tail = (tail_list){.scenarios = order,
                        .count = first_below + reach,
                        .positions = draft->risk->contributions->rows};
    tail->part_size =
        MAX(ceiling_division(tail->count, ceiling_division(TAIL_ITEMS, tail->positions)),
            LEAST_TAIL_PART);
    TRY(UPLOAD(context, tail->weights, weights, tail->count * TAIL_MEASURES));
    return SCRATCH(context, tail->sums, tail_parts(tail) * TAIL_MEASURES * tail->positions);
}

int64_t tail_parts(const tail_list *tail)
{
    return ceiling_division(tail->count, tail->part_size);
}

risq_status add_tail_parts(risq_context *context, const tail_list *tail, const risk_draft *draft)
{
    double *totals;
    TRY(SCRATCH(context, totals, TAIL_MEASURES * tail->positions));
    TRY(RUN(context, linear, add_parts, .sums = tail->sums, .parts = tail_parts(tail),
            .count = TAIL_MEASURES * tail->positions, .totals = totals));
    for (int measure = 0; measure < TAIL_MEASURES; measure++)
        TRY(copy_memory(context, draft->contributions[measure], totals + measure * tail->positions,
                        tail->positions * (int64_t)sizeof *totals));
    return RISQ_OK;
}

risq_status finish_risk(risq_context *context, const risk_draft *draft, risq_device home,
                        risq_risk **result)
{
    risq_risk *risk = draft->risk;
    TRY(frame_move(context, risk->contributions, home, &risk->contributions));
    TRY(column_move(context, risk->losses, home, &risk->losses));
    TRY(adopt(context, risk, risk->contributions));
    TRY(adopt(context, risk, risk->losses));
    return hand_over(context, risk, result);
}

void risq_risk_free(risq_risk *risk)
{
    release(risk);
}

const risq_risk_info *risq_risk_describe(const risq_risk *risk)
{
    return risk ? &risk->info : NULL;
}

static risq_status share_part(risq_context *context, const risq_risk *risk, bool wants_losses,
                              void *handle)
{
    REQUIRE(context, risk);
    return hand_over(context, wants_losses ? (const void *)risk->losses : risk->contributions,
                     handle);
}

risq_status risq_risk_contributions(risq_context *context, const risq_risk *risk,
                                    risq_frame **contributions)
{
    return PUBLIC_CALL(context, share_part(context, risk, false, contributions));
}

risq_status risq_risk_losses(risq_context *context, const risq_risk *risk, risq_column **losses)
{
    return PUBLIC_CALL(context, share_part(context, risk, true, losses));
}
