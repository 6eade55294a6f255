/* The rows in the order of one key, and the part of them that a window reads. bounds.h has the
 * terms. Everything is in the scope, on the current device. */
#ifndef FEATURES_PARTITION_H
#define FEATURES_PARTITION_H

#include "expr/graph.h"
#include "features/bounds.h"
#include "features/timeline.h"

typedef struct partition {
    int64_t count;
    duration tick;
    int32_t *order;  /* the row at each place */
    int32_t *places; /* the place of each row */
    int64_t *times;
    const int32_t *groups_before;
    const int32_t *group_starts;
    const uint8_t *missing_key; /* NULL if no row lacks its key */
} partition;

typedef struct window_source {
    const partition *sorted;
    int64_t count;
    const int32_t *rows;   /* the input row at each position */
    const int32_t *places; /* these two are NULL with no `where` */
    const int32_t *kept_before;
} window_source;

/* `by_time` is the rows in order of time. */
risq_status partition_create(risq_context *context, const timeline *line, const int32_t *by_time,
                             const risq_column *const *keys, int64_t key_count, partition *sorted);

/* `condition` may be NULL. */
risq_status source_create(risq_context *context, const partition *sorted,
                          const risq_column *condition, window_source *source);

/* For times whose ticks are `tick` long. */
reach reach_of(const window_extent *extent, duration tick);

/* The window of each place. */
risq_status find_spans(risq_context *context, const window_source *source,
                       const window_extent *extent, span *spans);

#endif
