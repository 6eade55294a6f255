/* Bringing rows with equal keys together. Keys are columns of any type on the current device; NaN
 * is missing, as null is, and -0 equals 0. */
#ifndef FRAME_GROUP_H
#define FRAME_GROUP_H

#include "column/column.h"
#include "frame/ops.h"
#include "primitives/primitives.h"

typedef struct key_survey {
    key_part values;
    uint64_t range;        /* from the least code to the greatest */
    int64_t first_missing; /* a row, or -1 */
    bool descends;         /* anywhere; meaningless with missing values */
} key_survey;

risq_status survey_key(risq_context *context, const risq_column *key, key_survey *found);

/* Sorts `count` row numbers stably by a key with no missing values, and leaves their codes in
 * `codes`. */
risq_status sort_by_part(risq_context *context, const key_part *part, int32_t *order,
                         uint64_t *codes, int64_t count);

/* The stable ascending order, in the scope, of a surveyed key with no missing values. */
risq_status order_rows(risq_context *context, const key_survey *key, int64_t count,
                       int32_t **order);

/* By place in the new order, in the scope. */
typedef struct grouping {
    int32_t *starts;  /* 1 where a group starts, else 0; with a spare item at the end */
    uint8_t *missing; /* 1 where any key is missing; NULL if none is */
} grouping;

/* Missing values come last in either direction. */
typedef struct sort_key {
    const risq_column *column;
    bool is_descending;
} sort_key;

/* The `count` rows in `initial` (NULL: the first `count`), sorted stably by the keys, in the scope.
 * `groups` may be NULL. With no keys, all rows are one group. */
risq_status arrange_rows(risq_context *context, const sort_key *keys, int64_t key_count,
                         const int32_t *initial, int64_t count, int32_t **order, grouping *groups);

/* Arranges the rows likewise, and numbers the groups from 0. `numbers` is by row, and gets
 * `if_missing` for a missing key, which only a lone key may have. `firsts` is the first row of each
 * number, in the scope. */
risq_status number_groups(risq_context *context, const sort_key *keys, int64_t key_count,
                          selection rows, int32_t if_missing, int32_t *numbers, selection *firsts);

/* A text column as int32 that order as its bytes do. Any other column stays as it is. */
risq_status rank_texts(risq_context *context, const risq_column *column, const risq_column **ranks);

#endif
