/* SHAP on the card. A warp takes a block of rows through one tree, a thread a row. Every row takes
 * the same steps, so a warp reads each edge once, and its values, stack and credits are whole lines
 * of memory. Neighbouring warps have the same tree, and share its edges in the cache. The stacks of
 * shallow trees are in shared memory; deeper ones would leave room there for too few warps. */
#include "core/cuda.cuh"
#include "ensemble/ops.h"

static_assert((int)SHAP_BLOCK == (int)WARP, "a block of rows is a warp");

enum { EXPLAIN_WARPS = 4, EXPLAIN_THREADS = EXPLAIN_WARPS * WARP, LEAST_SHARED_BLOCKS = 4 };

template <bool SHARED>
static __global__ __launch_bounds__(EXPLAIN_THREADS) void explain_kernel(
    const __grid_constant__ explain_trees_args args, int64_t blocks, int64_t warps)
{
    extern __shared__ frame_word shared_stacks[];
    int64_t warp = thread_row() / WARP;
    int lane = threadIdx.x % WARP;
    if (warp >= warps)
        return;
    frame_word *stack = SHARED ? shared_stacks + threadIdx.x / WARP * args.stack_words * WARP
                               : args.stacks + warp * args.stack_words * WARP;
    for (int64_t item = warp; item < blocks * args.tree_count; item += warps)
        explain_row(&args, (int32_t)(item / blocks), args.first + item % blocks * WARP + lane,
                    stack + lane, WARP);
}

risq_status explain_trees_cuda(const executor *on, const explain_trees_args *args)
{
    int64_t blocks = ceiling_division(args->end - args->first, WARP);
    int64_t items = blocks * args->tree_count;
    int64_t stack_bytes = args->stack_words * EXPLAIN_THREADS * (int64_t)sizeof(frame_word);
    bool is_shared = stack_bytes * LEAST_SHARED_BLOCKS <= on->shared_memory;
    int64_t warps = is_shared ? items : MIN(args->workers, items);
    auto kernel = is_shared ? explain_kernel<true> : explain_kernel<false>;
    if (is_shared)
        CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          on->shared_memory));
    kernel<<<(unsigned)ceiling_division(warps, EXPLAIN_WARPS), EXPLAIN_THREADS,
             is_shared ? stack_bytes : 0, stream_of(on)>>>(*args, blocks, warps);
    return RISQ_OK;
}
