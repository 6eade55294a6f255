/* Fits the rules of exercise, from the last date back, on stored paths that pricing does not use.
 */
#include "options/simulation.h"

enum { PLAIN_TRAINING = 1 << 15, HESTON_TRAINING = 1 << 17, AMPLE_TRAINING = 1 << 18 };

enum { MOST_HISTORY = 1 << 30 }; /* floats, of one option */

/* More paths ask for a smaller error, and so for a better rule. */
static int32_t count_training_paths(const risq_pricing_options *options, walker loop)
{
    int64_t usual = loop == WALKER_EXERCISE ? PLAIN_TRAINING : HESTON_TRAINING;
    usual = MIN(MAX(usual, options->paths / 8), AMPLE_TRAINING);
    int64_t wanted = options->training_paths ? options->training_paths : MIN(usual, options->paths);
    return (int32_t)ceiling_division(wanted, SHARE_PATHS) * SHARE_PATHS;
}

static int64_t history_size(const run_shape *shape, int32_t paths)
{
    return (int64_t)shape->dates * paths * (shape->walker == WALKER_EXERCISE ? 1 : 2);
}

int64_t training_bytes(const risq_pricing_options *options, const run_shape *shape)
{
    enum { OTHER_BYTES_A_PATH = 9 }; /* its outcome, and its part of the equations */
    int32_t paths = count_training_paths(options, (walker)shape->walker);
    return history_size(shape, paths) * (int64_t)sizeof(float) +
           (int64_t)paths * OTHER_BYTES_A_PATH;
}

static risq_status regress_dates(risq_context *context, const batch *some, const run *runs,
                                 int32_t paths, const dealt_items *own)
{
    int32_t basis = some->shape.walker == WALKER_EXERCISE ? PLAIN_BASIS : HESTON_BASIS;
    int32_t shares = paths / SHARE_PATHS, width = count_equations(basis);
    int64_t terms = (int64_t)some->count * shares * width;
    regress_waiting_args regress = {.runs = runs, .paths = paths, .basis = basis};
    fit_policy_args fit = {.runs = runs, .basis = basis, .count = some->count};
    double *spare;
    TRY(ZEROED_SCRATCH(context, regress.outcomes, (int64_t)some->count * paths * 2));
    TRY(SCRATCH(context, regress.equations, terms));
    TRY(SCRATCH(context, spare, some->count * ceiling_division(shares, FOLDED_PARTS) * width));
    TRY(RUN_WITH(context, pricing, fit_policy, &fit));
    for (int32_t back = 1; back < some->shape.dates; back++) {
        double *sums = regress.equations;
        regress.back = fit.back = back;
        TRY(check_cancelled(context));
        TRY(clear_for_merging(context, sums, terms * (int64_t)sizeof *sums));
        for (const item_run *turn = own->runs; turn < own->runs + own->turns; turn++) {
            regress.first = turn->first;
            regress.count = turn->end - turn->first;
            TRY(RUN_WITH(context, pricing, regress_waiting, &regress));
        }
        TRY(sum_parts(context, some->count, shares, width, spare, &sums));
        fit.equations = sums;
        TRY(RUN_WITH(context, pricing, fit_policy, &fit));
    }
    return RISQ_OK;
}

/* A worker walks the pieces of the shares that it will regress. */
static dealt_items pieces_of(dealt_items shares, int32_t pieces_a_share)
{
    for (int turn = 0; turn < shares.turns; turn++) {
        shares.runs[turn].first *= pieces_a_share;
        shares.runs[turn].end *= pieces_a_share;
    }
    return shares;
}

risq_status train_policies(risq_context *context, simulation *all, const batch *some,
                           float **policies)
{
    int32_t paths = count_training_paths(all->options, (walker)some->shape.walker);
    plan_runs_args plan = {.runs_each = 1, .history_size = history_size(&some->shape, paths)};
    walk_paths_args walk = {.draws = {.seed = all->draws.seed,
                                      .replicates = 1,
                                      .samples = paths / 2,
                                      .is_antithetic = true,
                                      .is_training = true}};
    if (plan.history_size > MOST_HISTORY)
        return FAIL(context, RISQ_INVALID,
                    "%d training paths over %d dates would take over 4 GiB. Lower training_paths "
                    "or exercises_per_year.",
                    paths, some->shape.dates);
    TRY(ZEROED_SCRATCH(context, plan.policies,
                       (int64_t)some->count * some->shape.dates * POLICY_SIZE));
    *policies = plan.policies;
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, plan.histories, some->count * plan.history_size));
    TRY(plan_batch(context, all, some, &plan));
    cut_into_pieces(&walk.draws);
    walk.runs = plan.runs;
    const dealt_items shares = deal_parts(context, some->count, paths / SHARE_PATHS);
    const dealt_items pieces = pieces_of(shares, walk.draws.pieces / (paths / SHARE_PATHS));
    TRY(walk_batch(context, all, some, &pieces, 0, &walk));
    TRY(regress_dates(context, some, plan.runs, paths, &shares));
    scope_close(context, mark);
    return RISQ_OK;
}
