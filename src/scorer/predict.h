/* From a caller's events to what a fitted scorer's model reads. */
#ifndef SCORER_PREDICT_H
#define SCORER_PREDICT_H

#include "scorer/piecewise.h"

typedef struct scoring_input {
    const risq_frame *events;
    const risq_frame *history; /* may be NULL */
    const risq_source *sources;
    int64_t source_count;
    bool as_fitted; /* null outcomes stay null, and windows may start with no history */
} scoring_input;

/* Starts a public call: checks the input, chooses the device, and runs `step` there. Its result is
 * there too, unless the input is on the host and too large to go whole. Then the step runs on
 * pieces, and the result and the current device are the host. */
risq_status score_input(risq_context *context, const risq_scorer *scorer,
                        const scoring_input *input, const scoring_step *step,
                        const risq_frame **result);

/* The columns of `events` that the model reads as they are. */
risq_status pick_kept(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                      const risq_frame **kept);

/* The inputs of a fitted scorer's features, through `history`, which may be NULL, and `events`.
 * Both are on the current device. Categories become text, and outcomes take their defaults unless
 * it is `as_fitted`. */
risq_status make_log(risq_context *context, const risq_scorer *scorer, const risq_frame *history,
                     const risq_frame *events, bool as_fitted, const risq_frame **log);

#endif
