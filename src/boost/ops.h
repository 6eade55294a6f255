/* The ops behind boost.h. */
#ifndef BOOST_OPS_H
#define BOOST_OPS_H

#include "boost/objective.h"
#include "trees/ops.h"

RISQ_BEGIN

// clang-format off
#define BOOST_OPS(OP) \
    OP(flag_weighted_rows) OP(read_targets) OP(sum_targets) \
    OP(find_strongest_pull) OP(count_faint_rows) \
    OP(begin_round) OP(compute_gradients) OP(round_gradients) OP(finish_tree)
// clang-format on
DECLARE_OPS(boost, BOOST_OPS)

RISQ_END

#endif
