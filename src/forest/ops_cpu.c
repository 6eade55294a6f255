#include "forest/ops.h"
#include "primitives/tally_cpu.h"

FOREST_ROW_OPS(CPU_ROW_OP)
CPU_TALLY_OP(total_classes)
CPU_REDUCE_OP(weigh_members, fold_max)
CPU_REDUCE_OP(survey_labels, fold_max)
CPU_REDUCE_OP(count_votes, fold_sum)
CPU_REDUCE_OP(find_worst_vote, fold_max)
CPU_REDUCE_OP(score_votes, fold_sum)

DEFINE_CPU_OPS(forest, FOREST_OPS);
