#include "prep/grid_cpu.h"
#include "prep/ops.h"
#include "primitives/tally_cpu.h"

PREP_MAP_OPS(CPU_MAP_OP)
PREP_FOLD_OPS(CPU_FOLD_OP)
PREP_CELL_OPS(CPU_CELL_OP)
PREP_ROW_OPS(CPU_ROW_OP)
CPU_TALLY_OP(tally_category_labels)

DEFINE_CPU_OPS(prep, PREP_OPS);
