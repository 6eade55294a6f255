/* The rows in the order of one key, and the part of them that a window reads. bounds.h has the
 * terms. Everything is in the scope, on the current device. */
#ifndef FEATURES_PARTITION_H
#define FEATURES_PARTITION_H

#include "expr/binding.h"
#include "features/bounds.h"
#include "features/timeline.h"

typedef struct partition {
    int64_t places;
    int64_t positions;
    duration tick;
    placing layout;
    const int64_t *row_numbers; /* those of the timeline that is read */
} partition;

typedef struct window_source {
    const partition *sorted;
    int64_t count;
    const int32_t *rows;      /* the input row of each */
    const int32_t *positions; /* these two are NULL with no `where` */
    const int32_t *kept_before;
} window_source;

/* A table as one side of a window sees it. */
typedef struct keyed_table {
    const timeline *line;
    const int32_t *by_time; /* its rows in order of time; NULL if they are */
    sort_key *keys;
    int64_t key_count;
} keyed_table;

/* Fills in its keys from a list of DO_KEYS, which may be NO_OPERAND. */
risq_status evaluate_keys(risq_context *context, binding *bound, int32_t list, keyed_table *table);

/* From a grouping's `starts`, which it uses up. `run_count` may be NULL. */
risq_status find_runs(risq_context *context, int32_t *starts, int64_t count, key_runs *runs,
                      int64_t *run_count);

risq_status partition_create(risq_context *context, const keyed_table *table, partition *sorted);

/* For of= and from=. The two are the same table if they have the same timeline. */
risq_status partition_merge(risq_context *context, const keyed_table *read,
                            const keyed_table *asking, partition *sorted);

/* `condition` may be NULL. */
risq_status source_create(risq_context *context, const partition *sorted,
                          const risq_column *condition, window_source *source);

/* For times whose ticks are `tick` long. */
reach reach_of(const window_extent *extent, duration tick);

/* The window of each place. */
risq_status find_spans(risq_context *context, const window_source *source,
                       const window_extent *extent, span *spans);

#endif
