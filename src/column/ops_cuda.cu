#include "column/ops.h"
#include "core/cuda.cuh"

CUDA_ROW_OP(copy_values)
CUDA_ROW_OP(pack_bitmap)
CUDA_ROW_OP(unpack_bitmap)
CUDA_ROW_OP(write_reals)
CUDA_ROW_OP(widen_halves)
CUDA_REDUCE_OP(count_clear_bits, fold_sum)
CUDA_REDUCE_OP(widen_integers, fold_max)
CUDA_REDUCE_OP(translate_codes, fold_max)
CUDA_REDUCE_OP(read_places, fold_max)
CUDA_REDUCE_OP(survey_sparse, fold_max)
CUDA_REDUCE_OP(measure_rows, fold_sum)
CUDA_ROW_OP(list_cells)
CUDA_ROW_OP(flag_new_cells)
CUDA_ROW_OP(merge_cells)
CUDA_ROW_OP(list_entries)
CUDA_ROW_OP(fill_floats)
CUDA_ROW_OP(scatter_entries)
CUDA_ROW_OP(fill_matrix)
CUDA_REDUCE_OP(find_bad_cell, fold_max)

DEFINE_CUDA_OPS(column, COLUMN_OPS);
