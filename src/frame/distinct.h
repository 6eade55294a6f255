/* A column's distinct values. Columns are on the current device. */
#ifndef FRAME_DISTINCT_H
#define FRAME_DISTINCT_H

#include "column/column.h"
#include "frame/known_values.h"

typedef struct text_count {
    const char *bytes; /* in the column's dictionary; not terminated */
    int64_t size;
    int64_t rows;
} text_count;

/* The texts that rows of positive weight hold, in the scope and in no set order. `weights` may be
 * NULL. Rows are counted only if the dictionary has more than `most` entries, and are otherwise
 * some positive number. */
risq_status count_texts(risq_context *context, const risq_column *column,
                        const risq_column *weights, int32_t most, text_count **found,
                        int32_t *count);

/* For qsort: text_counts by their bytes, which is the order of their code points. */
int compare_bytes(const void *a, const void *b);

/* Whether some row is neither null nor NaN. */
risq_status has_some_value(risq_context *context, const risq_column *column, bool *has_some);

/* Whether some row has a number that no int64 equals. */
risq_status has_some_fraction(risq_context *context, const risq_column *column, bool *has_some);

/* The distinct values that are not missing, ascending, in a host column of the same type. Refuses a
 * number that is not whole, naming its row. */
risq_status distinct_values(risq_context *context, const risq_column *column,
                            const risq_column **values);

#endif
