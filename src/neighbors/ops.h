#ifndef NEIGHBORS_OPS_H
#define NEIGHBORS_OPS_H

#include "core/backend.h"
#include "neighbors/nearest_math.h"
#include "neighbors/vote_math.h"
#include "neighbors/within_math.h"

RISQ_BEGIN

// clang-format off
#define NEIGHBORS_OPS(OP) \
    OP(keep_nearest) OP(order_nearest) OP(list_within) OP(key_pairs) OP(write_pairs) OP(poll_neighbors)
// clang-format on
DECLARE_OPS(neighbors, NEIGHBORS_OPS)

RISQ_END

#endif
