/* Bringing the index up to date with a late fact: an event out of order, or a report. */
#ifndef FEATURES_LIVE_REPAIR_H
#define FEATURES_LIVE_REPAIR_H

#include "features/live/index.h"

/* The row that the ledgers have last read has just been inserted. */
risq_status repair_after_insert(risq_context *context, live_index *index, stamp at);

/* These rows have changed in the log. Any that is -1, or not taken yet, is passed over. */
risq_status repair_after_reports(risq_context *context, live_index *index, const int64_t *rows,
                                 int64_t count);

#endif
