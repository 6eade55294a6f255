/* Metrics from inside. */
#ifndef METRICS_METRICS_H
#define METRICS_METRICS_H

#include "metrics/targets.h"

/* Computes several metrics on the current device, with at most one sort. A metric of an order is
 * NaN if the labels are all of one class. */
risq_status compute_metrics(risq_context *context, const risq_column *labels,
                            const risq_column *scores, const risq_column *weights,
                            const risq_metric *metrics, int count, double *values);

#endif
