/* Judging one set of scores after another by the same labels, without waiting for the device. */
#ifndef METRICS_JUDGE_H
#define METRICS_JUDGE_H

#include "metrics/targets.h"

typedef struct metric_judge {
    targets_view targets;
    int64_t rows;
    int32_t outputs;              /* scores a row */
    const metric_choice *metrics; /* borrowed */
    int metric_count;
    bool sorts;         /* for a metric of an order. A sort allocates, and so cannot be recorded. */
    metric_term *terms; /* NULL if all are of an order */
    metric_sums *sums;
} metric_judge;

/* Moves the targets to the current device, and refuses labels that a metric cannot use. Its memory
 * is in the scope. The metrics must suit the number of outputs. */
risq_status judge_create(risq_context *context, targets given, int64_t rows, int32_t outputs,
                         const metric_choice *metrics, int metric_count, metric_judge *created);

/* Leaves a value for each metric in `values`, on the device, with at most one sort an output,
 * which for over a million rows may wait for the device. For a
 * metric that reads several outputs, `scores` is the first column of a row-major float64 matrix. A
 * metric of an order is NaN if a class has no rows. */
risq_status judge_scores(risq_context *context, const metric_judge *j, column_view scores,
                         double *values);

/* Sorts the rows by their scores, and sums the weights of one label and of the rest. In the scope.
 */
risq_status rank_scores(risq_context *context, const targets_view *view, column_view scores,
                        int64_t rows, int32_t positive_label, ranking *ranked);

#endif
