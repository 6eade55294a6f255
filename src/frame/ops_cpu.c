#include "core/cpu.h"
#include "frame/ops.h"

CPU_REDUCE_OP(survey_key, fold_max)
CPU_ROW_OP(encode_key)
CPU_ROW_OP(mark_groups)

DEFINE_CPU_OPS(frame, FRAME_OPS);
