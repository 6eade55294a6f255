/* What this folder's drivers share. */
#ifndef METRICS_PARTS_H
#define METRICS_PARTS_H

#include "metrics/curves_ops.h"
#include "metrics/metrics.h"

extern const value_rule ordered_scores, finite_scores, probability_scores;

/* Starts a public call on so many cells, which are on `data`. */
risq_status place_metric(risq_context *context, risq_device data, int64_t cells);

/* Moves the columns to the current device, and checks that labels are 0 or 1 and that the scores
 * keep the rule. */
risq_status prepare_scores(risq_context *context, const risq_column *labels,
                           const risq_column *weights, const value_rule *rule,
                           const risq_column **scores, targets_view *view);

/* Moves a column of any type to the current device, and refuses a missing value. */
risq_status move_present(risq_context *context, const risq_column **column, const char *noun);

/* Weights with no labels, which may be NULL, checked and on the current device. */
risq_status view_weights(risq_context *context, const risq_column *weights, int64_t rows,
                         targets_view *view);

/* Adds each row's weight, times its factor from 0 to 1 if there are factors, to the sum that its
 * place names; -1 names none. `sums` is on the host, and the rest on the current device. */
risq_status weigh_places(risq_context *context, const targets_view *view, const int32_t *places,
                         const column_view *factors, int64_t rows, int64_t count, double *sums);

/* A frame of float64 on `device`, whose columns are to be filled at `columns`. */
risq_status table_create(risq_context *context, risq_device device, const char *const *names,
                         int width, int64_t rows, risq_frame **table, double **columns);

/* Ends a public call. */
risq_status hand_over_on(risq_context *context, const risq_frame *frame, risq_device device,
                         risq_frame **handle);

static inline bool judges_decisions(risq_metric metric)
{
    return metric >= RISQ_ACCURACY;
}

/* Writes the values of those metrics that judge decisions. `scores` is as for judge_scores. */
risq_status judge_decisions(risq_context *context, const targets_view *view, column_view scores,
                            int64_t rows, int32_t outputs, const risq_metric *metrics, int count,
                            double *values);

#endif
