/* From prices and signals to what a backtest trades on: each bar's growth, and its orders. Arrays
 * by bar have rows of `pitch` cells, of which those past the symbols never have a price. */
#ifndef PORTFOLIO_ORDER_MATH_H
#define PORTFOLIO_ORDER_MATH_H

#include "primitives/real_matrix.h"

/* Whether a symbol has a price in a bar, and in the bar that trades this one's signal. */
enum { IS_PRICED = 1, IS_TRADABLE = 2 };

/* Beside ranks, which count from the highest signal. Equal signals go by their symbols. */
enum { UNRANKED = 0xfffe, FROZEN = 0xffff };

enum { SPARE_BARS = 4 };    /* of growth, past the last, so that kernels can read ahead */
enum { SORTED_TILE = 512 }; /* symbols that a warp ranks */

typedef struct market_grid {
    int32_t bars;
    int32_t symbols;
    int32_t pitch;
    int32_t delay;
    double *growth; /* the price over the symbol's last one; 1 if either is missing */
    uint8_t *states;
} market_grid;

typedef struct grow_prices_args {
    market_grid market;
    const double *prices; /* [bar][symbol] */
    int64_t count;
} grow_prices_args;

/* NaN if there is none. Several are read at once, since a symbol may list after many bars. */
PORTABLE double price_before(const double *prices, int64_t step, int64_t bar)
{
    enum { AT_ONCE = 16 };
    double found = bar > 0 ? prices[(bar - 1) * step] : the_nan();
    for (; bar > 0 && is_nan(found); bar -= AT_ONCE) {
        UNROLL
        for (int back = AT_ONCE; back > 0; back--) {
            double price = prices[MAX(bar - back, 0) * step];
            found = is_nan(price) ? found : price;
        }
    }
    return found;
}

PORTABLE void grow_prices_row(const grow_prices_args *args, int64_t cell)
{
    const market_grid *market = &args->market;
    int64_t bar = cell / market->pitch, symbol = cell - bar * market->pitch, step = market->symbols;
    double growth = 1;
    int state = 0;
    if (bar < market->bars && symbol < step) {
        const double *prices = args->prices + symbol;
        double price = prices[bar * step];
        if (bar + market->delay < market->bars && !is_nan(prices[(bar + market->delay) * step]))
            state = IS_TRADABLE;
        if (!is_nan(price)) {
            double last = price_before(prices, step, bar);
            growth = is_nan(last) ? 1 : price / last;
            state |= IS_PRICED;
        }
    }
    market->growth[cell] = growth;
    market->states[cell] = (uint8_t)state;
}

/* Some signals, and the orders that they give. Only the bars at which a setting can rebalance have
 * orders. */
typedef struct order_book {
    const real_matrix *signals; /* each [bar][symbol] */
    int32_t signal_count;
    bool needs_price;      /* for a signal to count */
    uint32_t *starts;      /* the complement of each signal's first bar with a value; 0 for none */
    const uint8_t *is_due; /* by bars since then */
    int32_t *counts;       /* [signal][bar]: of the symbols whose signals count */
    /* Either of these two, [signal][bar][pitch]. A weight is NaN where a rank would be FROZEN. */
    uint16_t *ranks;
    double *weights;
    double
        *sizes; /* [signal][bar][2]: the sums of the positive weights, and of the others' sizes */
} order_book;

/* NaN unless it counts. */
PORTABLE double signal_in(const real_matrix *signal, bool is_double, int64_t cell, bool is_barred)
{
    double value = matrix_cell(signal, is_double, cell);
    return is_finite(value) && !is_barred ? value : the_nan();
}

PORTABLE double usable_signal(const market_grid *market, const order_book *book, int64_t signal,
                              int64_t bar, int64_t symbol)
{
    const real_matrix *values = &book->signals[signal];
    bool is_barred =
        book->needs_price && !(market->states[bar * market->pitch + symbol] & IS_PRICED);
    return signal_in(values, values->is_double, bar * market->symbols + symbol, is_barred);
}

/* Past the last bar if it has no value. */
PORTABLE int64_t first_signal_bar(uint32_t start)
{
    return (uint32_t)~start;
}

PORTABLE bool has_orders(const market_grid *market, const order_book *book, int64_t signal,
                         int64_t bar)
{
    int64_t since = bar - first_signal_bar(book->starts[signal]);
    return since >= 0 && bar + market->delay < market->bars && book->is_due[since];
}

/* An item is a symbol of a signal. It stops looking once another has found an earlier bar. */
typedef struct find_signal_starts_args {
    market_grid market;
    order_book book;
    int64_t count;
} find_signal_starts_args;

PORTABLE void find_signal_starts_row(const find_signal_starts_args *args, int64_t item)
{
    const market_grid *market = &args->market;
    int64_t signal = item / market->symbols, symbol = item % market->symbols;
    uint32_t *start = &args->book.starts[signal];
    for (int64_t bar = 0; bar < MIN(market->bars, first_signal_bar(atomic_load_unsigned32(start)));
         bar++)
        if (!is_nan(usable_signal(market, &args->book, signal, bar, symbol)))
            atomic_max32(start, ~(uint32_t)bar);
}

/* Ranks are found in two steps. Words that hold a coarse key above a symbol's number are sorted,
 * and the few runs whose coarse keys agree are then put in order by their values. */
PORTABLE uint32_t descending_key(double value)
{
    return ~ordered_float((float)value);
}

/* What to drop of keys that span `range`, to leave them under 2^bits - 1. */
PORTABLE int coarsening(uint32_t range, int bits)
{
    int shift = MAX(bit_length(range) - bits, 0);
    return shift + ((range >> shift) == (1u << bits) - 1);
}

enum { RANKING_ROOM = 3 };

typedef struct rank_signals_args {
    market_grid market;
    order_book book;
    uint64_t *room; /* RANKING_ROOM * pitch for each host thread */
    /* On a card, if the symbols fill several tiles: [bar][pitch] and [bar][tile]. */
    double *sorted;
    int32_t *tile_counts;
} rank_signals_args;

/* An item is a bar of a signal. */
typedef struct weigh_signals_args {
    market_grid market;
    order_book book;
    int64_t count;
} weigh_signals_args;

PORTABLE void weigh_signals_row(const weigh_signals_args *args, int64_t item)
{
    const market_grid *market = &args->market;
    const order_book *book = &args->book;
    int64_t signal = item / market->bars, bar = item % market->bars;
    double longs = 0, shorts = 0;
    int32_t count = 0;
    if (!has_orders(market, book, signal, bar))
        return;
    for (int64_t symbol = 0; symbol < market->pitch; symbol++) {
        double value =
            symbol < market->symbols ? usable_signal(market, book, signal, bar, symbol) : the_nan();
        count += !is_nan(value);
        value = is_nan(value) ? 0 : value;
        longs += MAX(value, 0);
        shorts -= MIN(value, 0);
        book->weights[item * market->pitch + symbol] =
            market->states[bar * market->pitch + symbol] & IS_TRADABLE ? value : the_nan();
    }
    book->counts[item] = count;
    book->sizes[2 * item] = longs;
    book->sizes[2 * item + 1] = shorts;
}

#endif
