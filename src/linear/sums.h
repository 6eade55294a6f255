/* Sums over the rows of a matrix of terms on the current device. Each is added in a fixed order. */
#ifndef LINEAR_SUMS_H
#define LINEAR_SUMS_H

#include "core/buffer.h"
#include "linear/ops.h"

/* survey_terms over all the rows, into `found`, [SURVEY_SUMS][term] on the host. */
risq_status sum_survey(risq_context *context, const term_matrix *matrix, const double *weights,
                       double *found);

/* weigh_terms over all the rows, into `totals`, [output][term + 1] on the device. */
risq_status sum_weighted_terms(risq_context *context, const term_matrix *matrix,
                               const double *centres, const double *factors, int32_t outputs,
                               double *totals);

/* The column sums of `values`, [row][count] on the device, into `totals` on the host. */
risq_status sum_columns(risq_context *context, const double *values, int64_t rows, int32_t count,
                        double *totals);

/* The weighted sums of products of the centred terms and a last column of ones, as a symmetric
 * [term + 1][term + 1] in `products` on the host. `centres` and `weights` are on the device.
 * O(rows * terms^2 / sample.step). */
risq_status sum_products(risq_context *context, const term_matrix *matrix, const double *centres,
                         const double *weights, row_sample sample, double *products);

#endif
