#include "core/cpu.h"
#include "frame/ops.h"

CPU_REDUCE_OP(survey_key, fold_max)
CPU_ROW_OP(encode_word)
CPU_ROW_OP(mark_groups)
CPU_REDUCE_OP(survey_wholes, fold_max)
CPU_ROW_OP(encode_wholes)
CPU_ROW_OP(tally_texts)
CPU_ROW_OP(look_up_values)
CPU_ROW_OP(mark_true)

DEFINE_CPU_OPS(frame, FRAME_OPS);
