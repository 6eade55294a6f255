/* Weighted rows, for drivers. Arrays are on the current device, and have this worker's rows.
 * Spans and totals are of all workers' rows. */
#ifndef CLUSTER_WEIGHTS_H
#define CLUSTER_WEIGHTS_H

#include "cluster/ops.h"
#include "column/matrix.h"

/* `column` has been checked, and is on the current device or NULL. */
risq_status weigh_rows(risq_context *context, const risq_column *column, int64_t rows,
                       weighted_rows *weights);

typedef struct magnitudes {
    double least; /* but for 0, unless all are */
    double largest;
} magnitudes;

/* Of the cells, each times its row's relative weight. */
risq_status span_weighted(risq_context *context, const weighted_rows *weights, real_matrix values,
                          magnitudes *span);

/* Of a value a row, or of 1 for NULL, by relative weights. It does not depend on the order of the
 * rows. */
risq_status weighted_total(risq_context *context, const weighted_rows *weights,
                           const double *values, double *total);

/* Fills in `keys` and `rows`, sorted, in the scope. */
risq_status sort_keyed_rows(risq_context *context, key_rows_args *order);

/* The first rows in such an order of all workers' rows. */
typedef struct leading_rows {
    const int32_t *rows; /* in the scope; -1 for another worker's */
    int64_t keyed;       /* how many come before the first LAST_KEY */
} leading_rows;

/* `count` is no more than the rows of all. */
risq_status find_leading_rows(risq_context *context, key_rows_args order, int64_t count,
                              leading_rows *found);

#endif
