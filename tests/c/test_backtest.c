#include <stdlib.h>

#include "scoring.h"

enum { MOST_BARS = 300, SIGNALS = 3 };

static const char *const signal_names[SIGNALS] = {"smooth", "close_calls", "coarse"};

typedef struct market {
    int bars;
    int symbols;
    double *prices;
    double *signals[SIGNALS];
    risq_panel *panel;
} market;

static risq_status add_column(risq_context *context, risq_context *caller, risq_frame *frame,
                              const char *name, risq_type type, const void *values)
{
    risq_column *column;
    CHECK_OK(risq_column_create(caller, type, values, NULL, frame->rows, &column));
    TRY(keep(context, column));
    return frame_add(context, frame, name, column);
}

/* Symbols list late, halt and delist. Of the signals, the second has values that float32 cannot
 * tell apart, and the third has many ties and bars with no values. */
static risq_status make_market(risq_context *context, risq_context *caller, int bars, int symbols,
                               market *made)
{
    int cells = bars * symbols;
    uint64_t state = (uint64_t)symbols;
    int32_t *times, *ids;
    float *coarse;
    risq_frame *frame;
    *made = (market){.bars = bars, .symbols = symbols};
    TRY(HOST_SCRATCH(context, times, cells));
    TRY(HOST_SCRATCH(context, ids, cells));
    TRY(HOST_SCRATCH(context, coarse, cells));
    TRY(HOST_SCRATCH(context, made->prices, cells));
    for (int i = 0; i < SIGNALS; i++)
        TRY(HOST_SCRATCH(context, made->signals[i], cells));
    for (int symbol = 0; symbol < symbols; symbol++) {
        double price = 20;
        for (int bar = 0, cell = symbol; bar < bars; bar++, cell += symbols) {
            bool is_off =
                (symbol % 7 == 1 && bar < bars / 3) || (symbol % 7 == 2 && bar > bars / 2);
            price *= 0.97 + 0.06 * next_uniform(&state);
            times[cell] = bar;
            ids[cell] = symbol;
            made->prices[cell] = is_off || next_uniform(&state) < 0.1 ? NAN : price;
            made->signals[0][cell] = next_uniform(&state) < 0.1 ? NAN : next_uniform(&state) - 0.4;
            made->signals[1][cell] = (symbol % 5 - 2) * (1 + 1e-9 * next_uniform(&state));
            coarse[cell] = bar < 2 || bar % 5 == 0 ? NAN : (float)(next_random(&state) % 3) - 1;
            made->signals[2][cell] = coarse[cell];
        }
    }
    TRY(frame_create(context, cells, RISQ_HOST, &frame));
    TRY(add_column(context, caller, frame, "bar", RISQ_INT32, times));
    TRY(add_column(context, caller, frame, "id", RISQ_INT32, ids));
    TRY(add_column(context, caller, frame, "close", RISQ_FLOAT64, made->prices));
    TRY(add_column(context, caller, frame, signal_names[0], RISQ_FLOAT64, made->signals[0]));
    TRY(add_column(context, caller, frame, signal_names[1], RISQ_FLOAT64, made->signals[1]));
    TRY(add_column(context, caller, frame, signal_names[2], RISQ_FLOAT32, coarse));
    CHECK_OK(risq_panel_create(caller, frame, "bar", "id", &made->panel));
    return keep(context, made->panel);
}

typedef struct entry {
    double value;
    int symbol;
} entry;

static int highest_first(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : a->symbol - b->symbol;
}

typedef struct setting {
    const risq_backtest_options *options;
    int signal;
    double quantile;
    const char *side;
    int64_t rebalance;
    double rate;
} setting;

/* Returns whether any symbol has a signal. */
static bool choose_weights(const market *data, const setting *set, int bar, entry *entries,
                           double *weights)
{
    bool buys = strcmp(set->side, "short") != 0, sells = strcmp(set->side, "long") != 0;
    char weighting = set->options->weighting[0];
    int count = 0;
    double size = 0;
    for (int symbol = 0, cell = bar * data->symbols; symbol < data->symbols; symbol++, cell++) {
        double value = data->signals[set->signal][cell];
        weights[symbol] = 0;
        if (isnan(value) || (weighting != 'g' && isnan(data->prices[cell])))
            continue;
        entries[count++] = (entry){value, symbol};
        if (weighting != 'e' && (value > 0 ? buys : sells))
            size += fabs(weights[symbol] = value);
    }
    qsort(entries, (size_t)count, sizeof *entries, highest_first);
    int held = MIN(MAX((int)(set->quantile * count), 1), buys && sells ? count / 2 : count);
    for (int i = 0; weighting == 'e' && i < held; i++) {
        weights[entries[i].symbol] += buys;
        weights[entries[count - 1 - i].symbol] -= sells;
        size += buys + sells;
    }
    for (int symbol = 0; symbol < data->symbols; symbol++)
        weights[symbol] *= set->options->leverage / (weighting == 'g' || size == 0 ? 1 : size);
    return count > 0;
}

typedef struct ledger {
    int bars;
    double returns[MOST_BARS];
    double turnover;
    double last_exposure;
} ledger;

/* Cash and shares, one bar after another. */
static risq_status keep_books(risq_context *context, const market *data, const setting *set,
                              ledger *books)
{
    entry *entries;
    double *weights, *shares, *marks, cash = 1, before = 1;
    int first = 0, delay = (int)set->options->delay;
    TRY(HOST_SCRATCH(context, entries, data->symbols));
    TRY(HOST_SCRATCH(context, weights, data->symbols));
    TRY(HOST_SCRATCH(context, shares, data->symbols));
    TRY(HOST_SCRATCH(context, marks, data->symbols));
    while (!choose_weights(data, set, first, entries, weights))
        first++;
    *books = (ledger){0};
    for (int bar = first + delay; bar < data->bars; bar++) {
        const double *prices = data->prices + (int64_t)bar * data->symbols;
        double equity = cash, traded = 0;
        for (int symbol = 0; symbol < data->symbols; symbol++) {
            marks[symbol] = isnan(prices[symbol]) ? marks[symbol] : prices[symbol];
            equity += shares[symbol] * marks[symbol];
        }
        bool trades = books->bars % set->rebalance == 0 &&
                      choose_weights(data, set, bar - delay, entries, weights);
        for (int symbol = 0; trades && symbol < data->symbols; symbol++) {
            if (isnan(prices[symbol]))
                continue;
            double bought = weights[symbol] * equity / prices[symbol] - shares[symbol];
            shares[symbol] += bought;
            cash -= bought * prices[symbol];
            traded += fabs(bought) * prices[symbol];
        }
        books->returns[books->bars++] = (equity - set->rate * traded) / before - 1;
        books->turnover += traded / equity;
        books->last_exposure = (equity - cash) / equity;
        before = equity;
    }
    return RISQ_OK;
}

/* Records the column for parity too. */
static bool is_near(double value, double expected)
{
    return fabs(value - expected) < 1e-9 * MAX(fabs(expected), 1);
}

static risq_status check_figures(risq_context *context, risq_context *caller,
                                 const risq_frame *summary, int64_t row, const ledger *books)
{
    double bars = books->bars, mean = 0, variance = 0, downside = 0;
    double equity = 1, peak = 1, drawdown = 0;
    for (int i = 0; i < books->bars; i++)
        mean += books->returns[i] / bars;
    for (int i = 0; i < books->bars; i++) {
        variance += pow(books->returns[i] - mean, 2) / (bars - 1);
        downside += pow(MIN(books->returns[i], 0), 2) / bars;
        equity *= 1 + books->returns[i];
        peak = MAX(peak, equity);
        drawdown = MIN(drawdown, equity / peak - 1);
    }
    const char *names[] = {"bars",   "total_return", "annual_return", "volatility",
                           "sharpe", "sortino",      "max_drawdown",  "turnover"};
    const double expected[] = {bars,
                               equity - 1,
                               pow(equity, 252 / bars) - 1,
                               sqrt(252 * variance),
                               mean * sqrt(252 / variance),
                               mean * sqrt(252 / downside),
                               drawdown,
                               books->turnover * 252 / bars};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const double *values = values_of(context, caller, summary, names[i]);
        CHECK(values &&
              (isinf(expected[i]) ? isnan(values[row]) : is_near(values[row], expected[i])));
    }
    return RISQ_OK;
}

static risq_status check_traces(risq_context *context, risq_context *caller, const market *data,
                                const risq_backtest_options *options, int64_t row,
                                const ledger *books)
{
    risq_frame *history, *positions;
    double exposure = 0;
    CHECK_OK(risq_backtest_returns(caller, data->panel, options, row, &history));
    TRY(keep(context, history));
    CHECK_OK(risq_backtest_positions(caller, data->panel, options, row, &positions));
    TRY(keep(context, positions));
    const double *returns = values_of(context, caller, history, "return");
    const double *bars = values_of(context, caller, positions, "bar");
    const double *weights = values_of(context, caller, positions, "weight");
    CHECK(returns && bars && weights && history->rows == books->bars);
    for (int i = 0; i < books->bars; i++)
        CHECK(is_near(returns[i], books->returns[i]));
    for (int64_t i = 0; i < positions->rows; i++)
        exposure += bars[i] == data->bars - 1 ? weights[i] : 0;
    CHECK(is_near(exposure, books->last_exposure));
    return RISQ_OK;
}

/* Every `step`th setting of a grid, with two delays. */
static risq_status check_grid(risq_context *context, risq_context *caller, const market *data,
                              const char *weighting, int step)
{
    const double quantiles[] = {0.125, 0.75}, costs[] = {0, 0.002}, slippages[] = {0.001};
    const char *sides[] = {"long_short", "long", "short"};
    const int64_t rebalances[] = {3, 1};
    risq_backtest_options options;
    risq_frame *summary;
    ledger books;
    risq_backtest_defaults(&options, sizeof options);
    SET_LIST(options.signals, options.signal_count, signal_names);
    SET_LIST(options.sides, options.side_count, sides);
    SET_LIST(options.rebalances, options.rebalance_count, rebalances);
    SET_LIST(options.costs, options.cost_count, costs);
    SET_LIST(options.slippages, options.slippage_count, slippages);
    if (weighting[0] == 'e')
        SET_LIST(options.quantiles, options.quantile_count, quantiles);
    options.weighting = weighting;
    options.leverage = weighting[0] == 'g' ? 1.0 / data->symbols : 1.5;
    options.delay = 1 + data->symbols % 2;
    CHECK_OK(risq_backtest_run(caller, data->panel, &options, &summary));
    TRY(keep(context, summary));
    int sizes = (int)MAX(options.quantile_count, 1);
    CHECK(summary->rows == (int64_t)SIGNALS * sizes * 12);
    for (int row = 0; row < summary->rows; row += step) {
        setting set = {&options,           row / 12 / sizes,        quantiles[row / 12 % sizes],
                       sides[row / 4 % 3], rebalances[row / 2 % 2], costs[row % 2] + slippages[0]};
        TRY(keep_books(context, data, &set, &books));
        TRY(locate(context, check_figures(context, caller, summary, row, &books),
                   "%d symbols, %s, setting %d", data->symbols, weighting, row));
        if (row + step >= summary->rows)
            TRY(check_traces(context, caller, data, &options, row, &books));
    }
    return RISQ_OK;
}

/* The sizes are either side of where a card changes its kernels. */
static risq_status grids_match_a_ledger_of_cash_and_shares(risq_context *context,
                                                           risq_context *caller)
{
    const int shapes[][3] = {{MOST_BARS, 9, 1}, {20, 64, 5},   {33, 65, 5},  {17, 512, 7},
                             {9, 513, 7},       {8, 1700, 13}, {6, 8193, 29}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        market data;
        TRY(make_market(context, caller, shapes[i][0], shapes[i][1], &data));
        TRY(check_grid(context, caller, &data, "equal", shapes[i][2]));
        TRY(check_grid(context, caller, &data, i % 2 ? "given" : "proportional", shapes[i][2]));
    }
    return RISQ_OK;
}

static risq_status run_first_signal(risq_context *caller, const market *data, int64_t top_count,
                                    const int64_t *tops, risq_frame **summary)
{
    risq_backtest_options options;
    risq_backtest_defaults(&options, sizeof options);
    options.signals = signal_names;
    options.signal_count = 1;
    options.tops = tops;
    options.top_count = top_count;
    return risq_backtest_run(caller, data->panel, &options, summary);
}

/* Enough for several batches on any backend, and for blocks with idle teams. */
static risq_status a_setting_does_not_depend_on_the_others(risq_context *context,
                                                           risq_context *caller)
{
    enum { COUNT = 5003 };
    int64_t tops[COUNT];
    risq_frame *few, *many;
    market data;
    for (int i = 0; i < COUNT; i++)
        tops[i] = 1 + i % 7;
    TRY(make_market(context, caller, 12, 70, &data));
    CHECK_OK(run_first_signal(caller, &data, 7, tops, &few));
    TRY(keep(context, few));
    CHECK_OK(run_first_signal(caller, &data, COUNT, tops, &many));
    TRY(keep(context, many));
    const double *alone = values_of(context, caller, few, "sharpe");
    const double *together = values_of(context, caller, many, "sharpe");
    CHECK(alone && together && alone[0] != alone[1]);
    for (int i = 0; i < COUNT; i++)
        CHECK(together[i] == alone[i % 7]);
    return RISQ_OK;
}

static risq_status failures_leave_nothing_behind(risq_context *context, risq_context *caller)
{
    risq_backtest_options options;
    risq_frame *summary = NULL, *history = NULL, *positions = NULL;
    market data;
    TRY(make_market(context, caller, 6, 5, &data));
    risq_backtest_defaults(&options, sizeof options);
    CHECK_FAILS(risq_backtest_run(caller, data.panel, NULL, &summary), RISQ_INVALID, "no signals");
    CHECK_FAILS(risq_backtest_run(caller, NULL, &options, &summary), RISQ_INVALID, "panel");
    CHECK_FAILS(run_first_signal(caller, &data, 2, NULL, &summary), RISQ_INVALID, "top must not");
    SET_LIST(options.signals, options.signal_count, signal_names);
    CHECK_FAILS(risq_backtest_returns(caller, data.panel, &options, SIGNALS, &history),
                RISQ_INVALID, "from 0 to 2");
    SWEEP(summary, risq_backtest_run(caller, data.panel, &options, &summary));
    SWEEP(history, risq_backtest_returns(caller, data.panel, &options, 0, &history));
    SWEEP(positions, risq_backtest_positions(caller, data.panel, &options, 0, &positions));
    return RISQ_OK;
}

/* Ten midnights in Tokyo from 2024-01-01 on, each of which is 15:00 of the day before in UTC. */
static risq_status a_period_in_a_zone_needs_its_offset(risq_context *context, risq_context *caller)
{
    enum { BARS = 10 };
    const int64_t first_midnight = 1704034800;
    int64_t seconds[BARS];
    double ones[BARS];
    risq_frame *frame, *summary;
    risq_panel *panel;
    risq_backtest_options options;
    for (int bar = 0; bar < BARS; bar++) {
        seconds[bar] = first_midnight + bar * INT64_C(86400);
        ones[bar] = 1;
    }
    TRY(frame_create(context, BARS, RISQ_HOST, &frame));
    TRY(add_column(context, caller, frame, "time", RISQ_TIME_S, seconds));
    TRY(add_column(context, caller, frame, "id", RISQ_FLOAT64, ones));
    TRY(add_column(context, caller, frame, "close", RISQ_FLOAT64, ones));
    ((risq_column *)frame->columns[0])->zone = "Asia/Tokyo";
    CHECK_OK(risq_panel_create(caller, frame, "time", "id", &panel));
    TRY(keep(context, panel));
    risq_backtest_defaults(&options, sizeof options);
    options.signals = (const char *[]){"close"};
    options.signal_count = 1;
    options.weighting = "given";
    options.start = "2024-01-04";
    CHECK_FAILS(risq_backtest_run(caller, panel, &options, &summary), RISQ_INVALID,
                "start needs its offset");
    options.start = "2024-01-04T00:00+09:00";
    CHECK_OK(risq_backtest_run(caller, panel, &options, &summary));
    TRY(keep(context, summary));
    CHECK(view_integer(&frame_find(summary, "bars")->view, 0) == BARS - 3 - options.delay);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(grids_match_a_ledger_of_cash_and_shares),
        TEST(a_setting_does_not_depend_on_the_others),
        TEST(a_period_in_a_zone_needs_its_offset),
        TEST(failures_leave_nothing_behind),
    };
    return run_tests(tests, COUNT_OF(tests));
}
