#include "core/cuda.cuh"
#include "features/ops.h"

CUDA_ROW_OP(gather_times)
CUDA_ROW_OP(flag_matches)
CUDA_ROW_OP(find_spans)
CUDA_REDUCE_OP(survey_values, fold_max)
CUDA_ROW_OP(lift_values)
CUDA_ROW_OP(lift_extremes)
CUDA_ROW_OP(sweep_blocks)
CUDA_ROW_OP(double_runs)
CUDA_ROW_OP(link_repeats)
CUDA_ROW_OP(mark_distinct)
CUDA_ROW_OP(write_records)
CUDA_ROW_OP(spread_records)
CUDA_ROW_OP(copy_records)
CUDA_ROW_OP(flag_present)

DEFINE_CUDA_OPS(features, FEATURES_OPS);
