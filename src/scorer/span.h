/* The stretch of time that events cover. */
#ifndef SCORER_SPAN_H
#define SCORER_SPAN_H

#include "column/frame.h"
#include "expr/duration.h"

typedef struct time_span {
    column_view times;
    uint64_t earliest; /* as a time_key */
    uint64_t ticks;    /* from there to the latest */
    duration tick;
} time_span;

/* Refuses a column that is not of times, or that has a null. The events are on the current device,
 * and there is at least one. */
risq_status measure_span(risq_context *context, const risq_frame *events, const char *time,
                         time_span *span);

#endif
