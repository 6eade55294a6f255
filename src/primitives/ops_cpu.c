#include "core/cpu.h"
#include "primitives/ops.h"

CPU_ROW_OP(enumerate)
CPU_ROW_OP(gather)
CPU_ROW_OP(list_selected)

DEFINE_CPU_OPS(primitives, PRIMITIVES_OPS);
