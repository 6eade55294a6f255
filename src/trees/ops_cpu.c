#include "core/cpu.h"
#include "trees/ops.h"

DEFINE_CPU_OPS(trees, TREES_OPS);
