/* Summing leaves on the CPU. A block of rows goes down the tree together, a level at a time. A
 * thread gathers the sums of the first nodes privately; further ones are too many to be fought
 * over. */
#include "core/cpu.h"
#include "trees/ops.h"

enum { BLOCK_ROWS = 256, PRIVATE_NODES = 2048, PIECE_ROWS = 16384 };

static void add_atomically(pair_sum *target, pair_sum sum)
{
    __atomic_fetch_add(&target->gradient, sum.gradient, __ATOMIC_RELAXED);
    __atomic_fetch_add(&target->hessian, sum.hessian, __ATOMIC_RELAXED);
}

static void find_leaves(const sum_leaves_args *args, int64_t first, int count)
{
    const bin_page page = args->page;
    const branch *branches = args->front.branches;
    int32_t *nodes = args->leaves + first;
    for (int i = 0; i < count; i++)
        nodes[i] = args->tree;
    for (int depth = 0, moved = 1; moved && depth < args->front.max_depth; depth++) {
        moved = 0;
        for (int i = 0; i < count; i++) {
            branch split = branches[nodes[i]];
            int32_t child =
                split.left + goes_right(split, page_bin(&page, split.feature, first + i));
            int32_t stays = -(split.left == 0);
            nodes[i] = (nodes[i] & stays) | (child & ~stays);
            moved |= split.left;
        }
    }
}

static void sum_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sum_leaves_args *args = opaque;
    real_pair inverse_steps = fine_steps(args->largest, args->fine_bits, -1);
    int private_nodes = MIN(args->front.sizes->nodes, PRIVATE_NODES);
    pair_sum sums[PRIVATE_NODES];
    memset(sums, 0, (size_t)private_nodes * sizeof *sums);
    for (int64_t first = begin; first < end; first += BLOCK_ROWS)
        find_leaves(args, first, (int)MIN(BLOCK_ROWS, end - first));
    for (int64_t row = begin; row < end; row++) {
        int32_t leaf = args->leaves[row];
        pair_sum fine = to_fine(args->pairs[row], inverse_steps);
        if (leaf < private_nodes)
            sums[leaf] = add_pairs(sums[leaf], fine);
        else
            add_atomically(&args->sums[leaf], fine);
    }
    for (int node = 0; node < private_nodes; node++)
        if (sums[node].gradient || sums[node].hessian)
            add_atomically(&args->sums[node], sums[node]);
}

risq_status sum_leaves_cpu(const executor *on, const sum_leaves_args *args)
{
    int64_t piece = ceiling_division(args->page.rows, on->threads);
    parallel_for(on, args->page.rows, MAX(MIN(piece, PIECE_ROWS), BLOCK_ROWS), sum_piece, args);
    return RISQ_OK;
}
