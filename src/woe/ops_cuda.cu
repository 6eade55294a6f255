/* To count, a block takes a stretch of one feature's bins, which lie side by side, and all of whose
 * buckets fit in its cache. To write values, a thread takes a cell of the row-major result. */
#include "primitives/tally_cuda.cuh"
#include "woe/ops.h"

CUDA_ROW_OP(pack_outcomes)
CUDA_ROW_OP(add_up_points)

static __global__ __launch_bounds__(TALLY_THREADS) void count_outcomes_kernel(
    const __grid_constant__ count_outcomes_args args)
{
    __shared__ tally_cache cache;
    outcome_stretch stretch = stretch_of_outcomes(&args, blockIdx.x);
    clear_cache(&cache);
    for (int64_t row = stretch.begin + threadIdx.x; row < stretch.end; row += TALLY_THREADS)
        add_to_cache(&cache, stretch.buckets, outcome_entry(&args, stretch.feature, row));
    write_back(&cache, stretch.buckets);
}

risq_status count_outcomes_cuda(const executor *on, const count_outcomes_args *args)
{
    if (args->count > 0)
        count_outcomes_kernel<<<(unsigned)args->count, TALLY_THREADS, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

static __global__ __launch_bounds__(ROW_BLOCK) void write_cell_values_kernel(
    const __grid_constant__ write_cell_values_args args)
{
    int64_t row = thread_row() / args.width;
    if (row < args.count)
        write_cell_value(&args, row, (int)(thread_row() - row * args.width));
}

risq_status write_cell_values_cuda(const executor *on, const write_cell_values_args *args)
{
    if (unsigned blocks = row_blocks(args->count * args->width))
        write_cell_values_kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

DEFINE_CUDA_OPS(woe, WOE_OPS);
