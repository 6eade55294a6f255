#include "boost/ops.h"
#include "core/cpu.h"

CPU_ROW_OP(flag_weighted_rows)
CPU_REDUCE_OP(read_targets, fold_max)
CPU_REDUCE_OP(sum_targets, fold_sum)
CPU_REDUCE_OP(find_strongest_pull, fold_max)
CPU_REDUCE_OP(count_faint_rows, fold_sum)
CPU_ROW_OP(begin_round)
CPU_ROW_OP(round_gradients)
CPU_ROW_OP(finish_tree)

DEFINE_CPU_OPS(boost, BOOST_OPS);
