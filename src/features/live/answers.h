/* A row's windows, from its key's track. Spans leave out the row itself, which is added to a copy
 * of each total. So the row may be in the track or not, and asking changes no later answer. */
#ifndef FEATURES_LIVE_ANSWERS_H
#define FEATURES_LIVE_ANSWERS_H

#include "features/live/track.h"

/* Slides every view to the row at `at`. `own` is its arguments, or NULL if it is not one of this
 * track's rows. */
void slide_views(const live_ledger *ledger, track *rows, stamp at, const int64_t *own);

/* After that, writes each window's word to `values`, by node. Text is held only by the track and
 * the row. */
void finish_windows(const live_ledger *ledger, track *rows, int64_t now, const int64_t *own,
                    int64_t *values);

#endif
