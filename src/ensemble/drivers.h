/* One call of ensemble_evaluate, as its drivers see it. */
#ifndef ENSEMBLE_DRIVERS_H
#define ENSEMBLE_DRIVERS_H

#include "ensemble/ops.h"
#include "ensemble/seal.h"

typedef struct evaluation {
    const ensemble *model;
    risq_output wanted;
    int64_t first_tree;
    int64_t end_tree;
    int64_t width; /* of the frame */
    /* For progress, since the frame may be one block of the caller's. */
    int64_t rows_before;
    int64_t all_rows;
    /* The rest points to the current device. */
    walked_rows rows;
    margin_rule rule;
    void *result;
} evaluation;

/* Rough times on one core, to take a row down one level and to explain it along one edge. */
#define STEP_SECONDS 1e-9
#define EDGE_SECONDS 8e-9

/* The work that one op is given, as time on one core, so that a call can be cancelled between two.
 * A card's multiprocessor is at least as quick as a core. */
static inline double seconds_per_op(const risq_context *context)
{
    return 0.1 * MAX(context->on.multiprocessors, context->on.threads);
}

risq_status predict_rows(risq_context *context, const evaluation *call);
risq_status explain_rows(risq_context *context, const evaluation *call);

#endif
