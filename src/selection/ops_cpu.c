#include "prep/grid_cpu.h"
#include "selection/ops.h"

SELECTION_OPS(CPU_FOLD_OP)

DEFINE_CPU_OPS(selection, SELECTION_OPS);
