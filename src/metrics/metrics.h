/* Metrics from inside. Functions work on the current device and move their inputs there.
 * risq/metrics.h says what each computes. */
#ifndef METRICS_METRICS_H
#define METRICS_METRICS_H

#include "column/frame.h"
#include "metrics/targets.h"

/* As risq_metric_find, risq_metric_name and risq_metric_is_loss. */
risq_status find_metric(risq_context *context, const char *name, risq_metric *metric);
const char *metric_name(risq_metric metric);
bool metric_is_loss(risq_metric metric);

/* Whether it judges a classifier's probabilities, and not a regressor's values. */
bool metric_needs_classes(risq_metric metric);

/* Computes several metrics, with at most one sort. A metric of an order is NaN if the labels are
 * all of one class. */
risq_status compute_metrics(risq_context *context, const risq_column *labels,
                            const risq_column *scores, const risq_column *weights,
                            const risq_metric *metrics, int count, double *values);

/* The same for any model's RISQ_OUTPUT_PREDICTION: one column, or one a class. */
risq_status compute_frame_metrics(risq_context *context, const risq_column *labels,
                                  const risq_frame *scores, const risq_column *weights,
                                  const risq_metric *metrics, int count, double *values);

#endif
