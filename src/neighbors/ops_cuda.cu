#include "neighbors/ops.h"
#include "primitives/pairs_cuda.cuh"

CUDA_PAIR_OP(keep_nearest)
CUDA_ROW_OP(order_nearest)
CUDA_PAIR_OP(list_within)
CUDA_ROW_OP(key_pairs)
CUDA_ROW_OP(write_pairs)
CUDA_ROW_OP(poll_neighbors)

DEFINE_CUDA_OPS(neighbors, NEIGHBORS_OPS);
