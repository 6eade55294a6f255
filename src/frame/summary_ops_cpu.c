#include "core/cpu.h"
#include "frame/summary_ops.h"

CPU_REDUCE_OP(survey_argument, fold_max)
CPU_ROW_OP(bound_groups)
CPU_ROW_OP(fold_stretches)
CPU_ROW_OP(finish_totals)
CPU_ROW_OP(finish_extremes)
CPU_ROW_OP(mark_new_values)
CPU_ROW_OP(count_in_groups)
CPU_ROW_OP(pick_ends)
CPU_ROW_OP(finish_quantiles)

DEFINE_CPU_OPS(summary, SUMMARY_OPS);
