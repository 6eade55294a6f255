#include "core/cuda.cuh"
#include "frame/ops.h"

CUDA_REDUCE_OP(survey_key, fold_max)
CUDA_ROW_OP(encode_word)
CUDA_ROW_OP(mark_groups)
CUDA_REDUCE_OP(survey_wholes, fold_max)
CUDA_ROW_OP(encode_wholes)
CUDA_ROW_OP(tally_texts)
CUDA_ROW_OP(look_up_values)
CUDA_ROW_OP(mark_true)

DEFINE_CUDA_OPS(frame, FRAME_OPS);
