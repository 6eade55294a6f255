/* The column that orders events. */
#ifndef FEATURES_TIMELINE_H
#define FEATURES_TIMELINE_H

#include "expr/duration.h"
#include "frame/group.h"

typedef struct timeline {
    const risq_column *time;
    key_survey survey;
    duration tick;
} timeline;

/* Refuses a column that is not of times, or that has a null. It is on the current device. */
risq_status timeline_create(risq_context *context, const char *name, const risq_column *time,
                            timeline *line);

/* Its least and greatest times, in nanoseconds since 1970. It must have rows. */
duration timeline_first(const timeline *line);
duration timeline_last(const timeline *line);

#endif
