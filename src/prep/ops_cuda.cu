#include "prep/grid_cuda.cuh"
#include "prep/ops.h"

PREP_MAP_OPS(CUDA_MAP_OP)
PREP_FOLD_OPS(CUDA_FOLD_OP)

DEFINE_CUDA_OPS(prep, PREP_OPS);
