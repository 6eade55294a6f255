/* Joining frames. docs/grouping.md gives the rules.
 *
 * Keys match as `==` does in an expression: text by its content, an integer and its plain decimal
 * text, an integer and a float as float64, times of any unit. Null and NaN match nothing.
 *
 * A result has the left frame's columns, and then the right frame's without its keys. It is on the
 * left frame's device, and is the same wherever it was computed. The caller frees it, before or
 * after the inputs. */
#ifndef RISQ_JOIN_H
#define RISQ_JOIN_H

#include "risq/frame.h"

RISQ_BEGIN

/* The names of a column of each frame. */
typedef struct risq_join_key {
    const char *left;
    const char *right; /* NULL for the same name */
} risq_join_key;

typedef struct risq_join_options {
    size_t size;
    const char *how;    /* "inner", or "left", which keeps a left row that has no match */
    const char *suffix; /* "_right": for a right column whose name the left frame has */
} risq_join_options;

RISQ_API void risq_join_defaults(risq_join_options *options, size_t size);

/* Every pair of rows whose keys all match, ordered by the left row and then by the right one.
 * `options` may be NULL. If each left row appears exactly once, the left columns are shared.
 *
 * Method: a table of the right frame's keys, addressed by value if they are dense and else by hash.
 * If they repeat, the right rows are sorted by key, and each result row finds its own pair.
 * Cost: O(left rows + right rows + result rows), however the matches are spread. */
RISQ_API risq_status risq_frame_join(risq_context *context, const risq_frame *left,
                                     const risq_frame *right, const risq_join_key *keys,
                                     int64_t key_count, const risq_join_options *options,
                                     risq_frame **joined);

typedef struct risq_join_asof_options {
    size_t size;
    const char *direction; /* "backward", or "forward" */
    /* The greatest distance: a duration ("5m") for times, else a number. NULL for no limit. */
    const char *tolerance;
    const char *suffix;       /* "_right" */
    bool allow_exact_matches; /* true */
} risq_join_asof_options;

RISQ_API void risq_join_asof_defaults(risq_join_asof_options *options, size_t size);

/* Each left row, in order, with the last right row at or before it (forward: the first at or after
 * it) among those whose `by` keys match, or with nulls. Right rows are ordered by `on`, a time or a
 * number, and then by their place; neither frame has to be sorted. The right `on` column is kept
 * if its name differs from the left one's. `by_count` may be 0, and `options` NULL.
 *
 * Method: one sort of the right rows, and a binary search for each left row.
 * Cost: O(right rows + left rows * log right rows). */
RISQ_API risq_status risq_frame_join_asof(risq_context *context, const risq_frame *left,
                                          const risq_frame *right, const risq_join_key *on,
                                          const risq_join_key *by, int64_t by_count,
                                          const risq_join_asof_options *options,
                                          risq_frame **joined);

RISQ_END

#endif
