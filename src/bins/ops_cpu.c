#include "bins/ops.h"
#include "core/cpu.h"

CPU_ROW_OP(draw_bin_sample)
CPU_ROW_OP(read_bin_sample)
CPU_ROW_OP(flag_distinct_values)
CPU_ROW_OP(propose_cuts)
CPU_ROW_OP(flag_weighted_rows)
CPU_ROW_OP(take_binned_rows)
CPU_ROW_OP(read_sampled_entries)
CPU_ROW_OP(add_absent_zeros)
CPU_ROW_OP(find_feature_runs)
CPU_ROW_OP(place_quantiles)
CPU_ROW_OP(share_spare_bins)
CPU_ROW_OP(find_absent_bins)
CPU_ROW_OP(bin_entries)
CPU_ROW_OP(list_row_spans)
CPU_ROW_OP(copy_drawn_rows)
CPU_ROW_OP(place_binned_rows)

DEFINE_CPU_OPS(bins, BINS_OPS);
