/* Scoring each feature by itself. */
#ifndef SELECTION_SCORES_H
#define SELECTION_SCORES_H

#include "bins/training_set.h"
#include "risq/selection.h"

/* A rough cost on one core. */
double scoring_seconds(risq_feature_score score, const risq_frame *features);

/* As risq_feature_scores on the current device, for full-sized examples. `p_values` is not NULL. */
risq_status score_features(risq_context *context, risq_feature_score score,
                           const risq_examples *examples, double *scores, double *p_values);

#endif
