#include "column/view_cpu.h"
#include "frame/summary_ops.h"

/* A survey asks only which bits some finite value has, so it can be made of their union. */
PORTABLE void survey_union(const survey_argument_args *args, int64_t begin, int64_t end,
                           uint64_t *lanes)
{
    fixed_value all = fixed_of_real(0);
    for (int64_t row = begin; row < end; row++) {
        fixed_value value = argument_of_row(args, row);
        all.magnitude |= value.magnitude;
        if (value.kind != VALUE_FINITE)
            survey_value(value, row, lanes);
    }
    survey_value(all, begin, lanes);
}

CPU_REDUCE_LOOP_OP(survey_argument, fold_max,
                   COPY_BY_TYPE(own.values, !own.where.values && !own.partner.values,
                                survey_union(&own, begin, end, lanes)))
CPU_ROW_OP(bound_groups)
CPU_COLUMN_OP(fold_stretches, values[0])
CPU_ROW_OP(finish_totals)
CPU_ROW_OP(finish_extremes)
CPU_ROW_OP(mark_new_values)
CPU_ROW_OP(count_in_groups)
CPU_ROW_OP(pick_ends)
CPU_ROW_OP(finish_quantiles)

DEFINE_CPU_OPS(summary, SUMMARY_OPS);
