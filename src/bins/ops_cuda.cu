#include "bins/ops.h"
#include "core/cuda.cuh"

CUDA_ROW_OP(draw_bin_sample)
CUDA_ROW_OP(read_bin_sample)
CUDA_ROW_OP(flag_distinct_values)
CUDA_ROW_OP(propose_cuts)
CUDA_ROW_OP(flag_weighted_rows)
CUDA_ROW_OP(take_binned_rows)
CUDA_ROW_OP(read_sampled_entries)
CUDA_ROW_OP(add_absent_zeros)
CUDA_ROW_OP(find_feature_runs)
CUDA_ROW_OP(place_quantiles)
CUDA_ROW_OP(share_spare_bins)
CUDA_ROW_OP(find_absent_bins)
CUDA_ROW_OP(bin_entries)
CUDA_ROW_OP(list_row_spans)
CUDA_ROW_OP(copy_drawn_rows)
CUDA_ROW_OP(place_binned_rows)

DEFINE_CUDA_OPS(bins, BINS_OPS);
