/* What is found by sorting each column of a dense frame on the current device. Columns are sorted
 * in batches, by keys that are cut to the bits which their ranges need. `ranges` are the frame's
 * statistics. Results are on the host, an item a column, and values are given by their key_code. */
#ifndef PREP_SORTED_H
#define PREP_SORTED_H

#include "prep/statistics.h"

/* The distinct values that are not missing, by ascending code. */
typedef struct value_counts {
    uint64_t *codes;
    int32_t *rows;
    int32_t count;
} value_counts;

/* The arrays are in the scope. */
risq_status count_values(risq_context *context, const risq_frame *frame,
                         const column_statistics *ranges, value_counts *counts);

/* For numbers. These two are meaningless for a column with no values. */
risq_status find_medians(risq_context *context, const risq_frame *frame,
                         const column_statistics *ranges, double *medians);

/* The commonest value, and of a tie the one with the least code. */
risq_status find_modes(risq_context *context, const risq_frame *frame,
                       const column_statistics *ranges, uint64_t *codes);

#endif
