#include "core/cpu.h"
#include "search/ops.h"

CPU_ROW_OP(draw_row_order)
CPU_ROW_OP(deal_rows)
CPU_ROW_OP(mark_by_block)
CPU_ROW_OP(tally_group_classes)
CPU_ROW_OP(mark_held_out)
CPU_ROW_OP(mark_places)
CPU_ROW_OP(mark_listed_rows)
CPU_ROW_OP(flag_marked_rows)
CPU_ROW_OP(bound_time_folds)

DEFINE_CPU_OPS(search, SEARCH_OPS);
