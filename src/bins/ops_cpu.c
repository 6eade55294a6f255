#include "bins/ops.h"
#include "core/cpu.h"

CPU_ROW_OP(draw_bin_sample)
CPU_ROW_OP(read_bin_sample)
CPU_ROW_OP(flag_distinct_values)
CPU_ROW_OP(propose_cuts)
CPU_ROW_OP(flag_binned_rows)
CPU_ROW_OP(take_binned_rows)

DEFINE_CPU_OPS(bins, BINS_OPS);
