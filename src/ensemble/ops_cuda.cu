#include "core/cuda.cuh"
#include "ensemble/ops.h"

DEFINE_CUDA_OPS(ensemble, ENSEMBLE_OPS);
