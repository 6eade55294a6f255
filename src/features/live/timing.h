/* Which times an event may have. All are in nanoseconds since 1970. */
#ifndef FEATURES_LIVE_TIMING_H
#define FEATURES_LIVE_TIMING_H

#include "expr/duration.h"
#include "features/live/arrivals.h"

#define NO_TIME INT64_MIN

typedef struct timing {
    duration lateness;
    duration max_ahead;
    duration max_gap;
    int64_t latest; /* of any event so far */
    int64_t floor;  /* events before it are too late; it never goes back */
} timing;

/* Changes the limits and not the times. NULL text is no limit, but no lateness. */
risq_status timing_configure(risq_context *context, timing *times, const char *lateness,
                             const char *max_ahead, const char *max_gap);

/* Refuses events that are too late or too far ahead. Only those that `will_join` move the latest
 * time on for the next. */
risq_status timing_admit(risq_context *context, const timing *times, const arrivals *batch,
                         bool will_join);

/* The same for the rows of a source. They move no time on, so no gap matters. Only a window that
 * folds rows for good cannot take one of any age. */
risq_status timing_admit_source(risq_context *context, const timing *times, const arrivals *batch);

/* As it will be after an event at `time`. */
timing timing_after(timing times, int64_t time);

/* For a history, which is taken whatever its times. */
void warn_if_ahead(risq_context *context, const timing *times);

#endif
