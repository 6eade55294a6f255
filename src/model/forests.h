/* What the two kinds of forest share. */
#ifndef MODEL_FORESTS_H
#define MODEL_FORESTS_H

#include "ensemble/ensemble.h"
#include "model/model.h"
#include "risq/forest.h"

/* As the kind's `fit`, going on from the trees of `earlier`, a model of that kind, or NULL. */
risq_status extend_random_forest(risq_context *context, const risq_forest_options *options,
                                 const training_set *set, const risq_model *earlier,
                                 const void **fitted);
risq_status extend_isolation_forest(risq_context *context, const risq_isolation_options *options,
                                    const training_set *set, const risq_model *earlier,
                                    const void **fitted);

/* The trees of `earlier`, or NULL for NULL. Refuses to end with fewer than it has. */
risq_status earlier_trees(risq_context *context, const risq_model *earlier, int64_t n_estimators,
                          const ensemble **trees);

/* As the kind's `get`. Refuses trees of another shape. */
risq_status get_forest(risq_context *context, const archive *fields, ensemble_shape shape,
                       int64_t width, const void **fitted);

#endif
