/* The growing loop. Its policies differ only in who picks each batch, and when. */
#include "trees/grow.h"

#include "trees/leaf_limit.h"
#include "trees/ops.h"
#include "trees/runs.h"

/* Bounds on a step, for the sizes of its launches. */
typedef struct step_size {
    int32_t splits;
    int32_t large_splits;
    int64_t tiles;
} step_size;

static step_size bound_step(const grower *g, int64_t splits, int64_t large_splits)
{
    splits = MIN(splits, g->front.most_batch);
    return (step_size){(int32_t)splits, (int32_t)MIN(large_splits, g->front.most_large_batch),
                       g->plan.trees * g->plan.page.rows / PARTITION_TILE + splits};
}

static const int64_t *all_side_rows(const grower *g)
{
    return g->plan.all_reduce ? g->all_side_rows : g->front.side_rows;
}

/* A lean page keeps no order of rows. Both sides of its splits seem empty, so the left is counted.
 */
static risq_status partition(risq_context *context, const grower *g, const frontier *front,
                             step_size step)
{
    int64_t sides = INT64_C(2) * step.splits;
    if (g->runs)
        return RISQ_OK;
    TRY(RUN(context, trees, partition_rows, .front = *front, .rows = {g->plan.page, front->sets},
            .pairs = g->plan.pairs, .most_tiles = step.tiles));
    if (!g->plan.all_reduce)
        return RISQ_OK;
    TRY(copy_memory(context, g->all_side_rows, front->side_rows, sides * (int64_t)sizeof(int64_t)));
    return g->plan.all_reduce(context, g->all_side_rows, sides);
}

static risq_status count_sparse(risq_context *context, const grower *g, int32_t histograms)
{
    int64_t totals = (int64_t)histograms * g->plan.channels;
    TRY(fill_memory(context, g->totals, 0, totals * (int64_t)sizeof *g->totals));
    TRY(RUN(context, trees, count_entries, .front = g->front, .page = g->plan.page,
            .pairs = g->plan.pairs, .totals = g->totals));
    return RUN(context, trees, fill_absent_bins, .layout = g->plan.layout,
               .absent = g->plan.page.sparse.absent, .totals = g->totals, .counts = g->front.counts,
               .count = totals * g->plan.layout.features);
}

static risq_status count(risq_context *context, const grower *g, int32_t open, int32_t histograms)
{
    const grower_plan *plan = &g->plan;
    if (g->runs)
        TRY(count_runs(context, g, open));
    else if (plan->page.sparse.spans)
        TRY(count_sparse(context, g, histograms));
    else
        TRY(RUN(context, trees, count_histograms, .front = g->front, .page = plan->page,
                .pairs = plan->pairs));
    if (!plan->all_reduce)
        return RISQ_OK;
    return plan->all_reduce(context, (int64_t *)g->front.counts,
                            2 * histogram_size(&g->front) * histograms);
}

/* Opens the roots or a batch's children, and finds their splits. With fixed steps no parent's
 * histogram is lost, so one child of each large split has a histogram counted. */
static risq_status open_and_search(risq_context *context, const grower *g, bool roots, int32_t open,
                                   int32_t counted)
{
    const grower_plan *plan = &g->plan;
    const frontier *front = &g->front;
    int32_t histograms = g->has_fixed_steps && !roots ? counted / 2 : counted;
    TRY(RUN(context, trees, open_nodes, .front = *front, .opens_roots = roots,
            .all_side_rows = all_side_rows(g), .page_rows = plan->page.rows,
            .all_rows = plan->all_rows, .first_tree = plan->first_tree, .most_open = open,
            .most_counted = histograms));
    if (counted)
        TRY(count(context, g, open, histograms));
    search_args search = {*front, plan->page, plan->pairs, open, counted};
    TRY(RUN_WITH(context, trees, search_splits, &search));
    if (front->sums || front->sets.words || front->sample.looks_further)
        TRY(RUN_WITH(context, trees, settle_splits, &search));
    if (g->limit)
        return note_open_nodes(context, g, open);
    return RUN(context, trees, select_splits, .front = *front, .most_closed = open);
}

/* Not where the steps may be recorded for a card. */
static risq_status offer_to_cancel(risq_context *context, const grower *g)
{
    return can_record(g) && context->device != RISQ_HOST ? RISQ_OK : check_cancelled(context);
}

static risq_status start(risq_context *context, const grower *g)
{
    int32_t trees = g->plan.trees;
    TRY(offer_to_cancel(context, g));
    if (g->plan.drops_rows) {
        TRY(fill_memory(context, g->front.side_rows, 0, 2 * (int64_t)sizeof(int64_t) * trees));
        TRY(partition(context, g, &g->sieve, bound_step(g, trees, 0)));
    }
    return open_and_search(context, g, true, trees, g->front.most_large_batch ? trees : 0);
}

static risq_status expand(risq_context *context, const grower *g, step_size step)
{
    TRY(offer_to_cancel(context, g));
    TRY(partition(context, g, &g->front, step));
    return open_and_search(context, g, false, 2 * step.splits, 2 * step.large_splits);
}

static risq_status grow_by_levels(risq_context *context, const grower *g)
{
    for (int depth = 0; depth + 1 < g->front.max_depth; depth++) {
        int64_t splits = most_nodes_at(&g->plan, depth);
        TRY(expand(context, g, bound_step(g, splits, splits)));
    }
    return RISQ_OK;
}

static risq_status grow_until_done(risq_context *context, const grower *g)
{
    for (;;) {
        frontier_sizes sizes;
        TRY(DOWNLOAD(context, &sizes, g->front.sizes, 1));
        if (sizes.batch == 0)
            return RISQ_OK;
        TRY(expand(context, g, (step_size){sizes.batch, sizes.large_batch, MAX(sizes.tiles, 1)}));
    }
}

static risq_status grow_to_limit(risq_context *context, const grower *g)
{
    for (;;) {
        limited_step step;
        TRY(close_promising_nodes(context, g, &step));
        if (step.closed == 0)
            return prune_to_limit(context, g);
        if (step.splits)
            TRY(expand(context, g, bound_step(g, step.splits, step.large_splits)));
    }
}

risq_status grow_trees(risq_context *context, const grower *g)
{
    if (g->limit)
        forget_nodes(g);
    TRY(start(context, g));
    if (g->limit)
        return grow_to_limit(context, g);
    return g->has_fixed_steps ? grow_by_levels(context, g) : grow_until_done(context, g);
}
