#include "core/cpu.h"
#include "simulate/ops.h"

CPU_ROW_OP(simulate_payments)

DEFINE_CPU_OPS(simulate, SIMULATE_OPS);
