/* Fitting isolation forests. */
#ifndef FOREST_ISOLATION_H
#define FOREST_ISOLATION_H

#include "bins/training_set.h"
#include "ensemble/ensemble.h"
#include "forest/population.h"
#include "risq/forest.h"

static inline ensemble_shape isolation_shape(void)
{
    return (ensemble_shape){LINK_ISOLATION, .outputs = 1, .leaf_size = 1, .is_averaged = true};
}

/* As grow_random_forest, from the set's `members`. The offset is left for the caller to set. */
risq_status grow_isolation_forest(risq_context *context, const risq_isolation_options *options,
                                  const training_set *set, const population *members,
                                  const ensemble *earlier, int32_t side_by_side, ensemble **fitted);

/* To the quantile at `share` of minus the members' anomaly scores, interpolated between neighbours,
 * or for a share of 0 to -0.5. */
risq_status set_isolation_offset(risq_context *context, const risq_frame *features,
                                 const population *members, double share, ensemble *model);

#endif
