/* The passes that components and UMAP are made of. */
#ifndef EMBED_OPS_H
#define EMBED_OPS_H

#include "core/backend.h"
#include "embed/product_math.h"

RISQ_BEGIN

// clang-format off
#define EMBED_OPS(OP) \
    OP(multiply_dense) OP(multiply_sparse) OP(widen_entries) OP(flip_entries) \
    OP(find_line_starts) OP(survey_lines) OP(transpose_centred) OP(score_normal)
// clang-format on
DECLARE_OPS(embed, EMBED_OPS)

RISQ_END

#endif
