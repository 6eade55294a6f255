/* Backtests of signals over a panel, for a grid of settings at once. docs/backtests.md gives the
 * rules.
 *
 * A bar is one of the panel's times. A signal of bar t is traded at the price of bar t + delay, and
 * earns from that price on. A symbol with no price in a bar is not ranked or traded in it, and a
 * position in it keeps its last value. Costs are taken from the whole portfolio, and so do not
 * change its weights.
 *
 * Results are on the device of the panel's table. They have the same bits on every device, with any
 * number of threads, and whatever other settings the grid has. */
#ifndef RISQ_BACKTEST_H
#define RISQ_BACKTEST_H

#include "risq/panel.h"

RISQ_BEGIN

enum { RISQ_MOST_TRADED_SYMBOLS = 65000, RISQ_MOST_BACKTESTS = 1 << 24 };

/* The grid is the product of the lists, of which the last varies fastest. An empty list has the
 * default that is shown. */
typedef struct risq_backtest_options {
    size_t size;
    const char *const *signals; /* each a column's name, or else a factor's expression */
    const char *const *names;   /* what to call them; NULL for their texts */
    int64_t signal_count;
    /* How many symbols each side holds, or what share of those that are ranked: 0.2. At most one of
     * these two lists may be given, and only for "equal". */
    const int64_t *tops;
    int64_t top_count;
    const double *quantiles;
    int64_t quantile_count;
    const char *const *sides; /* "long_short", "long" or "short" */
    int64_t side_count;
    const int64_t *rebalances; /* 1: the bars from one trade to the next */
    int64_t rebalance_count;
    const double *costs; /* 0: fees, as a share of the value traded */
    int64_t cost_count;
    const double *slippages; /* 0: the share by which a trade's price is worse than the bar's */
    int64_t slippage_count;

    const char *price; /* "close": the column at which trades are made and positions valued */
    /* "equal": equal amounts of the highest signals, and short of the lowest. "proportional": in
     * proportion to the signals. "given": the signals are the weights. */
    const char *weighting;
    double leverage;      /* 1: the sum of the weights' sizes; for "given", a factor on them */
    int64_t delay;        /* 1, or more */
    double bars_per_year; /* NaN: 252, with a warning if the times say otherwise */
    /* From, up to but not including: each a time such as "2024-01-31", a number if the times are
     * numbers, or NULL. If the times have a zone other than UTC, it must have its offset:
     * "2024-01-31T00:00+09:00". Signals see earlier bars too. */
    const char *start;
    const char *end;
    bool full_windows; /* false: as in risq_factors_options */
} risq_backtest_options;

RISQ_API void risq_backtest_defaults(risq_backtest_options *options, size_t size);

/* A row for each setting: its number, "setting"; "signal", "top" or "quantile", "side",
 * "rebalance", "cost", "slippage"; then "bars" from its first trade on, and after costs
 * "total_return", "annual_return", "volatility", "sharpe", "sortino", "max_drawdown" and the yearly
 * "turnover".
 *
 * Warns of signals with many ties, with many orders that lapse, or of very different spans.
 *
 * Method: a signal is ranked once a bar, and settings that differ only in costs are traded once.
 * Cost: O(bars * symbols) for each of those, and O(bars) for each setting. */
RISQ_API risq_status risq_backtest_run(risq_context *context, const risq_panel *panel,
                                       const risq_backtest_options *options, risq_frame **summary);

/* Runs the setting in that row of the summary again, and gives a row for each of its bars: the
 * time, "return", "gross_return", "turnover", "equity", "gross_equity" and "drawdown". */
RISQ_API risq_status risq_backtest_returns(risq_context *context, const risq_panel *panel,
                                           const risq_backtest_options *options, int64_t row,
                                           risq_frame **returns);

/* The same with a row for each position after each bar's trades: the time, the symbol, its
 * "weight", and whether it is "priced" in that bar. One that is not is halted or delisted. */
RISQ_API risq_status risq_backtest_positions(risq_context *context, const risq_panel *panel,
                                             const risq_backtest_options *options, int64_t row,
                                             risq_frame **positions);

RISQ_END

#endif
