#include "core/cuda.cuh"
#include "frame/ops.h"

CUDA_REDUCE_OP(survey_key, fold_max)
CUDA_ROW_OP(encode_word)
CUDA_ROW_OP(mark_groups)
CUDA_ROW_OP(flag_complete)
CUDA_REDUCE_OP(survey_wholes, fold_max)
CUDA_ROW_OP(encode_wholes)
CUDA_ROW_OP(tally_texts)
CUDA_ROW_OP(look_up_values)
CUDA_ROW_OP(mark_true)
CUDA_ROW_OP(unflag_missing)
CUDA_ROW_OP(flag_group_ends)
CUDA_ROW_OP(flag_low_draws)
CUDA_ROW_OP(draw_keys)
CUDA_ROW_OP(draw_rows)
CUDA_ROW_OP(number_groups)
CUDA_ROW_OP(fill_missing)
CUDA_REDUCE_OP(convert_values, fold_max)

DEFINE_CUDA_OPS(frame, FRAME_OPS);
