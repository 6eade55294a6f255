#include "forest/ops.h"
#include "primitives/tally_cuda.cuh"

FOREST_ROW_OPS(CUDA_ROW_OP)
CUDA_TALLY_OP(total_classes)
CUDA_REDUCE_OP(weigh_members, fold_max)
CUDA_REDUCE_OP(survey_labels, fold_max)
CUDA_REDUCE_OP(count_votes, fold_sum)
CUDA_REDUCE_OP(find_worst_vote, fold_max)
CUDA_REDUCE_OP(score_votes, fold_sum)

DEFINE_CUDA_OPS(forest, FOREST_OPS);
