#include "core/cpu.h"
#include "expr/ops.h"

DEFINE_CPU_OPS(expr, EXPR_OPS);
