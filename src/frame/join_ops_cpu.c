#include "core/cpu.h"
#include "frame/join_ops.h"

CPU_REDUCE_OP(read_right_keys, fold_max)
CPU_REDUCE_OP(elect_leaders, fold_sum)
CPU_REDUCE_OP(find_leaders, fold_sum)
CPU_ROW_OP(bound_runs)
CPU_REDUCE_OP(count_matches, fold_sum)
CPU_ROW_OP(sample_pairs)
CPU_ROW_OP(list_pairs)
CPU_ROW_OP(drop_unplaced)
CPU_ROW_OP(find_nearest)

DEFINE_CPU_OPS(join, JOIN_OPS);
