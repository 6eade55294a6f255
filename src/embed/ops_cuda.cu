#include "core/cuda.cuh"
#include "embed/ops.h"

CUDA_ROW_OP(multiply_runs)
CUDA_ROW_OP(multiply_sparse)
CUDA_ROW_OP(flip_entries)
CUDA_ROW_OP(share_variances)
CUDA_ROW_OP(transpose_centred)
CUDA_ROW_OP(score_normal)
CUDA_ROW_OP(weigh_neighbors)
CUDA_REDUCE_OP(join_links, fold_max)
CUDA_ROW_OP(list_edges)
CUDA_ROW_OP(join_islands)
CUDA_ROW_OP(sum_points)
CUDA_ROW_OP(sum_degrees)
CUDA_ROW_OP(draw_uniform)
CUDA_ROW_OP(sum_runs)
CUDA_ROW_OP(walk_rows)
CUDA_ROW_OP(sum_pairs)
CUDA_ROW_OP(turn_block)
CUDA_ROW_OP(place_islands)
CUDA_ROW_OP(take_steps)
CUDA_ROW_OP(find_box)
CUDA_ROW_OP(fill_box)
CUDA_ROW_OP(start_new_rows)
CUDA_ROW_OP(write_positions)
CUDA_ROW_OP(narrow_positions)

DEFINE_CUDA_OPS(embed, EMBED_OPS);
