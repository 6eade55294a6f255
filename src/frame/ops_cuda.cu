#include "core/cuda.cuh"
#include "frame/ops.h"

CUDA_REDUCE_OP(survey_key, fold_max)
CUDA_ROW_OP(encode_key)
CUDA_ROW_OP(mark_groups)

DEFINE_CUDA_OPS(frame, FRAME_OPS);
