#include "core/cpu.h"
#include "trees/ops.h"

CPU_ROW_OP(prune_nodes)
CPU_ROW_OP(shelve_nodes)

DEFINE_CPU_OPS(trees, TREES_OPS);
