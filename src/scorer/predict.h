/* From a caller's events to what a fitted scorer's model reads. */
#ifndef SCORER_PREDICT_H
#define SCORER_PREDICT_H

#include "scorer/scorer.h"

typedef struct scoring_input {
    const risq_frame *events;
    const risq_frame *history; /* may be NULL */
    const risq_source *sources;
    int64_t source_count;
    bool explains;  /* contributions will be computed, which "auto" must weigh */
    bool as_fitted; /* null outcomes stay null, and windows may start with no history */
} scoring_input;

/* Starts a public call: checks the input, chooses the device, and leaves the features there. */
risq_status begin_scoring(risq_context *context, const risq_scorer *scorer,
                          const scoring_input *input, const risq_frame **features);

#endif
