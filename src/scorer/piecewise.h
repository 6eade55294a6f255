/* Scoring events on the host a piece at a time. */
#ifndef SCORER_PIECEWISE_H
#define SCORER_PIECEWISE_H

#include "scorer/model_sweep.h"

enum { SCORE_BYTES = 24 }; /* a row's margin, score and calibration */

/* What is made of the model's features, row by row. */
typedef struct scoring_step {
    /* Both frames are on the current device. */
    risq_status (*run)(risq_context *context, const struct scoring_step *step,
                       const risq_frame *features, const risq_frame **result);
    const risq_model *model;
    int64_t reasons;
    int64_t row_bytes; /* that it is expected to allocate */
} scoring_step;

/* The step that gives one column, "score". */
scoring_step predicting(const risq_model *model);

typedef struct scored_rows {
    const risq_features *features; /* may be NULL */
    const risq_frame *log;         /* their inputs: the history, and then the events */
    const risq_source *sources;    /* one for each of the scorer's */
    int64_t earlier;               /* rows of history */
    const risq_frame *kept;        /* the model's other features, for the events */
} scored_rows;

/* Tells a failure of the features that its rows count from the history's first. */
risq_status locate_in_log(risq_context *context, risq_status status, const scored_rows *rows);

/* Whether tables on the host are too large to go to the current device whole. */
risq_status needs_pieces(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                         int64_t earlier, const risq_source *sources, const scoring_step *step,
                         bool *is_needed);

/* Runs the step on the current device, for a sweep with at least one event. The result is on the
 * host. `beside`, which may be NULL, visits each piece too. */
risq_status score_sweep(risq_context *context, const model_sweep *pieces, const scoring_step *step,
                        sweep_visitor *beside, void *state, const risq_frame **result);

/* The same with a sweep of its own, over rows on the host. */
risq_status score_in_pieces(risq_context *context, const risq_scorer *scorer,
                            const scored_rows *rows, const scoring_step *step,
                            const risq_frame **result);

#endif
