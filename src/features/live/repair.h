/* Bringing the index up to date with a late fact: an event out of order, or a report. */
#ifndef FEATURES_LIVE_REPAIR_H
#define FEATURES_LIVE_REPAIR_H

#include "features/live/index.h"

/* The row that the sources have last read has just been inserted. */
risq_status repair_after_insert(risq_context *context, live_index *index, moment at);

/* A row that the index has taken has changed in the log. */
risq_status repair_after_report(risq_context *context, live_index *index, int64_t row);

#endif
