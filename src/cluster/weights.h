/* Weighted rows, for drivers. Arrays are on the current device. */
#ifndef CLUSTER_WEIGHTS_H
#define CLUSTER_WEIGHTS_H

#include "cluster/ops.h"
#include "column/matrix.h"

/* `column` has been checked, or is NULL. */
risq_status weigh_rows(risq_context *context, const risq_column *column, int64_t rows,
                       row_weights *weights);

/* The largest magnitude of a cell times its row's relative weight. */
risq_status largest_weighted(risq_context *context, const row_weights *weights, real_matrix values,
                             double *largest);

/* Of a value a row, or of 1 for NULL, by relative weights. It does not depend on the order of the
 * rows. */
risq_status weighted_total(risq_context *context, const row_weights *weights, const double *values,
                           double *total);

/* Fills in `keys` and `rows`, sorted, in the scope. */
risq_status sort_keyed_rows(risq_context *context, key_rows_args *order);

#endif
