/* How good predictions are. */
#ifndef RISQ_METRICS_H
#define RISQ_METRICS_H

#include "risq/frame.h"

RISQ_BEGIN

typedef enum risq_metric {
    /* These three judge an order. They need labels of both 0 and 1. Tied scores are one step. */
    RISQ_AUC,               /* the area under the ROC curve */
    RISQ_AVERAGE_PRECISION, /* the sum of each step in recall times its precision */
    RISQ_KS,                /* the widest gap between the two classes' score distributions */
    /* Needs labels of 0 or 1 and probabilities, which it holds 2^-52 away from both ends. */
    RISQ_LOG_LOSS,
    RISQ_RMSE,
    RISQ_MAE,
    /* Judges an order: the area under the precision-recall curve, interpolated as by Davis and
     * Goadrich (ICML 2006). */
    RISQ_PR_AUC,
    RISQ_ERROR_RATE,       /* for labels of 0 or 1, where a score above 0.5 stands for 1 */
    RISQ_RMSLE,            /* the RMSE of log(1 + x), for labels and scores above -1 */
    RISQ_MAPE,             /* the mean of |error / label|, for labels that are not 0 */
    RISQ_POISSON_LOG_LOSS, /* the negative log-likelihood; labels and scores of 0 or more */
    RISQ_GAMMA_LOG_LOSS,   /* the same for a gamma distribution of shape 1 */
    RISQ_GAMMA_DEVIANCE    /* as XGBoost's, which adds 10^-6 to labels and scores */
} risq_metric;

/* The columns may be on any device. `weights` is NULL for all 1. The value does not depend on the
 * device, the thread count or the order of the rows.
 *
 * Method: weights and terms are rounded once to fixed point and summed as integers.
 * Cost: O(rows), with one radix sort for the metrics of an order. */
RISQ_API risq_status risq_metric_compute(risq_context *context, risq_metric metric,
                                         const risq_column *labels, const risq_column *scores,
                                         const risq_column *weights, double *value);

RISQ_END

#endif
