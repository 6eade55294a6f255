#include "prep/grid_cuda.cuh"
#include "selection/ops.h"

SELECTION_OPS(CUDA_FOLD_OP)

DEFINE_CUDA_OPS(selection, SELECTION_OPS);
