/* The stages that pricing and training share. */
#include "options/simulation.h"

enum { PIECE_PATHS = 512, MOST_PIECES = 1 << 17, WARPS_A_MULTIPROCESSOR = 24 };

/* The normals that take about a tenth of a second, between looks at the progress callback. */
#define THREAD_SLICE 3e7
#define MULTIPROCESSOR_SLICE 3e8

risq_status plan_batch(risq_context *context, const simulation *all, const batch *some,
                       plan_runs_args *plan)
{
    plan->book = all->book;
    plan->rows = some->rows;
    plan->steps = (int32_t)all->options->steps;
    plan->count = (int64_t)some->count * plan->runs_each;
    plan->constants_size = (int64_t)MAX(some->shape.assets, 2) * STEP_CONSTANTS;
    plan->policy_size = (int64_t)some->shape.dates * POLICY_SIZE;
    TRY(SCRATCH(context, plan->runs, plan->count));
    TRY(SCRATCH(context, plan->constants, plan->count * plan->constants_size));
    return RUN_WITH(context, pricing, plan_runs, plan);
}

/* By the number of paths alone, so that neither the book nor the device changes the sums' order. */
void cut_into_pieces(sampling *draws)
{
    draws->piece_samples = PIECE_PATHS >> draws->is_antithetic;
    while (ceiling_division(draws->samples, draws->piece_samples) * draws->replicates > MOST_PIECES)
        draws->piece_samples *= 2;
    draws->pieces = (int32_t)ceiling_division(draws->samples, draws->piece_samples);
}

static risq_status allocate_workspace(risq_context *context, const batch *some, int64_t items,
                                      walk_paths_args *walk)
{
    const run_shape *shape = &some->shape;
    int64_t gaps = MIN((int64_t)MIN(shape->steps, MOST_ANCHORS) * shape->factors, SOBOL_DIMENSIONS);
    int64_t slots =
        (walk->draws.sobol ? gaps : 0) + (shape->assets ? TILE_ASSETS + 2 * shape->factors : 0);
    int64_t warps = MIN(context->on.multiprocessors * (int64_t)WARPS_A_MULTIPROCESSOR,
                        items + WARPS_A_MULTIPROCESSOR);
    walk->space_size = slots * ROUND_PATHS;
    walk->workers = MAX(warps, context->on.threads);
    if (!slots)
        return RISQ_OK;
    return scratch_allocate(context, walk->workers * walk->space_size,
                            walk->draws.is_double ? sizeof(double) : sizeof(float),
                            &walk->workspace);
}

dealt_items deal_parts(const risq_context *context, int64_t groups, int32_t parts)
{
    int64_t folds = ceiling_division(parts, FOLDED_PARTS), all = groups * folds;
    int64_t workers = MAX(context->workers.count, 1);
    dealt_items own = {
        .turns = workers > 1 ? (int)MIN(ceiling_division(groups, workers), MOST_TURNS) : 1};
    int64_t each = ceiling_division(all, workers * own.turns);
    for (int turn = 0; turn < own.turns; turn++) {
        int64_t first = MIN((turn * workers + context->workers.rank) * each, all);
        int64_t end = MIN(first + each, all);
        own.runs[turn] = (item_run){first / folds * parts + first % folds * FOLDED_PARTS,
                                    end / folds * parts + end % folds * FOLDED_PARTS};
    }
    return own;
}

static risq_status walk_items(risq_context *context, simulation *all, const batch *some,
                              item_run own, double work, walk_paths_args *walk)
{
    const executor *on = &context->on;
    int64_t items = own.end - own.first;
    double slice = on->multiprocessors ? MULTIPROCESSOR_SLICE * on->multiprocessors
                                       : THREAD_SLICE * on->threads;
    int64_t least = MAX(4 * on->threads, 2 * WARPS_A_MULTIPROCESSOR * on->multiprocessors);
    int64_t each = MAX((int64_t)((double)items * MIN(slice / MAX(work, 1), 1)), least);
    walk->walker = (walker)some->shape.walker;
    TRY(allocate_workspace(context, some, items, walk));
    for (walk->first = own.first; walk->first < own.end; walk->first += each) {
        walk->count = MIN(each, own.end - walk->first);
        double done = all->work_done + work * (double)walk->count / (double)items;
        TRY(report_progress(context, "pricing", (int64_t)(1000 * all->work_done / all->work),
                            1000));
        TRY(RUN_WITH(context, pricing, walk_paths, walk));
        if (floor(done / slice) > floor(all->work_done / slice))
            TRY(wait_for_device(context));
        all->work_done = done;
    }
    return RISQ_OK;
}

risq_status walk_batch(risq_context *context, simulation *all, const batch *some,
                       const dealt_items *own, double work, walk_paths_args *walk)
{
    for (int turn = 0; turn < own->turns; turn++) {
        scope_mark mark = scope_open(context);
        TRY(walk_items(context, all, some, own->runs[turn], work / own->turns, walk));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

risq_status sum_parts(risq_context *context, int64_t groups, int32_t parts, int32_t width,
                      double *spare, double **sums)
{
    if (parts == 1)
        return merge_over_workers(context, *sums, groups * width * (int64_t)sizeof **sums);
    for (bool is_merged = false; parts > 1; is_merged = true) {
        int32_t folded = (int32_t)ceiling_division(parts, FOLDED_PARTS);
        double *source = *sums;
        TRY(RUN(context, pricing, fold_parts, .parts = source, .folded = spare, .part_count = parts,
                .folded_count = folded, .width = width, .count = groups * folded * width));
        if (!is_merged)
            TRY(merge_over_workers(context, spare,
                                   groups * folded * width * (int64_t)sizeof *spare));
        *sums = spare;
        spare = source;
        parts = folded;
    }
    return RISQ_OK;
}
