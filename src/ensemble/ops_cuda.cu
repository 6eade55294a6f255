#include "core/cuda.cuh"
#include "ensemble/ops.h"

CUDA_ROW_OP(block_values)
CUDA_ROW_OP(weigh_edges)
CUDA_ROW_OP(write_contributions)

DEFINE_CUDA_OPS(ensemble, ENSEMBLE_OPS);
