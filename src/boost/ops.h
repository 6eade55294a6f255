/* The ops behind boost.h. */
#ifndef BOOST_OPS_H
#define BOOST_OPS_H

#include "boost/checkpoint_math.h"
#include "boost/deriving_math.h"
#include "boost/quantile_math.h"
#include "boost/sample_math.h"

RISQ_BEGIN

// clang-format off
#define BOOST_OPS(OP)                                                                     \
    OP(read_targets) OP(sum_derivatives) OP(tally_classes)                                \
    OP(find_strongest_pulls) OP(count_faint_pulls) OP(read_reals) OP(score_margins)       \
    OP(compute_gradients) OP(compute_class_gradients) OP(examine_pairs) OP(read_pairs)    \
    OP(tally_grades) OP(find_threshold) OP(sample_by_size) OP(round_gradients)            \
    OP(narrow_labels) OP(advance_margins) OP(derive_pairs)                                \
    OP(fingerprint_rows) OP(unbin_rows)                                                   \
    OP(value_leaves) OP(tally_digits) OP(pick_digits) OP(order_leaves)
// clang-format on
DECLARE_OPS(boost, BOOST_OPS)

RISQ_END

#endif
