#include "core/cuda.cuh"
#include "frame/join_ops.h"

static __device__ __forceinline__ void find_leaders_row(const find_leaders_args *args, int64_t row,
                                                        uint64_t *lanes)
{
    int32_t leader = finish_probe(args, row, start_probe(args, row));
    args->leaders[row] = leader;
    lanes[0] += leader != NO_MATCH;
}

CUDA_REDUCE_OP(read_right_keys, fold_max)
CUDA_REDUCE_OP(elect_leaders, fold_sum)
CUDA_REDUCE_OP(find_leaders, fold_sum)
CUDA_ROW_OP(bound_runs)
CUDA_ROW_OP(mark_matched)
CUDA_REDUCE_OP(count_matches, fold_sum)
CUDA_ROW_OP(sample_pairs)
CUDA_ROW_OP(list_pairs)
CUDA_ROW_OP(drop_unplaced)
CUDA_ROW_OP(find_nearest)

DEFINE_CUDA_OPS(join, JOIN_OPS);
