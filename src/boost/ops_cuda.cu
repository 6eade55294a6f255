#include "boost/ops.h"
#include "core/cuda.cuh"

CUDA_ROW_OP(flag_weighted_rows)
CUDA_REDUCE_OP(read_targets, fold_max)
CUDA_REDUCE_OP(sum_targets, fold_sum)
CUDA_REDUCE_OP(find_strongest_pull, fold_max)
CUDA_REDUCE_OP(count_faint_rows, fold_sum)
CUDA_ROW_OP(begin_round)
CUDA_REDUCE_OP(compute_gradients, fold_max)
CUDA_ROW_OP(round_gradients)
CUDA_ROW_OP(finish_tree)

DEFINE_CUDA_OPS(boost, BOOST_OPS);
