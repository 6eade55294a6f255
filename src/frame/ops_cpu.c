#include "column/view_cpu.h"
#include "frame/ops.h"

CPU_COLUMN_REDUCE_OP(survey_key, fold_max, key)
CPU_COLUMN_OP(encode_word, word.digits[0].key)
CPU_ROW_OP(mark_groups)
CPU_ROW_OP(flag_complete)
CPU_REDUCE_OP(survey_wholes, fold_max)
CPU_ROW_OP(encode_wholes)
CPU_ROW_OP(tally_texts)
CPU_ROW_OP(look_up_values)
CPU_ROW_OP(mark_true)
CPU_ROW_OP(unflag_missing)
CPU_ROW_OP(flag_group_ends)
CPU_ROW_OP(flag_low_draws)
CPU_ROW_OP(draw_keys)
CPU_ROW_OP(draw_rows)
CPU_ROW_OP(number_groups)
CPU_ROW_OP(fill_missing)
CPU_REDUCE_OP(convert_values, fold_max)

DEFINE_CPU_OPS(frame, FRAME_OPS);
