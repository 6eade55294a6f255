#include "trees/leaves.h"

#include "bins/lean.h"
#include "trees/ops.h"
#include "trees/runs.h"

typedef struct reaching {
    reach_leaves_args args;
    const grower *deriving; /* NULL unless there are pairs to derive */
} reaching;

static risq_status reach_in_run(risq_context *context, const void *state, const bin_page *run,
                                int64_t first)
{
    const reaching *work = state;
    reach_leaves_args args = work->args;
    args.rows.page = *run;
    args.leaves += first;
    args.pairs = args.pairs ? args.pairs + first : NULL;
    if (work->deriving)
        TRY(derive_run_pairs(context, work->deriving, first, run->rows, &args.pairs));
    return run->rows ? RUN_WITH(context, trees, reach_leaves, &args) : RISQ_OK;
}

static risq_status reach(risq_context *context, const grower *g, const bin_page *page,
                         int32_t *leaves, const gradient_pair *pairs, pair_sum *sums)
{
    const frontier *front = &g->front;
    const reach_leaves_args args = {.sizes = front->sizes,
                                    .branches = front->branches,
                                    .trees = front->trees,
                                    .max_depth = front->max_depth,
                                    .most_nodes = g->most_nodes,
                                    .rows.sets = front->sets,
                                    .tree_stride = page->rows,
                                    .leaves = leaves,
                                    .pairs = pairs,
                                    .largest = front->largest,
                                    .fine_bits = fine_bits(g->plan.all_rows),
                                    .sums = sums};
    const reaching work = {args, sums && g->plan.derive ? g : NULL};
    return visit_page(context, page, work.deriving ? most_run_rows(g) : page->rows, reach_in_run,
                      &work);
}

risq_status find_leaves(risq_context *context, const grower *g, const bin_page *page,
                        int32_t *leaves)
{
    return reach(context, g, page, leaves, NULL, NULL);
}

risq_status sum_leaves(risq_context *context, const grower *g, const gradient_pair *pairs,
                       int32_t *leaves, pair_sum *sums)
{
    TRY(reach(context, g, &g->plan.page, leaves, pairs, sums));
    if (!g->plan.all_reduce)
        return RISQ_OK;
    frontier_sizes sizes;
    TRY(DOWNLOAD(context, &sizes, g->front.sizes, 1));
    return g->plan.all_reduce(context, (int64_t *)sums, INT64_C(2) * sizes.nodes);
}
