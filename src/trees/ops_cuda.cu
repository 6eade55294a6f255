#include "core/cuda.cuh"
#include "trees/ops.h"

DEFINE_CUDA_OPS(trees, TREES_OPS);
