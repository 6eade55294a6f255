#include "core/cpu.h"
#include "scorer/ops.h"

CPU_ROW_OP(flag_examples)
CPU_REDUCE_OP(tally_examples, fold_sum)
CPU_ROW_OP(split_by_time)
CPU_ROW_OP(shuffle_keys)
CPU_REDUCE_OP(count_keys_below, fold_sum)
CPU_ROW_OP(fill_unreported)
CPU_ROW_OP(rank_reasons)

DEFINE_CPU_OPS(scorer, SCORER_OPS);
