/* What a solver moves: for each output, a coefficient a term and then the margin at the centres. */
#ifndef LINEAR_COORDINATES_H
#define LINEAR_COORDINATES_H

#include "linear/design.h"

/* The penalty is the sum of l1 |x| + l2 x^2 / 2, on a loss that is a mean over the rows. */
typedef struct penalty {
    double l1;
    double l2;
    bool is_standardized;
} penalty;

/* All of it is in the scope. The host's arrays have an item for each coordinate of one output. */
typedef struct coordinates {
    const term_matrix *matrix;
    int32_t outputs;
    int32_t stride; /* the terms, and 1 */
    /* The terms' means, or zeros for a model with no intercept. */
    double *centres;
    const double *device_centres;
    double *units; /* what a coefficient is multiplied by before it is penalised */
    double *l1;
    double *l2;
    double *margins; /* [row][output], on the device */
} coordinates;

risq_status coordinates_create(risq_context *context, const design *rows, int32_t outputs,
                               bool has_intercept, penalty rule, coordinates *made);

/* Fills the margins for a point on the host. */
risq_status compute_margins(risq_context *context, const coordinates *space, const double *point);

/* Once the margins have become the slopes of the rows' weighted losses: the slopes, on the host, of
 * their mean plus the L2 penalty. */
risq_status gather_slopes(risq_context *context, const coordinates *space, const double *point,
                          double total_weight, double *slopes);

#endif
