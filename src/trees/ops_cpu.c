#include "core/cpu.h"
#include "trees/ops.h"

CPU_ROW_OP(prune_nodes)
CPU_ROW_OP(place_open_nodes)
CPU_ROW_OP(seek_open_nodes)
CPU_ROW_OP(bound_run_nodes)
CPU_ROW_OP(mark_small_nodes)
CPU_ROW_OP(shelve_nodes)
CPU_ROW_OP(fill_absent_bins)

DEFINE_CPU_OPS(trees, TREES_OPS);
