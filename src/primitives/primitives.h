/* Sorting, scanning, selecting and gathering, for drivers. Every array is on the current device.
 * Reductions are ops of the domain that needs them: see REDUCE. */
#ifndef PRIMITIVES_PRIMITIVES_H
#define PRIMITIVES_PRIMITIVES_H

#include "core/buffer.h"

/* rows[i] = i */
risq_status enumerate_rows(risq_context *context, int32_t *rows, int64_t count);

/* Sorts the pairs in place, stably, by keys that are below 2^bits. O(count * bits). */
risq_status sort_pairs(risq_context *context, uint64_t *keys, int32_t *values, int64_t count,
                       int bits);

/* For qsort and bsearch on the host: uint64_t, ascending. */
int compare_words(const void *a, const void *b);

/* The same for int32_t. */
int compare_indices(const void *a, const void *b);

typedef struct pair_arrays {
    void *keys;
    int32_t *values;
} pair_arrays;

/* The same for keys of `width` bytes, 4 or 8, with no copy at the end: `pairs` and `spare` change
 * places if the result is in the second. */
risq_status sort_between(risq_context *context, pair_arrays *pairs, pair_arrays *spare, int width,
                         int64_t count, int bits);

/* For `count` such keys, sorted: starts[k] is how many are below k, for each k up to and including
 * `end`. Their lowest `ignored_bits` are dropped first. */
risq_status find_key_starts(risq_context *context, const void *keys, int width, int64_t count,
                            int ignored_bits, int64_t end, int32_t *starts);

/* roots[i] is the root of i among the sets of union_find.h. */
risq_status find_set_roots(risq_context *context, int32_t *parents, int64_t count, int32_t *roots);

/* Turns `count` values into the `count + 1` sums of those before each place, so the array needs
 * one spare item at its end. Sums wrap around. */
risq_status prefix_sums(risq_context *context, int32_t *values, int64_t count);

/* The same for wide integers of 1, 2, 3, 5 or 7 limbs. */
risq_status wide_prefix_sums(risq_context *context, uint64_t *values, int64_t count, int limbs);

typedef struct selection {
    int32_t *rows; /* the chosen rows, ascending; in the scope */
    int64_t count;
} selection;

/* Lists the rows whose flag is 1. The flags, 0 or 1 with a spare item at the end, become their
 * prefix sums: the number of chosen rows before each row. Waits for the device. */
risq_status select_rows(risq_context *context, int32_t *flags, int64_t count, selection *chosen);

/* The same into `rows`, which has room for them all. It does not wait. */
risq_status list_flagged(risq_context *context, int32_t *flags, int64_t count, int32_t *rows);

/* As select_rows, for a bit a row. `tallies` has the number of marks in each word, and a spare
 * item. */
risq_status select_marked(risq_context *context, const uint32_t *marks, int32_t *tallies,
                          int64_t words, selection *chosen);

/* The same into `rows`, which has room for them all. It does not wait. */
risq_status list_marked(risq_context *context, const uint32_t *marks, int32_t *tallies,
                        int64_t words, int32_t *rows);

/* target[i] = source[rows[i]], for items of 4 or 8 bytes. */
#define GATHER(context, target, source, rows, count) \
    gather_items(context, target, source, (int)sizeof *(target), rows, count)

risq_status gather_items(risq_context *context, void *target, const void *source, int width,
                         const int32_t *rows, int64_t count);

#endif
