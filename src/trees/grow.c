#include "trees/grow.h"

#include "trees/ops.h"

enum {
    SLOTS_PER_SPLIT = 4, /* a batch's children, and all of the level that they came from */
    COUNTS_PER_SPLIT = 2,
    MOST_FIXED_DEPTH = 12 /* deeper than this, most steps would find nothing to do */
};

/* No level has more nodes than there are rows. */
static int64_t most_nodes_at(const grower_plan *plan, int depth)
{
    return plan->trees * MIN(INT64_C(1) << MIN(depth, 32), plan->all_rows);
}

static risq_status size_grower(risq_context *context, grower *g)
{
    const grower_plan *plan = &g->plan;
    frontier *front = &g->front;
    int64_t nodes = 2 * most_nodes_at(plan, plan->max_depth) - plan->trees;
    if (nodes > INT32_MAX)
        return FAIL(context, RISQ_INVALID,
                    "on this many rows a tree could pass 2^31 nodes. Set max_depth below 30.");
    int64_t widest = most_nodes_at(plan, MAX(plan->max_depth - 2, 0));
    int64_t affordable = plan->histogram_bytes / (int64_t)sizeof(pair_sum) / histogram_size(front) /
                         (SLOTS_PER_SPLIT + COUNTS_PER_SPLIT);
    int64_t batch = MIN(widest, MIN(affordable, MOST_BATCH));
    front->most_batch = (int32_t)MAX(batch, plan->trees);
    front->slot_count = SLOTS_PER_SPLIT * front->most_batch;
    g->most_nodes = (int32_t)nodes;
    g->has_fixed_steps = front->most_batch == widest && plan->max_depth <= MOST_FIXED_DEPTH;
    return RISQ_OK;
}

risq_status grower_create(risq_context *context, const grower_plan *plan, grower *created)
{
    *created = (grower){.plan = *plan,
                        .front = {.layout = plan->layout,
                                  .trees = plan->trees,
                                  .channels = plan->channels,
                                  .parts = plan->parts,
                                  .max_depth = plan->max_depth}};
    TRY(size_grower(context, created));
    frontier *front = &created->front;
    int64_t children = INT64_C(2) * front->most_batch;
    TRY(SCRATCH(context, front->sizes, 1));
    TRY(SCRATCH(context, front->branches, created->most_nodes));
    TRY(SCRATCH(context, front->gains, created->most_nodes));
    TRY(SCRATCH(context, front->open, children));
    /* Deeper splits are taken first, so the stack holds at most one step's children of a depth. */
    TRY(SCRATCH(context, front->waiting,
                MIN(children * plan->max_depth, created->most_nodes / 2 + 1)));
    TRY(SCRATCH(context, front->side_rows, children));
    TRY(SCRATCH(context, created->all_side_rows, children));
    TRY(SCRATCH(context, front->orders, 2 * plan->page.rows * plan->trees));
    TRY(SCRATCH(context, front->counts,
                histogram_size(front) * COUNTS_PER_SPLIT * front->most_batch));
    return SCRATCH(context, front->slots, histogram_size(front) * front->slot_count);
}

/* Opens the roots or a batch's children, finds their splits and takes the next batch. */
static risq_status open_and_choose(risq_context *context, const grower *g,
                                   const int64_t *all_side_rows, int32_t most_open,
                                   int32_t most_counted)
{
    const grower_plan *plan = &g->plan;
    TRY(RUN(context, trees, open_nodes, .front = g->front, .all_side_rows = all_side_rows,
            .root_rows = plan->page.rows, .most_counted = most_counted));
    TRY(RUN(context, trees, count_histograms, .front = g->front, .page = plan->page,
            .pairs = plan->pairs));
    if (plan->all_reduce)
        TRY(plan->all_reduce(context, (int64_t *)g->front.counts,
                             2 * histogram_size(&g->front) * most_counted));
    TRY(RUN(context, trees, search_splits, .front = g->front, .rules = plan->rules,
            .largest = plan->largest, .most_open = most_open));
    return RUN(context, trees, select_splits, .front = g->front);
}

/* Carries out the batch. With fixed steps no parent's histogram is lost, so one child of each split
 * is counted. */
static risq_status expand(risq_context *context, const grower *g, int32_t most_splits)
{
    const int64_t *all_side_rows = g->front.side_rows;
    int32_t most_children = 2 * most_splits;
    TRY(RUN(context, trees, partition_rows, .front = g->front, .page = g->plan.page,
            .most_splits = most_splits));
    if (g->plan.all_reduce) {
        TRY(copy_memory(context, g->all_side_rows, all_side_rows,
                        most_children * (int64_t)sizeof *all_side_rows));
        TRY(g->plan.all_reduce(context, g->all_side_rows, most_children));
        all_side_rows = g->all_side_rows;
    }
    return open_and_choose(context, g, all_side_rows, most_children,
                           g->has_fixed_steps ? most_splits : most_children);
}

static risq_status expand_until_done(risq_context *context, const grower *g)
{
    for (;;) {
        frontier_sizes sizes;
        TRY(DOWNLOAD(context, &sizes, g->front.sizes, 1));
        if (sizes.batch == 0)
            return RISQ_OK;
        TRY(expand(context, g, sizes.batch));
    }
}

risq_status grow_trees(risq_context *context, const grower *g)
{
    TRY(open_and_choose(context, g, NULL, g->plan.trees, g->plan.trees));
    if (!g->has_fixed_steps)
        return expand_until_done(context, g);
    for (int depth = 0; depth + 1 < g->plan.max_depth; depth++)
        TRY(expand(context, g, (int32_t)most_nodes_at(&g->plan, depth)));
    return RISQ_OK;
}
