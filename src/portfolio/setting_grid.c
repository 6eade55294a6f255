#include "portfolio/setting_grid.h"

#include "core/checks.h"
#include "core/names.h"
#include "factors/bars.h"
#include "frame/call.h"
#include "portfolio/backtest_ops.h"

#define USUAL_QUANTILE 0.2
#define TRADING_DAYS 252
#define MOST_LEVERAGE 1e6

static const char *const weightings[] = {"equal", "proportional", "given", NULL};
static const char *const sides[] = {"long_short", "long", "short", NULL};
static const char *const axis_names[GRID_AXES] = {"signal",    "quantile", "side",
                                                  "rebalance", "cost",     "slippage"};

static const risq_backtest_options backtest_defaults = {.size = sizeof backtest_defaults,
                                                        .price = "close",
                                                        .weighting = "equal",
                                                        .leverage = 1,
                                                        .delay = 1,
                                                        .bars_per_year = NAN};

void risq_backtest_defaults(risq_backtest_options *options, size_t size)
{
    write_sized(options, size, &backtest_defaults, sizeof backtest_defaults);
}

static const char *name_of(const setting_grid *grid, int axis)
{
    return axis == BY_SIZE && grid->is_by_top ? "top" : axis_names[axis];
}

/* An empty list gets one item, `usual`. */
static risq_status open_list(risq_context *context, setting_grid *grid, int axis, const void *items,
                             int64_t count, double usual)
{
    TRY(check_list(context, name_of(grid, axis), items, count));
    if (count > RISQ_MOST_BACKTESTS || (grid->rows *= MAX(count, 1)) > RISQ_MOST_BACKTESTS)
        return FAIL(context, RISQ_INVALID,
                    "the lists make more than %d settings. Shorten them, or make several calls.",
                    RISQ_MOST_BACKTESTS);
    grid->lengths[axis] = (int32_t)MAX(count, 1);
    TRY(HOST_SCRATCH(context, grid->lists[axis], grid->lengths[axis]));
    grid->lists[axis][0] = usual;
    return RISQ_OK;
}

static risq_status read_counts(risq_context *context, setting_grid *grid, int axis,
                               const int64_t *items, int64_t count)
{
    TRY(open_list(context, grid, axis, items, count, 1));
    for (int64_t i = 0; i < count; i++) {
        TRY(check_between(context, name_of(grid, axis), items[i], 1, INT32_MAX));
        grid->lists[axis][i] = (double)items[i];
    }
    return RISQ_OK;
}

static risq_status read_rates(risq_context *context, setting_grid *grid, int axis,
                              const double *items, int64_t count)
{
    TRY(open_list(context, grid, axis, items, count, 0));
    for (int64_t i = 0; i < count; i++) {
        if (!(items[i] >= 0 && items[i] < 0.5))
            return FAIL(context, RISQ_INVALID,
                        "%s is a share of the value traded, at least 0 and under 0.5, not %g. Five "
                        "basis points are 0.0005.",
                        name_of(grid, axis), items[i]);
        grid->lists[axis][i] = items[i];
    }
    return RISQ_OK;
}

static risq_status read_sizes(risq_context *context, setting_grid *grid)
{
    const risq_backtest_options *options = &grid->options;
    if (options->top_count && options->quantile_count)
        return FAIL(context, RISQ_INVALID, "give top or quantile, not both");
    if (grid->weighting != EQUAL_WEIGHTS && (options->top_count || options->quantile_count))
        return FAIL(context, RISQ_INVALID, "top and quantile need the weighting \"equal\"");
    grid->is_by_top = options->top_count != 0;
    if (grid->is_by_top)
        return read_counts(context, grid, BY_SIZE, options->tops, options->top_count);
    TRY(open_list(context, grid, BY_SIZE, options->quantiles, options->quantile_count,
                  USUAL_QUANTILE));
    for (int64_t i = 0; i < options->quantile_count; i++) {
        if (!(options->quantiles[i] > 0 && options->quantiles[i] <= 1))
            return FAIL(context, RISQ_INVALID,
                        "quantile is the share of the symbols that a side holds, above 0 and at "
                        "most 1, not %g. A tenth is 0.1.",
                        options->quantiles[i]);
        grid->lists[BY_SIZE][i] = options->quantiles[i];
    }
    return RISQ_OK;
}

static risq_status read_texts(risq_context *context, setting_grid *grid)
{
    risq_backtest_options *options = &grid->options;
    if (options->signal_count == 0)
        return FAIL(context, RISQ_INVALID, "there are no signals");
    TRY(open_list(context, grid, BY_SIGNAL, options->signals, options->signal_count, 0));
    options->names = options->names ? options->names : options->signals;
    for (int64_t i = 0; i < options->signal_count; i++) {
        if (!options->signals[i] || !options->names[i])
            return FAIL(context, RISQ_INVALID, "a signal and its name must not be NULL");
        grid->lists[BY_SIGNAL][i] = (double)i;
    }
    TRY(open_list(context, grid, BY_SIDE, options->sides, options->side_count, LONG_SHORT));
    for (int64_t i = 0; i < options->side_count; i++) {
        int side;
        TRY(choose_among(context, "side", options->sides[i], sides, &side));
        grid->lists[BY_SIDE][i] = side;
    }
    return RISQ_OK;
}

static risq_status check_single_options(risq_context *context, const risq_panel *panel,
                                        const risq_backtest_options *options)
{
    REQUIRE(context, options->price);
    if (!(options->leverage > 0 && options->leverage <= MOST_LEVERAGE))
        return FAIL(context, RISQ_INVALID, "leverage must be above 0 and at most %g, not %g",
                    MOST_LEVERAGE, options->leverage);
    if (!(options->bars_per_year > 0 && is_finite(options->bars_per_year)))
        return FAIL(context, RISQ_INVALID, "bars_per_year must be above 0, not %g",
                    options->bars_per_year);
    if (options->delay < 1)
        return FAIL(
            context, RISQ_INVALID,
            "delay must be 1 or more, not %lld: a signal is known only when its bar is over",
            (long long)options->delay);
    if (panel->info.symbols > RISQ_MOST_TRADED_SYMBOLS)
        return FAIL(context, RISQ_INVALID,
                    "a backtest may have at most %d symbols, and there are %lld",
                    RISQ_MOST_TRADED_SYMBOLS, (long long)panel->info.symbols);
    return RISQ_OK;
}

static risq_status find_bars(risq_context *context, const risq_panel *panel, setting_grid *grid)
{
    const risq_backtest_options *options = &grid->options;
    int64_t end = panel->info.times;
    if (options->start)
        TRY(count_bars_before(context, panel, "start", options->start, &grid->first_bar));
    if (options->end)
        TRY(count_bars_before(context, panel, "end", options->end, &end));
    grid->bars = MAX(end - grid->first_bar, 0);
    if (grid->bars > options->delay)
        return RISQ_OK;
    if (panel->info.times == 0)
        return FAIL(context, RISQ_INVALID, "the table has no rows");
    const char *first, *last;
    TRY(spell_label(context, panel->times, 0, &first));
    TRY(spell_label(context, panel->times, panel->info.times - 1, &last));
    return FAIL(context, RISQ_INVALID,
                "the bars from the start to the end are too few (%lld) to trade with a delay of "
                "%lld. The table's times are from %s to %s.",
                (long long)grid->bars, (long long)options->delay, first, last);
}

static risq_status check_sides(risq_context *context, const risq_panel *panel,
                               const setting_grid *grid)
{
    for (int32_t i = 0; i < grid->lengths[BY_SIDE]; i++)
        if (grid->lists[BY_SIDE][i] == LONG_SHORT && grid->weighting == EQUAL_WEIGHTS &&
            panel->info.symbols == 1)
            return FAIL(context, RISQ_INVALID,
                        "one symbol cannot be ranked against others. Make the signal its weight, "
                        "with the weighting \"given\".");
    return RISQ_OK;
}

risq_status read_setting_grid(risq_context *context, const risq_panel *panel,
                              const risq_backtest_options *given, setting_grid *grid)
{
    risq_backtest_options *options = &grid->options;
    int chosen;
    *grid = (setting_grid){.options = backtest_defaults, .rows = 1};
    TRY(read_sized(context, given, options, sizeof *options));
    TRY(choose_among(context, "weighting", options->weighting, weightings, &chosen));
    grid->weighting = (weighting)chosen;
    grid->knows_year = !is_nan(options->bars_per_year);
    options->bars_per_year = grid->knows_year ? options->bars_per_year : TRADING_DAYS;
    TRY(read_texts(context, grid));
    TRY(read_sizes(context, grid));
    TRY(read_counts(context, grid, BY_REBALANCE, options->rebalances, options->rebalance_count));
    TRY(read_rates(context, grid, BY_COST, options->costs, options->cost_count));
    TRY(read_rates(context, grid, BY_SLIPPAGE, options->slippages, options->slippage_count));
    TRY(check_single_options(context, panel, options));
    TRY(check_sides(context, panel, grid));
    return find_bars(context, panel, grid);
}

risq_status pick_setting(risq_context *context, setting_grid *grid, int64_t row)
{
    if (row < 0 || row >= grid->rows)
        return FAIL(context, RISQ_INVALID, "the settings are numbered from 0 to %lld, not %lld",
                    (long long)grid->rows - 1, (long long)row);
    for (int axis = GRID_AXES - 1; axis >= 0; axis--) {
        grid->lists[axis] += row % grid->lengths[axis];
        row /= grid->lengths[axis];
        grid->lengths[axis] = 1;
    }
    grid->options.signals += (int64_t)grid->lists[BY_SIGNAL][0];
    grid->options.names += (int64_t)grid->lists[BY_SIGNAL][0];
    grid->options.signal_count = grid->rows = 1;
    return RISQ_OK;
}

/* Replaces the numbers of texts by their codes in a new dictionary. */
static risq_status encode_list(risq_context *context, const char *const *texts, double *items,
                               int32_t count, risq_column *column)
{
    dictionary *entries;
    TRY(dictionary_create(context, &entries));
    for (int32_t i = 0; i < count; i++) {
        const char *text = texts[(int32_t)items[i]];
        int32_t code;
        TRY(dictionary_add(context, entries, text, (int64_t)strlen(text), &code));
        items[i] = code;
    }
    return column_set_dictionary(context, column, entries);
}

risq_status tabulate_settings(risq_context *context, const setting_grid *grid, risq_frame **table)
{
    const risq_type types[GRID_AXES] = {RISQ_TEXT,    grid->is_by_top ? RISQ_INT32 : RISQ_FLOAT64,
                                        RISQ_TEXT,    RISQ_INT32,
                                        RISQ_FLOAT64, RISQ_FLOAT64};
    list_settings_args args = {.count = grid->rows};
    int64_t total = 0;
    double *items, *list;
    for (int axis = 0; axis < GRID_AXES; axis++)
        total += args.lengths[axis] = grid->lengths[axis];
    TRY(HOST_SCRATCH(context, items, total));
    TRY(frame_create(context, grid->rows, context->device, table));
    TRY(frame_add_new(context, *table, "setting", RISQ_INT32, &args.numbers));
    list = items;
    for (int axis = 0; axis < GRID_AXES; list += grid->lengths[axis++]) {
        risq_column *column;
        memcpy(list, grid->lists[axis], (size_t)grid->lengths[axis] * sizeof *list);
        if (axis == BY_SIZE && grid->weighting != EQUAL_WEIGHTS)
            continue;
        TRY(column_allocate(context, types[axis], grid->rows, &column));
        if (types[axis] == RISQ_TEXT)
            TRY(encode_list(context, axis == BY_SIGNAL ? grid->options.names : sides, list,
                            grid->lengths[axis], column));
        if (types[axis] == RISQ_FLOAT64)
            args.reals[axis] = column->values->memory;
        else
            args.integers[axis] = column->values->memory;
        TRY(frame_add(context, *table, name_of(grid, axis), column));
    }
    TRY(UPLOAD(context, args.items, items, total));
    return RUN_WITH(context, backtest, list_settings, &args);
}
