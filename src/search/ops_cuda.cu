#include "core/cuda.cuh"
#include "search/ops.h"

CUDA_ROW_OP(draw_row_order)
CUDA_ROW_OP(deal_rows)
CUDA_ROW_OP(mark_by_block)
CUDA_ROW_OP(tally_group_classes)
CUDA_ROW_OP(mark_held_out)
CUDA_ROW_OP(mark_places)
CUDA_ROW_OP(mark_listed_rows)
CUDA_ROW_OP(flag_marked_rows)
CUDA_ROW_OP(bound_time_folds)

DEFINE_CUDA_OPS(search, SEARCH_OPS);
