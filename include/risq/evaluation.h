/* How well factors foretell returns. docs/mining.md defines each figure.
 *
 * A bar is one of the panel's times. A factor of bar t is set against the return from bar t + delay
 * to bar t + delay + horizon, over the symbols that have both. Results are on the device of the
 * panel's table, and have the same bits on every device and with any number of threads. */
#ifndef RISQ_EVALUATION_H
#define RISQ_EVALUATION_H

#include "risq/factors.h"

RISQ_BEGIN

enum { RISQ_MOST_QUANTILES = 32, RISQ_MOST_COMPARED_SYMBOLS = 1000000 };

typedef struct risq_evaluation_options {
    size_t size;
    const char *price;       /* the column of prices; NULL for "close" */
    const int64_t *horizons; /* in bars; none for 1, 5 and 20 */
    int64_t horizon_count;
    int64_t delay;       /* 0 */
    int64_t quantiles;   /* 5 */
    int64_t decay;       /* 10: the bars ahead whose returns are each compared; may be 0 */
    int64_t min_symbols; /* 5: a bar with fewer is left out */
    bool full_windows;   /* false: as in risq_factors_options */
} risq_evaluation_options;

RISQ_API void risq_evaluation_defaults(risq_evaluation_options *options, size_t size);

typedef struct risq_evaluation risq_evaluation;

/* `options` may be NULL.
 *
 * Method: a factor is ranked once a bar. Where a symbol lacks it or the return, both sets of ranks
 * are closed up by counting. Values are rounded to 2^-22 of the bar's range, and summed as
 * integers. Cost: O(cells * (horizons + decay)) for each factor, beyond computing it. */
RISQ_API risq_status risq_evaluation_create(risq_context *context, const risq_panel *panel,
                                            const risq_named_text *factors, int64_t count,
                                            const risq_evaluation_options *options,
                                            risq_evaluation **evaluation);

RISQ_API void risq_evaluation_free(risq_evaluation *evaluation);

/* Each starts with the column "factor", and has a row for each value of its other labels. */
typedef enum risq_evaluation_part {
    /* By "horizon": "bars", "ic", "ic_std", "ic_ratio", the same three of "rank_ic", "t_statistic",
     * "spread" and "turnover". */
    RISQ_EVALUATION_SUMMARY,
    /* By "horizon" and the time: "symbols", "ic" and "rank_ic". */
    RISQ_EVALUATION_BY_TIME,
    /* By "horizon" and "quantile": "mean_return" and "turnover". */
    RISQ_EVALUATION_QUANTILES,
    /* By "lag": "rank_ic". */
    RISQ_EVALUATION_DECAY
} risq_evaluation_part;

/* The caller frees it, before or after the evaluation. */
RISQ_API risq_status risq_evaluation_table(risq_context *context, const risq_evaluation *evaluation,
                                           risq_evaluation_part part, risq_frame **table);

RISQ_END

#endif
