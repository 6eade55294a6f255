/* Deriving columns and choosing rows. docs/frames.md gives the rules.
 *
 * Each operation makes a new frame on the device of the one that it is given, and shares the
 * columns that it leaves as they are. The caller frees it, before or after the inputs. The result
 * is the same wherever it was computed. NaN counts as null, as it does in an expression. Where no
 * cost is given, it is O(rows) a column. */
#ifndef RISQ_FRAME_OPERATIONS_H
#define RISQ_FRAME_OPERATIONS_H

#include "risq/frame.h"

RISQ_BEGIN

/* A column for each expression, or, where the text is NULL, the column of that name. A condition
 * gives bool, and integers, times and text stay so. `time` names the column that orders the rows
 * for windows, and is NULL if there are none. */
RISQ_API risq_status risq_frame_select(risq_context *context, const risq_frame *frame,
                                       const risq_named_text *columns, int64_t count,
                                       const char *time, risq_frame **result);

/* The frame's own columns and then those, each of which replaces one of its name in place. Every
 * expression reads the frame as it was given. */
RISQ_API risq_status risq_frame_with_columns(risq_context *context, const risq_frame *frame,
                                             const risq_named_text *columns, int64_t count,
                                             const char *time, risq_frame **result);

/* The same for one column from any device. A frame with no columns takes its length. */
RISQ_API risq_status risq_frame_with_column(risq_context *context, const risq_frame *frame,
                                            const char *name, const risq_column *column,
                                            risq_frame **result);

/* The same with the one row of `value` in every row. */
RISQ_API risq_status risq_frame_with_constant(risq_context *context, const risq_frame *frame,
                                              const char *name, const risq_column *value,
                                              risq_frame **result);

/* Gives each named column the type that its text spells, as risq_type_name does. A value that does
 * not fit is an error that names its row. Floats round to the nearest, and times down. */
RISQ_API risq_status risq_frame_cast(risq_context *context, const risq_frame *frame,
                                     const risq_named_text *types, int64_t count,
                                     risq_frame **result);

/* `values` has one row, on any device. Each is cast to the type of the column of its name, and
 * takes the place of its nulls. */
RISQ_API risq_status risq_frame_fill_null(risq_context *context, const risq_frame *frame,
                                          const risq_frame *values, risq_frame **result);

/* The rows in which `condition`, a column's name or else a row-wise expression, is true, in order.
 *
 * Method: a bit a row, a prefix sum of their counts, and one pass over all columns together. */
RISQ_API risq_status risq_frame_filter(risq_context *context, const risq_frame *frame,
                                       const char *condition, risq_frame **result);

/* The same by a bool column on any device. */
RISQ_API risq_status risq_frame_filter_by(risq_context *context, const risq_frame *frame,
                                          const risq_column *mask, risq_frame **result);

/* The rows with a value in each of the named columns. With a count of 0, that is all columns. */
RISQ_API risq_status risq_frame_drop_nulls(risq_context *context, const risq_frame *frame,
                                           const char *const *names, int64_t count,
                                           risq_frame **result);

/* The first, or the last, of each set of rows that agree in the named columns (with a count of 0,
 * in all), in their order. Null agrees with null. Method: one sort. */
RISQ_API risq_status risq_frame_drop_duplicates(risq_context *context, const risq_frame *frame,
                                                const char *const *names, int64_t count,
                                                bool keep_last, risq_frame **result);

typedef struct risq_sort_key {
    const char *text; /* a column's name, or else a row-wise expression */
    bool descending;
} risq_sort_key;

/* Sorts stably. Nulls come last in either direction, and text is ordered by its bytes.
 *
 * Method: a radix sort of as many keys at once as fit in 64 bits, and one gather of whole rows.
 * Cost: O(rows * bits in the keys' ranges), and for text O(n log n) in its distinct values. */
RISQ_API risq_status risq_frame_sort(risq_context *context, const risq_frame *frame,
                                     const risq_sort_key *keys, int64_t count, risq_frame **result);

/* `count` rows at random and in random order. A smaller count with the same seed gives the first
 * of them. Cost: O(count) with replacement, and O(rows) without. */
RISQ_API risq_status risq_frame_sample(risq_context *context, const risq_frame *frame,
                                       int64_t count, bool replace, uint64_t seed,
                                       risq_frame **result);

/* Rows [begin, begin + count), which share the frame's memory. */
RISQ_API risq_status risq_frame_slice(risq_context *context, const risq_frame *frame, int64_t begin,
                                      int64_t count, risq_frame **result);

/* One frame after another, on the device and in the column order of the first that has columns.
 * The others need the same names, or none. Numbers widen, times take the finer unit, and integers
 * among text become their decimal text. */
RISQ_API risq_status risq_frame_concat(risq_context *context, const risq_frame *const *frames,
                                       int64_t count, risq_frame **result);

RISQ_END

#endif
