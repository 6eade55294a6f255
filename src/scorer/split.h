/* Dividing the labelled events into a training set and a test set. */
#ifndef SCORER_SPLIT_H
#define SCORER_SPLIT_H

#include "metrics/ops.h"
#include "primitives/primitives.h"
#include "scorer/recipe.h"

typedef struct row_set {
    selection chosen;
    /* These two are of all workers. */
    int64_t total;
    int64_t positives; /* 0 for a regressor */
} row_set;

typedef struct row_split {
    row_set train;
    row_set test;
} row_split;

/* Everything is on the current device. Rows with a null label or a weight of 0 join neither set. */
risq_status split_rows(risq_context *context, const recipe *plan, const risq_frame *events,
                       const targets_view *targets, row_split *sets);

/* Refuses a split that cannot be fitted: one with an empty set, or with one class to train on. */
risq_status check_split(risq_context *context, const recipe *plan, const row_split *sets);

/* Divides the training rows again: the model learns from `parts->train`, and is calibrated on
 * `parts->test`. Refuses a part that lacks a class. */
risq_status split_for_calibration(risq_context *context, const recipe *plan,
                                  const risq_frame *events, const risq_column *labels,
                                  selection train, row_split *parts);

#endif
