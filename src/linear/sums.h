/* Sums over the rows of a matrix of terms on the current device. Each is added in a fixed order.
 * They are of this worker's rows, which may be none, unless they say otherwise. */
#ifndef LINEAR_SUMS_H
#define LINEAR_SUMS_H

#include "core/sharing.h"
#include "linear/ops.h"

/* Each has an item a term, on the host and in the scope. */
typedef struct term_survey {
    double *means; /* of the values that are finite, as are the variances */
    double *variances;
    double *missing; /* the weight of the others */
    double *bounds;  /* which no finite value's size exceeds, if no weight is under 1 */
} term_survey;

/* `weight` is the sum of `weights`. */
risq_status survey_matrix(risq_context *context, const real_matrix *matrix, const double *weights,
                          double weight, term_survey *survey);

/* From the means and variances of this worker's rows to those of all workers'. Each term has
 * `weight` less its item of `missing`, which may be NULL. All is on the host. */
risq_status pool_moments(risq_context *context, int64_t width, double weight, const double *missing,
                         double *means, double *variances);

/* Queues measure_loss, whose parts it chooses. `totals` are loss_sums of them, on the device. */
risq_status start_loss(risq_context *context, measure_loss_args pass, double **totals);

/* Zeros for [row][count] on the device, padded for sum_columns. */
risq_status allocate_columns(risq_context *context, int64_t rows, int32_t count, double **values);

/* Into `totals` on the host. */
risq_status sum_columns(risq_context *context, const double *values, int64_t rows, int32_t count,
                        double *totals);

/* The arrays are on the device. */
typedef struct product_terms {
    const real_matrix *matrix;
    const double *centres;
    const double *weights;
    bool has_ones; /* as a last term */
} product_terms;

/* A square within a matrix on the device. */
typedef struct square_place {
    double *corner;
    int64_t pitch;
    double factor;
} square_place;

/* Adds to each place a multiple of the weighted sums of products of each two centred terms.
 * O(rows * terms^2 / sample.step). */
risq_status add_products(risq_context *context, const product_terms *terms, row_sample sample,
                         const square_place *places, int count);

/* Their means over all workers' rows, at the start of a [size][size] of zeros on the host. */
risq_status mean_products(risq_context *context, const product_terms *terms, double total_weight,
                          int64_t size, double *products);

#endif
