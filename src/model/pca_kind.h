/* What the kinds "pca" and "truncated_svd" lend to their own public calls. */
#ifndef MODEL_PCA_KIND_H
#define MODEL_PCA_KIND_H

#include "embed/projection.h"
#include "model/matrix_fit.h"

/* As either kind's `fit`. It leaves the features in `table`, checked. */
risq_status fit_components(risq_context *context, const model_kind *kind, const void *options,
                           const training_set *set, operand *table, const void **fitted);

projection projection_of(const matrix_fit *fit);

#endif
