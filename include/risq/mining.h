/* A genetic search for factors. docs/mining.md describes it. */
#ifndef RISQ_MINING_H
#define RISQ_MINING_H

#include "risq/panel.h"

RISQ_BEGIN

typedef struct risq_mining_options {
    size_t size;
    /* What formulas are made of, besides + - * and /. */
    const char *const *columns; /* none for every column of numbers but the time and the symbol */
    int64_t column_count;
    const char *const *functions; /* none for those that features have too; or the one word "all" */
    int64_t function_count;
    const int64_t *windows; /* in rows; none for 1, 3, 5, 10, 20 and 60 */
    int64_t window_count;
    bool full_windows; /* false; true writes each window with a min_periods of its length */

    /* The return to foretell, as in risq_evaluation_options. */
    const char *price;   /* NULL for "close" */
    int64_t horizon;     /* 1 */
    int64_t delay;       /* 0 */
    int64_t min_symbols; /* 5 */

    /* The later period, of which the search reads nothing: the bars from a time, written as a
     * backtest's `start` is, or for NULL the last `test_share` (0.3) of them. */
    const char *test_from;
    double test_share;

    int64_t population;     /* 500 new formulas a generation */
    int64_t generations;    /* 20 */
    int64_t max_size;       /* 12 functions, operators and columns in a formula; at most 32 */
    double size_penalty;    /* 0.002 of rank IC for each */
    double max_correlation; /* 0.7: the most that two finds' ranks may agree or disagree */
    int64_t finds;          /* 10, at most */
    uint64_t seed;          /* 0 */
} risq_mining_options;

RISQ_API void risq_mining_defaults(risq_mining_options *options, size_t size);

/* A new frame with a row for each find, the fittest first: "formula", "size", "fitness", "rank_ic"
 * and "t_statistic" in the search, "test_rank_ic" and "test_t_statistic" in the later period, and
 * whether that has "confirmed" it. One seed gives the same bits on every device. `options` may be
 * NULL.
 *
 * Method: genetic programming (Koza, 1992) in which parents compete with their children, and
 * formulas that rank the symbols alike share a niche with few places (Petrowski, ICEC 1996).
 * Cost: O(population * generations * max_size * cells). */
RISQ_API risq_status risq_mining_run(risq_context *context, const risq_panel *panel,
                                     const risq_mining_options *options, risq_frame **finds);

RISQ_END

#endif
