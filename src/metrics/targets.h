/* Checking labels and weights, for whatever learns from them or is judged by them. */
#ifndef METRICS_TARGETS_H
#define METRICS_TARGETS_H

#include "column/column.h"
#include "metrics/ops.h"

typedef struct targets {
    const risq_column *labels;
    const risq_column *weights; /* NULL: all 1 */
    bool binary;                /* labels must be 0 or 1, and not only finite */
    bool skips_unlabelled;      /* a null label is no fault, and its row's weight is not read */
} targets;

/* For columns on the current device, of which `weights` may be NULL. It has no weight_scale. */
static inline targets_view view_of_targets(const risq_column *labels, const risq_column *weights)
{
    return (targets_view){.labels = labels->view,
                          .weights = weights ? weights->view : (column_view){0}};
}

/* Refuses a column that does not hold `rows` numbers. `noun` is plural: "labels". */
risq_status require_numbers(risq_context *context, const risq_column *column, const char *noun,
                            int64_t rows);

/* Moves the columns to the current device and checks them, naming the first row at fault. Weights
 * must be finite and not negative, and one must be positive, with some worker. Rows of weight 0 may
 * hold any label. */
risq_status prepare_targets(risq_context *context, targets *given, int64_t rows,
                            targets_view *view);

/* The same for weights alone, which may be NULL. */
risq_status prepare_weights(risq_context *context, const risq_column **weights, int64_t rows);

/* Refuses a column on the current device that does not hold `rows` finite numbers. */
risq_status require_finite(risq_context *context, const risq_column *column, const char *noun,
                           int64_t rows);

/* Fails with the row and the value that a lane of note_faulty_row points to: `rule` is like "labels
 * must be 0 or 1". Succeeds if the lane is 0. */
risq_status report_fault(risq_context *context, const risq_column *column, uint64_t lane,
                         const char *rule);

typedef struct value_rule {
    value_set allowed;
    const char *text; /* as for report_fault */
} value_rule;

extern const value_rule binary_labels, share_labels, count_labels, positive_labels;

/* Refuses the first row of positive weight whose value in `column`, which is on the current device,
 * breaks the rule. `largest`, unless it is NULL, gets the largest magnitude in such rows. */
risq_status check_values(risq_context *context, const targets_view *view, const risq_column *column,
                         const value_rule *rule, double *largest);

/* The same for labels that number so many classes from 0. */
risq_status check_classes(risq_context *context, const targets_view *view,
                          const risq_column *labels, int32_t classes, double *largest);

/* A weight for each class, from a list such as "1,20", on the host and in the scope. `words` are
 * the other texts that the option may be, for the message. */
risq_status parse_class_weights(risq_context *context, const char *text, int32_t classes,
                                const char *words, double **weights);

#endif
