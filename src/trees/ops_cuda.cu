#include "core/cuda.cuh"
#include "trees/ops.h"

CUDA_ROW_OP(prune_nodes)
CUDA_ROW_OP(place_open_nodes)
CUDA_ROW_OP(seek_open_nodes)
CUDA_ROW_OP(bound_run_nodes)
CUDA_ROW_OP(mark_small_nodes)
CUDA_ROW_OP(shelve_nodes)
CUDA_ROW_OP(fill_absent_bins)

DEFINE_CUDA_OPS(trees, TREES_OPS);
