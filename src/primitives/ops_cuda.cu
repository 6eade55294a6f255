#include "core/cuda.cuh"
#include "primitives/ops.h"

CUDA_ROW_OP(enumerate)
CUDA_ROW_OP(gather)
CUDA_ROW_OP(list_selected)

DEFINE_CUDA_OPS(primitives, PRIMITIVES_OPS);
