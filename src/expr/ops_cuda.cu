#include "core/cuda.cuh"
#include "expr/ops.h"

CUDA_ROW_OP(interpret)

DEFINE_CUDA_OPS(expr, EXPR_OPS);
