/* Saving what each key keeps of rows that the log has let go: the last few, for a number of rows,
 * and the totals of over=all. */
#ifndef FEATURES_LIVE_SETTLED_H
#define FEATURES_LIVE_SETTLED_H

#include "core/archive.h"
#include "features/live/index.h"
#include "features/live/saved_words.h"

risq_status put_settled(risq_context *context, live_index *index, archive *stored);

/* Into an index that has its horizons, and no rows. */
risq_status get_settled(risq_context *context, const archive *stored, const saved_texts *texts,
                        live_index *index);

#endif
