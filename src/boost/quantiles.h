/* Absolute and quantile losses have no curvature, so their trees are grown on the residuals' signs,
 * and each leaf then gets a quantile of its residuals. See quantile_math.h for the method. */
#ifndef BOOST_QUANTILES_H
#define BOOST_QUANTILES_H

#include "boost/quantile_math.h"
#include "boost/targets.h"
#include "trees/grow.h"

#define MEDIAN 0.5

static inline bool fits_quantiles(const objective *goal)
{
    return goal->loss.kind == LOSS_ABSOLUTE || goal->loss.kind == LOSS_QUANTILE;
}

static inline double alpha_of(const objective *goal, int32_t output)
{
    return goal->loss.kind == LOSS_QUANTILE ? goal->alphas.values[output] : MEDIAN;
}

/* To float32's precision. Waits for the device. */
risq_status label_quantile(risq_context *context, const boost_targets *given, double alpha,
                           double *quantile);

typedef struct leaf_refit {
    const grower *grown;
    quantile_search search;
    subtree_values *subtrees; /* NULL without monotone constraints */
} leaf_refit;

/* Its memory is in the scope. */
risq_status leaf_refit_create(risq_context *context, const grower *g, leaf_refit *created);

/* Replaces the `values` of the leaves just grown. `covers` are theirs, and `rate` is on the device.
 * It may be recorded. */
risq_status refit_leaves(risq_context *context, const leaf_refit *refit, const objective *goal,
                         residual_rows source, const double *rate, const double *covers,
                         float *values);

#endif
