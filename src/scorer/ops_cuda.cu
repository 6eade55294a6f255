#include "core/cuda.cuh"
#include "scorer/ops.h"

CUDA_ROW_OP(flag_examples)
CUDA_REDUCE_OP(tally_examples, fold_sum)
CUDA_ROW_OP(split_by_time)
CUDA_ROW_OP(shuffle_keys)
CUDA_REDUCE_OP(count_keys_below, fold_sum)
CUDA_ROW_OP(fill_unreported)
CUDA_ROW_OP(rank_reasons)

DEFINE_CUDA_OPS(scorer, SCORER_OPS);
