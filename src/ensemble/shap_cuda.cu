/* SHAP on the card. A warp takes a block of rows through one tree, a thread a row. Every row takes
 * the same steps, so a warp reads each edge once, and its values, stack and credits are whole lines
 * of memory. Neighbouring warps have the same tree, and share its edges in the cache. */
#include "core/cuda.cuh"
#include "ensemble/ops.h"

static_assert((int)SHAP_BLOCK == (int)WARP, "a block of rows is a warp");

#ifndef X_SHARED
#define X_SHARED 0
#endif
enum { EXPLAIN_WARPS = 4 };

static __global__ __launch_bounds__(EXPLAIN_WARPS *WARP) void explain_kernel(
    const __grid_constant__ explain_trees_args args, int64_t blocks)
{
    int64_t worker = thread_row() / WARP;
    int lane = threadIdx.x % WARP;
    if (worker >= args.workers)
        return;
#if X_SHARED
    extern __shared__ frame_word stacks[];
    frame_word *stack = stacks + threadIdx.x / WARP * args.stack_words * WARP + lane;
#else
    frame_word *stack = args.stacks + worker * args.stack_words * WARP + lane;
#endif
    for (int64_t item = worker; item < blocks * args.tree_count; item += args.workers)
        explain_row(&args, (int32_t)(item / blocks), args.first + item % blocks * WARP + lane,
                    stack, WARP);
}

risq_status explain_trees_cuda(const executor *on, const explain_trees_args *args)
{
    int64_t blocks = ceiling_division(args->end - args->first, WARP);
    int64_t warps = MIN(args->workers, blocks * args->tree_count);
#if X_SHARED
    CUDA_TRY(on, cudaFuncSetAttribute(explain_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, on->shared_memory));
#endif
    explain_kernel<<<(unsigned)ceiling_division(warps, EXPLAIN_WARPS), EXPLAIN_WARPS * WARP, X_SHARED * args->stack_words * 8 * 128,
                     stream_of(on)>>>(*args, blocks);
    return RISQ_OK;
}
