/* Walking linked trees on the card. A thread takes one row down a few trees at once, so that it has
 * that many loads in flight, and a walk that has come to its leaf loads no more. The block's rows
 * wait in shared memory, [feature][row], where each thread has a bank to itself; the nodes come
 * through the cache. When the model reads too many features for that, a row needs few of them, and
 * they are read in place. */
#include "bins/values_cuda.cuh"
#include "ensemble/ops.h"

enum { MOST_WALK_THREADS = 128, LEAST_BLOCKS_PER_MULTIPROCESSOR = 3 };
enum { TOGETHER = 4, SUMS_IN_REGISTERS = 8 };
/* Shared memory and the cache divide one store, and the nodes need their part of it. */
enum { SHARED_PERCENT = 60 };

typedef struct walked_row {
    const walk_trees_args &args;
    const float *staged; /* its first value in the tile */
    int64_t row;
} walked_row;

/* The leaves of trees first, first + step ... Those past the end are zeros. */
template <bool STAGED, bool CATEGORIES>
static __device__ __forceinline__ void descend(const walked_row &walk, int32_t first, int32_t step,
                                               int32_t *at, walk_node *nodes)
{
    const linked_trees &trees = walk.args.trees;
    int32_t walking = 0;
    UNROLL
    for (int i = 0; i < TOGETHER; i++) {
        int64_t tree = first + (int64_t)i * step;
        nodes[i] = {};
        if (tree < walk.args.tree_count) {
            at[i] = trees.roots[tree];
            nodes[i] = trees.nodes[at[i]];
        }
        walking |= nodes[i].left;
    }
    while (walking) {
        float values[TOGETHER];
        UNROLL
        for (int i = 0; i < TOGETHER; i++) {
            int32_t feature = nodes[i].test.feature;
            values[i] = STAGED ? walk.staged[feature * blockDim.x]
                               : (float)view_real(&walk.args.rows.views[feature], walk.row);
        }
        UNROLL
        for (int i = 0; i < TOGETHER; i++) {
            bool is_right = goes_right(nodes[i].test, CATEGORIES ? trees.sets : NULL, values[i]);
            if (nodes[i].left) {
                at[i] = nodes[i].left + is_right;
                int4 words = __ldg((const int4 *)trees.nodes + (uint32_t)at[i]);
                nodes[i] = {{{__int_as_float(words.x)}, words.y, words.z}, words.w};
            }
        }
        walking = 0;
        UNROLL
        for (int i = 0; i < TOGETHER; i++)
            walking |= nodes[i].left;
    }
}

template <bool STAGED, bool CATEGORIES>
static __device__ __forceinline__ void write_leaves(const walked_row &walk)
{
    const walk_trees_args &args = walk.args;
    int32_t *leaves = (int32_t *)args.writer.result + walk.row * args.tree_count;
    for (int32_t tree = 0; tree < args.tree_count; tree += TOGETHER) {
        int32_t at[TOGETHER];
        walk_node nodes[TOGETHER];
        descend<STAGED, CATEGORIES>(walk, tree, 1, at, nodes);
        UNROLL
        for (int i = 0; i < TOGETHER; i++)
            if (tree + i < args.tree_count)
                leaves[tree + i] = at[i] - args.trees.roots[tree + i];
    }
}

template <bool STAGED, bool CATEGORIES>
static __device__ __forceinline__ void sum_values(const walked_row &walk)
{
    const walk_trees_args &args = walk.args;
    int32_t outputs = args.writer.outputs;
    for (int32_t output = 0; output < outputs; output++) {
        double sum = 0;
        for (int32_t tree = output; tree < args.tree_count; tree += TOGETHER * outputs) {
            int32_t at[TOGETHER];
            walk_node nodes[TOGETHER];
            descend<STAGED, CATEGORIES>(walk, tree, outputs, at, nodes);
            UNROLL
            for (int i = 0; i < TOGETHER; i++)
                sum += nodes[i].test.value;
        }
        write_sum(&args.writer, walk.row, output, sum);
    }
}

/* Longer vectors than the registers hold take several walks. */
template <bool STAGED, bool CATEGORIES>
static __device__ __forceinline__ void sum_vectors(const walked_row &walk)
{
    const walk_trees_args &args = walk.args;
    int64_t size = args.trees.leaf_size;
    double *kept = margins_of_row(&args.writer, walk.row);
    for (int32_t first = 0; first < size; first += SUMS_IN_REGISTERS) {
        double sums[SUMS_IN_REGISTERS] = {};
        for (int32_t tree = 0; tree < args.tree_count; tree += TOGETHER) {
            int32_t at[TOGETHER];
            walk_node nodes[TOGETHER];
            descend<STAGED, CATEGORIES>(walk, tree, 1, at, nodes);
            UNROLL
            for (int i = 0; i < TOGETHER; i++) {
                const float *vector = args.trees.vectors + nodes[i].test.vector * size + first;
                UNROLL
                for (int j = 0; j < SUMS_IN_REGISTERS; j++)
                    if (tree + i < args.tree_count && first + j < size)
                        sums[j] += __ldg(vector + j);
            }
        }
        UNROLL
        for (int j = 0; j < SUMS_IN_REGISTERS; j++)
            if (first + j < size)
                kept[first + j] = sums[j];
    }
    for (int32_t output = 0; output < size; output++)
        write_sum(&args.writer, walk.row, output, kept[output]);
}

template <bool STAGED, bool CATEGORIES>
static __global__ __launch_bounds__(
    MOST_WALK_THREADS,
    LEAST_BLOCKS_PER_MULTIPROCESSOR) void walk_kernel(const __grid_constant__ walk_trees_args args)
{
    extern __shared__ float tile[];
    const walked_rows &rows = args.rows;
    const walked_row walk = {args, tile + threadIdx.x, rows.first + thread_row()};
    if (STAGED)
        read_tile({rows.views, rows.features, NULL, walk.row - threadIdx.x, rows.end,
                   (int)blockDim.x, tile});
    if (walk.row >= rows.end)
        return;
    if (args.writer.wanted == RISQ_OUTPUT_LEAVES)
        write_leaves<STAGED, CATEGORIES>(walk);
    else if (args.trees.leaf_size > 1)
        sum_vectors<STAGED, CATEGORIES>(walk);
    else
        sum_values<STAGED, CATEGORIES>(walk);
}

risq_status walk_trees_cuda(const executor *on, const walk_trees_args *args)
{
    int row_bytes = args->rows.features * (int)sizeof(float);
    int fitting = on->shared_memory / LEAST_BLOCKS_PER_MULTIPROCESSOR / row_bytes / WARP * WARP;
    int threads = fitting ? MIN(fitting, MOST_WALK_THREADS) : MOST_WALK_THREADS;
    auto kernel = !fitting           ? walk_kernel<false, true>
                  : args->trees.sets ? walk_kernel<true, true>
                                     : walk_kernel<true, false>;
    CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      on->shared_memory));
    CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                      SHARED_PERCENT));
    kernel<<<(unsigned)ceiling_division(args->rows.end - args->rows.first, threads), threads,
             fitting ? threads * row_bytes : 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
