#include "core/cpu.h"
#include "features/ops.h"

CPU_ROW_OP(gather_times)
CPU_ROW_OP(flag_matches)
CPU_ROW_OP(find_spans)
CPU_REDUCE_OP(survey_values, fold_max)
CPU_ROW_OP(lift_values)
CPU_ROW_OP(lift_extremes)
CPU_ROW_OP(sweep_blocks)
CPU_ROW_OP(double_runs)
CPU_ROW_OP(link_repeats)
CPU_ROW_OP(mark_distinct)
CPU_ROW_OP(write_records)
CPU_ROW_OP(spread_records)
CPU_ROW_OP(copy_records)
CPU_ROW_OP(flag_present)

DEFINE_CPU_OPS(features, FEATURES_OPS);
