#include "core/cpu.h"
#include "expr/ops.h"

CPU_ROW_OP(interpret)

DEFINE_CPU_OPS(expr, EXPR_OPS);
