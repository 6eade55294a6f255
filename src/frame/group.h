/* Bringing rows with equal keys together. Keys are columns of any type on the current device; NaN
 * is missing, as null is, and -0 equals 0. */
#ifndef FRAME_GROUP_H
#define FRAME_GROUP_H

#include "column/column.h"

typedef struct row_order {
    int32_t *rows;         /* in the scope */
    int64_t first_missing; /* the first row with no value, or -1; if so, `rows` is not made */
} row_order;

/* The stable ascending order of a column that has no missing values. It sorts only if it must. */
risq_status order_rows(risq_context *context, const risq_column *key, row_order *order);

/* By place in the new order, in the scope. */
typedef struct grouping {
    int32_t *starts;  /* 1 where a group starts, else 0; with a spare item at the end */
    uint8_t *missing; /* 1 where any key is missing; NULL if none is */
} grouping;

/* Sorts `order`, a permutation of the `count` rows, stably by the keys. With no keys, all rows are
 * one group. */
risq_status group_rows(risq_context *context, const risq_column *const *keys, int64_t key_count,
                       int32_t *order, int64_t count, grouping *groups);

#endif
