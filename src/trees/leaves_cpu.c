/* Summing leaves on the CPU. A block of rows goes down the tree together, a level at a time. A
 * thread gathers the sums of the first nodes privately; further ones are too many to be fought
 * over. */
#include "core/cpu.h"
#include "trees/ops.h"

enum { BLOCK_ROWS = 256, PRIVATE_NODES = 2048, PIECE_ROWS = 16384 };

PORTABLE void descend(const reach_leaves_args *args, int32_t tree, int64_t first, int count,
                      bool plain)
{
    const router rows = specialised(args->rows, plain);
    const branch *branches = args->branches;
    int32_t *nodes = args->leaves + tree * args->tree_stride + first;
    for (int i = 0; i < count; i++)
        nodes[i] = tree;
    for (int depth = 0, moved = 1; moved && depth < args->max_depth; depth++) {
        moved = 0;
        for (int i = 0; i < count; i++) {
            branch split = branches[nodes[i]];
            int32_t child = split.left + goes_right(&rows, nodes[i], split,
                                                    page_bin(&rows.page, split.feature, first + i));
            int32_t stays = -(split.left == 0);
            nodes[i] = (nodes[i] & stays) | (child & ~stays);
            moved |= split.left;
        }
    }
}

static void add_rows(const reach_leaves_args *args, int64_t begin, int64_t end)
{
    real_pair inverse_steps = fine_steps(args->largest, args->fine_bits, -1);
    int private_nodes = MIN(args->sizes->nodes, PRIVATE_NODES);
    pair_sum sums[PRIVATE_NODES];
    memset(sums, 0, (size_t)private_nodes * sizeof *sums);
    for (int64_t first = 0; first < args->trees * args->tree_stride; first += args->tree_stride) {
        for (int64_t item = first + begin; item < first + end; item++) {
            int32_t leaf = args->leaves[item];
            pair_sum fine = to_fine(args->pairs[item], inverse_steps);
            if (leaf < private_nodes)
                sums[leaf] = add_pairs(sums[leaf], fine);
            else
                add_atomically(&args->sums[leaf], fine);
        }
    }
    for (int node = 0; node < private_nodes; node++)
        if (!pair_is_zero(sums[node]))
            add_atomically(&args->sums[node], sums[node]);
}

static void reach_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const reach_leaves_args *args = opaque;
    for (int32_t tree = 0; tree < args->trees; tree++) {
        for (int64_t first = begin; first < end; first += BLOCK_ROWS) {
            int count = (int)MIN(BLOCK_ROWS, end - first);
            if (is_plain(&args->rows))
                descend(args, tree, first, count, true);
            else
                descend(args, tree, first, count, false);
        }
    }
    if (args->pairs)
        add_rows(args, begin, end);
}

risq_status reach_leaves_cpu(const executor *on, const reach_leaves_args *args)
{
    int64_t piece = ceiling_division(args->rows.page.rows, on->threads);
    parallel_for(on, args->rows.page.rows, MAX(MIN(piece, PIECE_ROWS), BLOCK_ROWS), reach_piece,
                 args);
    return RISQ_OK;
}
