/* Whether a history is the right one for the events that are scored after it. */
#ifndef SCORER_HISTORY_H
#define SCORER_HISTORY_H

#include "features/features.h"

/* Warns of a history that is absent, stale, overlapping or on another clock. Both tables are on the
 * current device and have rows, except that `history` may be NULL. */
risq_status review_history(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_frame *history);

#endif
