#include "bins/ops.h"
#include "core/cuda.cuh"

CUDA_ROW_OP(draw_bin_sample)
CUDA_ROW_OP(read_bin_sample)
CUDA_ROW_OP(flag_distinct_values)
CUDA_ROW_OP(propose_cuts)
CUDA_ROW_OP(flag_binned_rows)
CUDA_ROW_OP(take_binned_rows)

DEFINE_CUDA_OPS(bins, BINS_OPS);
