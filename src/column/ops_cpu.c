#include "column/ops.h"
#include "core/cpu.h"

CPU_ROW_OP(pack_bitmap)
CPU_ROW_OP(unpack_bitmap)
CPU_ROW_OP(write_reals)
CPU_ROW_OP(widen_halves)
CPU_REDUCE_OP(count_clear_bits, fold_sum)
CPU_REDUCE_OP(widen_integers, fold_max)
CPU_REDUCE_OP(translate_codes, fold_max)
CPU_REDUCE_OP(read_places, fold_max)
CPU_REDUCE_OP(survey_sparse, fold_max)
CPU_REDUCE_OP(measure_rows, fold_sum)
CPU_ROW_OP(list_cells)
CPU_ROW_OP(flag_new_cells)
CPU_ROW_OP(merge_cells)
CPU_ROW_OP(list_entries)
CPU_ROW_OP(fill_floats)
CPU_ROW_OP(scatter_entries)
CPU_ROW_OP(fill_matrix)
CPU_REDUCE_OP(find_bad_cell, fold_max)

DEFINE_CPU_OPS(column, COLUMN_OPS);
