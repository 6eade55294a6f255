#include "prep/grid_cuda.cuh"
#include "prep/ops.h"
#include "primitives/tally_cuda.cuh"

PREP_MAP_OPS(CUDA_MAP_OP)
PREP_FOLD_OPS(CUDA_FOLD_OP)
PREP_CELL_OPS(CUDA_CELL_OP)
PREP_ROW_OPS(CUDA_ROW_OP)
CUDA_TALLY_OP(tally_category_labels)

DEFINE_CUDA_OPS(prep, PREP_OPS);
