/* The passes that components and UMAP are made of. */
#ifndef EMBED_OPS_H
#define EMBED_OPS_H

#include "core/backend.h"
#include "embed/force_math.h"
#include "embed/position_math.h"
#include "embed/product_math.h"
#include "embed/spectral_math.h"

RISQ_BEGIN

// clang-format off
#define EMBED_OPS(OP) \
    OP(multiply_dense) OP(multiply_runs) OP(multiply_sparse) OP(flip_entries) \
    OP(share_variances) OP(transpose_centred) OP(score_normal) \
    OP(weigh_neighbors) OP(join_links) OP(list_edges) \
    OP(join_islands) OP(sum_points) OP(sum_degrees) OP(draw_uniform) \
    OP(sum_runs) OP(walk_rows) OP(sum_pairs) OP(turn_block) OP(place_islands) \
    OP(sum_forces) OP(take_steps) OP(find_box) OP(fill_box) OP(start_new_rows) \
    OP(write_positions) OP(narrow_positions)
// clang-format on
DECLARE_OPS(embed, EMBED_OPS)

RISQ_END

#endif
