#include "trees/leaves.h"

#include "trees/ops.h"

static risq_status reach(risq_context *context, const grower *g, const bin_page *page,
                         int32_t *leaves, const gradient_pair *pairs, pair_sum *sums)
{
    const frontier *front = &g->front;
    if (page->rows == 0)
        return RISQ_OK;
    return RUN(context, trees, reach_leaves, .sizes = front->sizes, .branches = front->branches,
               .trees = front->trees, .max_depth = front->max_depth, .most_nodes = g->most_nodes,
               .rows = {*page, front->sets}, .leaves = leaves, .pairs = pairs,
               .largest = front->largest, .fine_bits = fine_bits(g->plan.all_rows), .sums = sums);
}

risq_status find_leaves(risq_context *context, const grower *g, const bin_page *page,
                        int32_t *leaves)
{
    return reach(context, g, page, leaves, NULL, NULL);
}

risq_status sum_leaves(risq_context *context, const grower *g, const gradient_pair *pairs,
                       int32_t *leaves, pair_sum *sums)
{
    return reach(context, g, &g->plan.page, leaves, pairs, sums);
}
