#include "core/cuda.cuh"
#include "primitives/ops.h"

/* A warp takes 32 words, one after another, with a lane for each mark, so that it writes
 * neighbouring rows together. */
static __global__ __launch_bounds__(ROW_BLOCK) void list_marked_kernel(const list_marked_args args)
{
    int64_t word = thread_row();
    int lane = threadIdx.x % WARP;
    uint32_t own_marks = word < args.count ? args.marks[word] : 0;
    int32_t own_before = word < args.count ? args.marks_before[word] : 0;
    for (int i = 0; i < WARP; i++) {
        uint32_t marks = __shfl_sync(FULL_WARP, own_marks, i);
        int32_t before = __shfl_sync(FULL_WARP, own_before, i);
        if (marks >> lane & 1)
            args.rows[before + __popc(marks & ((1u << lane) - 1))] =
                (int32_t)((word - lane + i) * MARKS_IN_WORD + lane);
    }
}

risq_status list_marked_cuda(const executor *on, const list_marked_args *args)
{
    if (args->count > 0)
        list_marked_kernel<<<row_blocks(args->count), ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

CUDA_ROW_OP(enumerate)
CUDA_ROW_OP(gather)
CUDA_ROW_OP(invert_lengths)
CUDA_ROW_OP(sample_origin)
CUDA_ROW_OP(choose_centre)
CUDA_ROW_OP(size_samples)
CUDA_ROW_OP(choose_scale)
CUDA_ROW_OP(draw_sketch)
CUDA_ROW_OP(list_selected)
CUDA_ROW_OP(find_key_starts)
CUDA_ROW_OP(find_set_roots)

DEFINE_CUDA_OPS(primitives, PRIMITIVES_OPS);
