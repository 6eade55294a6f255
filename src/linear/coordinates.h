/* What a solver moves: for each output, a coefficient a term and then the margin at the centres. */
#ifndef LINEAR_COORDINATES_H
#define LINEAR_COORDINATES_H

#include "linear/design.h"
#include "linear/loss_math.h"

/* The penalty is the sum of l1 |x| + l2 x^2 / 2, on a loss that is a mean over the rows. */
typedef struct penalty {
    double l1;
    double l2;
    bool is_standardized;
} penalty;

/* All of it is in the scope. The host's arrays have an item for each coordinate of one output. */
typedef struct coordinates {
    const real_matrix *matrix;
    int32_t outputs;
    int32_t stride; /* the terms, and 1 */
    /* The terms' means, or zeros for a model with no intercept. */
    double *centres;
    const double *device_centres;
    double *units; /* what a coefficient is multiplied by before it is penalised */
    double *l1;
    double *l2;
    row_loss loss; /* for its maker to finish */
} coordinates;

risq_status coordinates_create(risq_context *context, const design *rows, int32_t outputs,
                               bool has_intercept, penalty rule, coordinates *made);

/* The mean loss plus the L2 penalty, and its slopes, at a point. All three are on the host. */
risq_status measure_point(risq_context *context, const coordinates *space, double total_weight,
                          const double *point, double *value, double *slopes);

/* The same in two steps, between which the host can work while a card does. */
typedef struct measurement {
    const double *point;
    double *totals; /* on the device */
} measurement;

risq_status start_measuring(risq_context *context, const coordinates *space, const double *point,
                            measurement *started);
risq_status finish_measuring(risq_context *context, const coordinates *space, double total_weight,
                             measurement started, double *value, double *slopes);

#endif
