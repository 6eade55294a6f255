/* What boosting fits: the labels and weights of the rows that have weight. */
#ifndef BOOST_TARGETS_H
#define BOOST_TARGETS_H

#include "bins/bins.h"
#include "bins/training_set.h"
#include "boost/target_math.h"

/* Narrows `source` to the rows of positive weight, reads their targets into the scope, and finds
 * the constant margin that fits them best. */
risq_status read_boost_targets(risq_context *context, const risq_boost_options *options,
                               const training_set *examples, feature_rows *source,
                               row_targets *wanted, double *intercept);

/* How many parts the coarse gradients need: see gradient.h. */
risq_status choose_parts(risq_context *context, const row_pulls *pulls, int64_t rows,
                         int32_t *parts);

#endif
