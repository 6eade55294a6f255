/* Factors: expressions over a panel, with windows by symbol and functions across the symbols of
 * each time. docs/factors.md gives the language. */
#ifndef RISQ_FACTORS_H
#define RISQ_FACTORS_H

#include "risq/frame.h"
#include "risq/panel.h"

RISQ_BEGIN

typedef struct risq_factors_options {
    size_t size;
    /* false: a result has the table's rows, in their order. true: it has a row for each cell of the
     * grid, which risq_frame_to_dlpack_grid shapes. */
    bool dense;
    /* Whether a window of N rows with no min_periods is null until it holds N values. */
    bool full_windows;
    /* Bytes of the panel's device for intermediate arrays, which one factor alone may exceed. 0,
     * the default, is 4 GiB. It is never more than half of what is free on a card. */
    int64_t memory_limit;
} risq_factors_options;

RISQ_API void risq_factors_defaults(risq_factors_options *options, size_t size);

/* A new frame with a float32 column for each of at most RISQ_MOST_FEATURES factors, one after
 * another in memory, with NaN for null. A factor has the same bits on every device, with any number
 * of threads, and whatever is computed with it. `options` may be NULL.
 *
 * Method: sums slide in float64, and are made afresh wherever subtraction could have spoilt them;
 * extremes are van Herk's; regression solves the centred normal equations.
 * Cost: O(cells) for each distinct window or function across symbols, whatever its length, except
 * that a window's rank is O(cells * length). */
RISQ_API risq_status risq_factors_compute(risq_context *context, const risq_panel *panel,
                                          const risq_named_text *factors, int64_t count,
                                          const risq_factors_options *options, risq_frame **result);

/* For readers of text files: the columns that an expression reads in a panel whose symbols are in
 * the column `symbol`. A row for each, on the host: its "name", and its "uses" as in risq_input. */
RISQ_API risq_status risq_factors_inputs(risq_context *context, const char *factor,
                                         const char *symbol, risq_frame **inputs);

RISQ_END

#endif
