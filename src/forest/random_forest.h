/* Fitting random forests. */
#ifndef FOREST_RANDOM_FOREST_H
#define FOREST_RANDOM_FOREST_H

#include "bins/training_set.h"
#include "ensemble/ensemble.h"
#include "risq/forest.h"

/* `classes` is 0 for a regressor. */
ensemble_shape random_forest_shape(int32_t classes);

/* A sealed ensemble in the scope, with the trees of `earlier`, which may be NULL, and enough more.
 * `side_by_side` trees grow at a time, or for 0 as many as suit the device; the result is the same.
 */
risq_status grow_random_forest(risq_context *context, const risq_forest_options *options,
                               const training_set *set, const ensemble *earlier,
                               int32_t side_by_side, ensemble **fitted);

#endif
