/* The penalised mean log loss of a classifier's rows, with its slopes and curvature. */
#ifndef LINEAR_LOG_LOSS_H
#define LINEAR_LOG_LOSS_H

#include "bins/training_set.h"
#include "linear/coordinates.h"
#include "linear/loss_math.h"

/* All of it is in the scope. It must not move once it is made. */
typedef struct log_loss {
    design rows;
    classed_rows given;
    coordinates space;
    int32_t size; /* the coordinates of all outputs */
    bool has_intercept;
    double *class_weights; /* on the host: each class's total, with class_weight applied */
    double total_weight;
    double *shares; /* on the device, at the point measured last */
} log_loss;

/* Refuses rows that are all of one class. */
risq_status log_loss_create(risq_context *context, const risq_logistic_options *options,
                            const training_set *set, log_loss *made);

/* The value has both penalties, and the slopes only the smooth one. All three are on the host. */
risq_status measure_log_loss(risq_context *context, const log_loss *loss, const double *point,
                             double *value, double *slopes);

/* At the point measured last, as [size][size] on the host. */
risq_status measure_curvature(risq_context *context, const log_loss *loss, row_sample sample,
                              double *curvature);

#endif
