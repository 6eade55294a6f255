/* Prediction on the CPU. A block of rows is read into a tile of floats, [feature][row], and goes
 * down each tree together, so that no step waits for the one before it. */
#include "bins/values_cpu.h"
#include "core/cpu.h"
#include "ensemble/ops.h"

/* The tile holds at least one row of the widest model. */
enum { MOST_BLOCK_ROWS = 64, TILE_SIZE = UINT16_MAX + 1, PIECE_ROWS = 1024 };

PORTABLE void walk_tree(const walk_plan *plan, const walk_group *group, int32_t root,
                        const float *tile, int count, double *margins)
{
    const walk_node *nodes = plan->nodes + group->first_node;
    int32_t at[MOST_BLOCK_ROWS];
    for (int i = 0; i < count; i++)
        at[i] = root;
    for (int depth = 0; depth < group->depth; depth++) {
        for (int i = 0; i < count; i++) {
            walk_node node = nodes[at[i]];
            at[i] = next_node(node, tile[node.feature * count + i]);
        }
    }
    for (int i = 0; i < count; i++)
        margins[i] += plan->values[group->first_node + at[i]];
}

VECTORIZED static void walk_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const walk_trees_args *args = opaque;
    const walk_plan *plan = &args->plan;
    int block_rows = MIN(MOST_BLOCK_ROWS, TILE_SIZE / plan->features);
    float tile[TILE_SIZE];
    for (int64_t first = begin; first < end; first += block_rows) {
        int count = (int)MIN(block_rows, end - first);
        double margins[MOST_BLOCK_ROWS] = {0};
        for (int64_t feature = 0; feature < plan->features; feature++)
            read_values(args->views[feature], NULL, first, count, tile + feature * count);
        for (const walk_group *group = plan->groups; group < plan->groups + plan->group_count;
             group++)
            for (int i = 0; i < WALK_GROUP; i++)
                walk_tree(plan, group, group->roots[i], tile, count, margins);
        for (int i = 0; i < count; i++)
            args->predictions[first + i] =
                prediction_of(args->objective, args->intercept + margins[i]);
    }
}

risq_status walk_trees_cpu(const executor *on, const walk_trees_args *args)
{
    parallel_for(on, args->count, PIECE_ROWS, walk_piece, args);
    return RISQ_OK;
}
