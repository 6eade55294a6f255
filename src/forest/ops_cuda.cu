#include "core/cuda.cuh"
#include "forest/ops.h"

FOREST_ROW_OPS(CUDA_ROW_OP)
CUDA_REDUCE_OP(weigh_members, fold_max)
CUDA_REDUCE_OP(survey_labels, fold_max)
CUDA_REDUCE_OP(count_votes, fold_sum)
CUDA_REDUCE_OP(find_worst_vote, fold_max)
CUDA_REDUCE_OP(score_votes, fold_sum)

DEFINE_CUDA_OPS(forest, FOREST_OPS);
