#include "factors/bars.h"

#include "core/numbers.h"
#include "expr/calendar.h"
#include "factors/ops.h"

risq_status spread_prices(risq_context *context, const risq_panel *panel, const char *name,
                          const double **prices)
{
    uint64_t lanes[REDUCTION_LANES];
    TRY(spread_named(context, panel, name, RISQ_FLOAT64, prices));
    REDUCE(context, lanes, factors, find_false_price, .prices = *prices, .count = panel->cells);
    int64_t first = first_faulty_row(lanes[0]), symbols = panel->info.symbols;
    if (first < 0)
        return RISQ_OK;
    const char *time, *symbol;
    double price;
    TRY(DOWNLOAD(context, &price, *prices + first, 1));
    TRY(spell_label(context, panel->times, first / symbols, &time));
    TRY(spell_label(context, panel->symbols, first % symbols, &symbol));
    return FAIL(context, RISQ_INVALID,
                "column \"%.200s\": the price of %s at %s is %g, and must be above 0 and finite. "
                "Where there is no price, make it null or drop the row.",
                name, symbol, time, price);
}

/* Where a period starts or ends. Times and whole numbers are compared exactly. */
typedef struct period_edge {
    bool is_whole;
    __int128 whole; /* a time's nanoseconds */
    double real;
} period_edge;

static risq_status read_number_edge(risq_context *context, const char *option, const char *text,
                                    period_edge *edge)
{
    char *end;
    uint64_t bits;
    bool is_unsigned = text[0] != '-';
    TRY(parse_real(context, text, &end, &edge->real));
    if (end == text || *end || !is_finite(edge->real))
        return FAIL(context, RISQ_INVALID, "%s must be a number, as the times are, not \"%.80s\"",
                    option, text);
    edge->is_whole = read_plain_integer(text, (int64_t)strlen(text), is_unsigned, &bits);
    edge->whole = is_unsigned ? (__int128)bits : (int64_t)bits;
    return RISQ_OK;
}

/* The library has no database of zones, and to take a local time for UTC would move the edge. */
static risq_status read_time_edge(risq_context *context, const char *option, const char *text,
                                  const char *zone, period_edge *edge)
{
    int64_t size = (int64_t)strlen(text);
    spelt_value spelt;
    edge->is_whole = true;
    if (!parse_instant_exactly(text, size, &edge->whole))
        return FAIL(context, RISQ_INVALID, "%s must be a time such as 2024-01-31, not \"%.80s\"",
                    option, text);
    TRY(read_spelt_value(context, text, size, RISQ_TIME_S, &spelt));
    if (zone && strcmp(zone, "UTC") != 0 && !spelt.has_zone)
        return FAIL(context, RISQ_INVALID,
                    "the times are in the zone %.80s, so %s needs its offset, as in "
                    "2024-01-31T00:00+09:00, and \"%.80s\" has none",
                    zone, option, text);
    return RISQ_OK;
}

static bool is_before(const column_view *times, int64_t bar, const period_edge *edge)
{
    if (!edge->is_whole || type_is_real(times->type))
        return view_real(times, bar) < edge->real;
    int64_t ticks = view_integer(times, bar);
    if (times->type == RISQ_UINT64)
        return (uint64_t)ticks < edge->whole;
    int64_t tick = type_is_time(times->type) ? nanoseconds_in_a_tick(times->type) : 1;
    return (__int128)ticks * tick < edge->whole;
}

risq_status count_bars_before(risq_context *context, const risq_panel *panel, const char *option,
                              const char *time, int64_t *count)
{
    const risq_column *times;
    period_edge edge = {0};
    TRY(type_is_time(panel->times->view.type)
            ? read_time_edge(context, option, time, panel->times->zone, &edge)
            : read_number_edge(context, option, time, &edge));
    TRY(column_move(context, panel->times, RISQ_HOST, &times));
    *count = 0;
    while (*count < times->rows && is_before(&times->view, *count, &edge))
        ++*count;
    return RISQ_OK;
}
