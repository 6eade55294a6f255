#include "core/cuda.cuh"
#include "embed/ops.h"

CUDA_ROW_OP(multiply_sparse)
CUDA_ROW_OP(widen_entries)
CUDA_ROW_OP(flip_entries)
CUDA_ROW_OP(find_line_starts)
CUDA_ROW_OP(survey_lines)
CUDA_ROW_OP(transpose_centred)
CUDA_ROW_OP(score_normal)

DEFINE_CUDA_OPS(embed, EMBED_OPS);
