#include "neighbors/ops.h"
#include "primitives/pairs_cpu.h"

CPU_PAIR_OP(keep_nearest)
CPU_ROW_OP(order_nearest)
CPU_PAIR_OP(list_within)
CPU_ROW_OP(key_pairs)
CPU_ROW_OP(write_pairs)
CPU_ROW_OP(poll_neighbors)

DEFINE_CPU_OPS(neighbors, NEIGHBORS_OPS);
