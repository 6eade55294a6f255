/* The column that orders events. */
#ifndef FEATURES_TIMELINE_H
#define FEATURES_TIMELINE_H

#include "expr/duration.h"
#include "frame/group.h"

typedef struct timeline {
    const risq_column *time;
    key_survey survey;
    duration tick;
    const int64_t *row_numbers; /* on the host: what messages call each row. Usually NULL. */
} timeline;

/* Refuses a column that is not of times, or that has a null. It is on the current device. */
risq_status timeline_create(risq_context *context, const char *name, const risq_column *time,
                            timeline *line);

/* The same for a run of a table, which has `first_row` rows before it. */
risq_status timeline_create_at(risq_context *context, const char *name, const risq_column *time,
                               int64_t first_row, timeline *line);

/* Its least and greatest times, in nanoseconds since 1970. It must have rows. */
duration timeline_first(const timeline *line);
duration timeline_last(const timeline *line);

#endif
