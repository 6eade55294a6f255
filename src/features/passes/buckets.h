/* Hashing a pass's keys, on the host. Keys that a window would match have one hash, whatever their
 * tables, types and dictionaries, and in every process. */
#ifndef FEATURES_PASSES_BUCKETS_H
#define FEATURES_PASSES_BUCKETS_H

#include "features/passes/deal.h"
#include "features/passes/plan.h"

enum { BUCKET_BITS = 14, BUCKET_COUNT = 1 << BUCKET_BITS };

/* They are different bits of the hash, so that one worker's group still fills every bucket. */
typedef enum bucket_use { BUCKETS_FOR_PIECES, BUCKETS_FOR_WORKERS } bucket_use;

/* A table's rows by each of its routes, of which the asking one is first. */
typedef struct bucketed_table {
    int64_t rows;
    int32_t route_count;
    uint16_t **buckets;
} bucketed_table;

/* In the scope. `rows` is one of the pass's tables, or a run of it that begins at `first_row`. */
risq_status find_buckets(risq_context *context, const pass *step, int32_t table,
                         const risq_frame *rows, int64_t first_row, bucket_use use,
                         bucketed_table *found);

/* By bucket, in the scope. A row counts once for each route. */
risq_status tally_buckets(risq_context *context, const bucketed_table *table, int64_t **tallies);

/* Lists each group's rows, as deal_rows does. `groups` is by bucket. */
risq_status deal_buckets(risq_context *context, const bucketed_table *table, const int32_t *groups,
                         int32_t group_count, void *owner, row_list *lists);

#endif
