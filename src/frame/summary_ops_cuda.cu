#include "core/cuda.cuh"
#include "frame/summary_ops.h"

CUDA_REDUCE_OP(survey_argument, fold_max)
CUDA_ROW_OP(bound_groups)
CUDA_ROW_OP(fold_stretches)
CUDA_ROW_OP(finish_totals)
CUDA_ROW_OP(finish_extremes)
CUDA_ROW_OP(mark_new_values)
CUDA_ROW_OP(count_in_groups)
CUDA_ROW_OP(pick_ends)
CUDA_ROW_OP(finish_quantiles)

DEFINE_CUDA_OPS(summary, SUMMARY_OPS);
