#include "core/cpu.h"
#include "ensemble/ops.h"

CPU_ROW_OP(block_values)
CPU_ROW_OP(weigh_edges)
CPU_ROW_OP(write_contributions)

DEFINE_CPU_OPS(ensemble, ENSEMBLE_OPS);
