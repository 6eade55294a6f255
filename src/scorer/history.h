/* Whether a history is the right one for the events that are scored after it. */
#ifndef SCORER_HISTORY_H
#define SCORER_HISTORY_H

#include "features/features.h"

/* Whether any window reads the events. Those over a source have no use for a history. */
bool sees_history(const risq_features *features);

/* Warns of a history that is absent, stale, overlapping or on another clock, and of a source that
 * starts too late. All tables are on the current device. The events have rows, and so has `history`
 * unless it is NULL. There is a source for each of the features'. */
risq_status review_history(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_frame *history,
                           const risq_source *sources);

/* Warns of a key that is integers in one table and text such as 007 in the other. They are the
 * caller's tables, on any device. */
void review_history_keys(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_frame *history);

#endif
