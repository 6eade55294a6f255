#include "prep/grid_cpu.h"
#include "prep/ops.h"

PREP_MAP_OPS(CPU_MAP_OP)
PREP_FOLD_OPS(CPU_FOLD_OP)

DEFINE_CPU_OPS(prep, PREP_OPS);
