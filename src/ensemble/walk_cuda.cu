/* Prediction on the card. A thread takes one row down a group of trees at once, so that it has that
 * many loads in flight, and adds their leaves in order. The block's rows wait in shared memory,
 * [feature][row], where each thread has a bank to itself; the nodes come through the cache. When
 * the model reads too many features for that, a row needs few of them, and they are read in place.
 */
#include "bins/values_cuda.cuh"
#include "ensemble/ops.h"

enum { MOST_WALK_THREADS = 128, LEAST_BLOCKS_PER_MULTIPROCESSOR = 3 };

template <bool STAGED>
static __global__
__launch_bounds__(MOST_WALK_THREADS) void walk_kernel(const __grid_constant__ walk_trees_args args)
{
    extern __shared__ float tile[];
    const walk_plan &plan = args.plan;
    int64_t row = thread_row();
    if (STAGED)
        read_tile({args.views, plan.features, NULL, row - threadIdx.x, args.count, (int)blockDim.x,
                   tile});
    if (row >= args.count)
        return;
    double margin = 0;
    for (int64_t index = 0; index < plan.group_count; index++) {
        walk_group group = plan.groups[index];
        const walk_node *nodes = plan.nodes + group.first_node;
        int32_t *at = group.roots;
        for (int depth = 0; depth < group.depth; depth++) {
            UNROLL
            for (int i = 0; i < WALK_GROUP; i++) {
                int4 words = __ldg((const int4 *)nodes + (uint32_t)at[i]);
                walk_node node = {__int_as_float(words.x), words.y, words.z, words.w};
                at[i] = next_node(node, STAGED ? tile[node.feature * blockDim.x + threadIdx.x]
                                               : (float)view_real(&args.views[node.feature], row));
            }
        }
        UNROLL
        for (int i = 0; i < WALK_GROUP; i++)
            margin += __ldg(plan.values + group.first_node + at[i]);
    }
    args.predictions[row] = prediction_of(args.objective, args.intercept + margin);
}

risq_status walk_trees_cuda(const executor *on, const walk_trees_args *args)
{
    int row_bytes = args->plan.features * (int)sizeof(float);
    int fitting = on->shared_memory / LEAST_BLOCKS_PER_MULTIPROCESSOR / row_bytes / WARP * WARP;
    int threads = fitting ? MIN(fitting, MOST_WALK_THREADS) : MOST_WALK_THREADS;
    auto kernel = fitting ? walk_kernel<true> : walk_kernel<false>;
    CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      on->shared_memory));
    kernel<<<(unsigned)ceiling_division(args->count, threads), threads,
             fitting ? threads * row_bytes : 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
