/* Every metric but KS is a weighted mean of one term a row, and KS is the largest of its terms.
 * Weights and terms are rounded to integers of 62 bits, scaled by the largest of each, so their
 * sums are exact in any order. */
#ifndef METRICS_OPS_H
#define METRICS_OPS_H

#include "metrics/condense_math.h"
#include "metrics/sum_math.h"

RISQ_BEGIN

// clang-format off
#define METRICS_OPS(OP)                                                        \
    OP(examine_targets) OP(examine_values) OP(loss_terms) OP(descending_keys)  \
    OP(flag_positive_keys) OP(condense_ranking)                                \
    OP(class_weights) OP(order_terms) OP(sum_weights) OP(sum_terms) OP(finish_metric)
// clang-format on
DECLARE_OPS(metrics, METRICS_OPS)

RISQ_END

#endif
