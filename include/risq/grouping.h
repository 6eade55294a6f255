/* Aggregating a frame's rows, by group or all together. docs/grouping.md gives the rules.
 * A result is a new frame, which the caller frees. It is on the frame's device, and has the same
 * bits wherever it was computed. */
#ifndef RISQ_GROUPING_H
#define RISQ_GROUPING_H

#include "risq/frame.h"

RISQ_BEGIN

/* A row for each distinct set of keys, ordered by them with nulls last, and a column for each key
 * and then each aggregate. With no keys it has one row, for the whole frame.
 *
 * A key is a row-wise expression, or, if its text is NULL, the column of its name. An aggregate is
 * an expression of the keys and of window functions with no option but `where`, such as
 * "sum(amount, where=fraud) / count()". Each has the value that over=all gives at the group's last
 * row. Counts are int64, and min, max, first and last keep their argument's type.
 *
 * Method: a stable radix sort by the keys, and exact sums over stretches of a fixed length.
 * Cost: O(rows) for each aggregate, whatever the sizes of the groups. */
RISQ_API risq_status risq_frame_aggregate(risq_context *context, const risq_frame *frame,
                                          const risq_named_text *keys, int64_t key_count,
                                          const risq_named_text *aggregates,
                                          int64_t aggregate_count, risq_frame **result);

/* The distinct sets of keys, which are as above, and in a column called `name` (NULL: "count") how
 * many rows have each. The commonest come first, and ties are in the keys' order. */
RISQ_API risq_status risq_frame_value_counts(risq_context *context, const risq_frame *frame,
                                             const risq_named_text *keys, int64_t key_count,
                                             const char *name, risq_frame **result);

/* A row for each level, from 0 to 1, with a column "level" and then the quantiles of each column of
 * numbers, interpolated linearly. Other columns are left out. This and the next take one sort a
 * column. */
RISQ_API risq_status risq_frame_quantiles(risq_context *context, const risq_frame *frame,
                                          const double *levels, int64_t level_count,
                                          risq_frame **result);

/* The rows count, nulls, mean, std, min, 25%, 50%, 75% and max, which a column "statistic" names,
 * of every column. Those of numbers are float64, and those of times and text are text. */
RISQ_API risq_status risq_frame_describe(risq_context *context, const risq_frame *frame,
                                         risq_frame **result);

RISQ_END

#endif
