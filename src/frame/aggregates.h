/* One aggregate for every group. Columns are on the current device, and results in the scope. */
#ifndef FRAME_AGGREGATES_H
#define FRAME_AGGREGATES_H

#include "column/column.h"
#include "frame/summary_ops.h"

/* Some rows in places, sorted by group and then in the input's order. */
typedef struct members {
    int64_t count;
    int64_t group_count;
    group_map groups;
} members;

typedef struct grouped_rows {
    members all;
    const int32_t *order; /* the row at each place; NULL if that is the place itself */
} grouped_rows;

/* Groups are ordered by their keys, text by its bytes, and missing values last. With no keys there
 * is one group, even of no rows. */
risq_status find_groups(risq_context *context, const risq_column *const *keys, int64_t key_count,
                        int64_t rows, grouped_rows *found);

/* The value that each group has in one of its keys. */
risq_status key_of_groups(risq_context *context, const grouped_rows *rows, const risq_column *key,
                          const risq_column **values);

/* What aggregates are taken of. Each part may be NULL. */
typedef struct sample_source {
    const risq_column *values[2];
    const risq_column *where;
    unsigned functions; /* those that will be asked for, with bit f for function f */
} sample_source;

/* The rows that pass `where` and have every value. It keeps what its aggregates can share. */
typedef struct sample {
    members kept;
    const risq_column *values[2]; /* by place */
    long long too_large;          /* a row with a value that cannot be summed, or -1 */
    bool has_infinities[2];
    moment_totals totals[2];
    const uint64_t *products;  /* of both values, or the cubes of the one */
    const risq_column *ranks;  /* see rank_texts */
    const risq_column *sorted; /* the first values, sorted within each group */
} sample;

risq_status draw_sample(risq_context *context, const grouped_rows *rows,
                        const sample_source *source, sample *drawn);

/* Counts are int64. min, max, first and last have their argument's type, and all else is float64.
 * `level` is a quantile's. */
risq_status aggregate_sample(risq_context *context, sample *drawn, window_function function,
                             double level, const risq_column **result);

#endif
