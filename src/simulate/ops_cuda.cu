#include "core/cuda.cuh"
#include "simulate/ops.h"

CUDA_ROW_OP(simulate_payments)

DEFINE_CUDA_OPS(simulate, SIMULATE_OPS);
