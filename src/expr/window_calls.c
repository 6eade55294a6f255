/* Calls of windows, and of a group's aggregates. */
#include "expr/window_syntax.h"

static const window_syntax windows[] = {
    {"count", WINDOW_COUNT, NO_SECOND, "amount", false},
    {"sum", WINDOW_SUM, NO_SECOND, "amount", false},
    {"mean", WINDOW_MEAN, NO_SECOND, "amount", false},
    {"var", WINDOW_VAR, NO_SECOND, "amount", false},
    {"std", WINDOW_STD, NO_SECOND, "amount", false},
    {"min", WINDOW_MIN, NO_SECOND, "amount", false},
    {"max", WINDOW_MAX, NO_SECOND, "amount", false},
    {"distinct", WINDOW_DISTINCT, NO_SECOND, "device", false},
    {"changes", WINDOW_CHANGES, NO_SECOND, "device", false},
    {"first", WINDOW_FIRST, NO_SECOND, "amount", false},
    {"last", WINDOW_LAST, NO_SECOND, "amount", false},
    {"lag", WINDOW_LAG, SECOND_STEPS, "amount, 1", false},
    {"since_last", WINDOW_SINCE_LAST, NO_SECOND, NULL, false},
    {"is_new", WINDOW_IS_NEW, NO_SECOND, "device", false},
    {"quantile", WINDOW_QUANTILE, SECOND_LEVEL, "amount, 0.9", false},
    {"median", WINDOW_QUANTILE, NO_SECOND, "amount", false},
    {"rank", WINDOW_RANK, NO_SECOND, "amount", false},
    {"skew", WINDOW_SKEW, NO_SECOND, "amount", false},
    {"cov", WINDOW_COV, SECOND_VALUE, "amount, balance", false},
    {"corr", WINDOW_CORR, SECOND_VALUE, "amount, balance", false},
    {"slope", WINDOW_SLOPE, SECOND_VALUE, "amount, time", false},
    {"argmin", WINDOW_ARGMIN, NO_SECOND, "close", false},
    {"argmax", WINDOW_ARGMAX, NO_SECOND, "close", false},
    {"decay_linear", WINDOW_DECAY, NO_SECOND, "close", false},
    {"ema", WINDOW_EMA, NO_SECOND, "close", false},
    {"delta", WINDOW_LAG, SECOND_STEPS, "amount, 1", true},
    {"zscore", WINDOW_MEAN, NO_SECOND, "amount", true},
};

const char *window_name(window_function function)
{
    const window_syntax *syntax = windows;
    while (syntax->function != function)
        syntax++;
    return syntax->name;
}

/* The passage as an expression of the asking table. A window in it would have to be read again at
 * each level of nesting, and has no plain meaning there. */
static risq_status parse_for_asker(parser *p, const window_call *call, const passage *read,
                                   passage_parser *parse, int32_t *number)
{
    if (read->has_window)
        return PARSE_ERROR(p, read->start.begin, "with from=, %s",
                           read == &call->keys ? "a key that holds a window needs an of="
                                               : "this value cannot hold a window");
    token after = p->next;
    p->next = read->start;
    TRY(parse(p, number));
    p->next = after;
    return RISQ_OK;
}

/* Fills in what the asking row brings: its keys and its own value. */
static risq_status settle_asker(parser *p, window_call *call)
{
    int32_t *operands = call->operands;
    bool is_foreign = call->shape.source != call->asker;
    if (is_foreign && call->options[OPTION_BY] && !call->options[OPTION_OF])
        TRY(parse_for_asker(p, call, &call->keys, parse_keys, &operands[WINDOW_OF]));
    int keys = count_keys(p->graph, operands[WINDOW_KEYS]);
    if (call->options[OPTION_OF] && count_keys(p->graph, operands[WINDOW_OF]) != keys)
        return PARSE_ERROR(p, call->options[OPTION_OF], "%s",
                           keys ? "of must have as many keys as by"
                                : "of needs a by to match, as in by=payee, of=payer");
    if (operands[WINDOW_OF] == operands[WINDOW_KEYS])
        operands[WINDOW_OF] = NO_OPERAND;
    if (!IS_AMONG(call->shape.function, PROBING_WINDOWS))
        return RISQ_OK;
    operands[WINDOW_SECOND] = operands[WINDOW_ARGUMENT];
    return is_foreign ? parse_for_asker(p, call, &call->argument, parse_expression,
                                        &operands[WINDOW_SECOND])
                      : RISQ_OK;
}

static risq_status settle_extent(parser *p, window_call *call)
{
    window_extent *extent = &call->extent;
    const char *name = call->syntax->name;
    bool is_lag = call->shape.function == WINDOW_LAG;
    bool is_backward = IS_AMONG(call->shape.function, BACKWARD_WINDOWS);
    const char *from = call->options[OPTION_FROM];
    bool reads_one_row = is_lag || call->shape.function == WINDOW_SINCE_LAST;
    bool lacks_length =
        !call->options[OPTION_OVER] && !reads_one_row && call->shape.function != WINDOW_EMA;
    if (lacks_length && p->graph->symbol)
        return PARSE_ERROR(
            p, call->place,
            "%s needs a window: add over=20 for a symbol's last 20 rows. Across the "
            "symbols of each time, there are cs_rank, cs_zscore, cs_mean and others.",
            name);
    if (lacks_length && !p->graph->is_grouped)
        return PARSE_ERROR(p, call->place,
                           "%s needs a window: add over=7d, over=20 or over=all, which is the rows "
                           "so far. For all of a group's rows, use group_by and join.",
                           name);
    if (call->options[OPTION_SELF] && extent->with_self && (is_backward || from))
        return PARSE_ERROR(p, call->options[OPTION_SELF], "%s never sees the row itself",
                           from ? "a window with from=" : name);
    if (is_lag && extent->rows && extent->rows < call->shape.steps)
        return PARSE_ERROR(p, call->options[OPTION_OVER],
                           "this window has fewer rows than lag goes back");
    if (is_lag && !extent->length)
        extent->rows = call->shape.steps;
    if (from && !extent->delay) { /* (t - over, t) is (t - over, t - 1 ns] */
        if (extent->length == 1)
            return PARSE_ERROR(p, call->options[OPTION_OVER],
                               "with from=, a window of 1ns could hold no rows");
        extent->delay = 1;
        extent->length -= extent->length > 0;
    }
    extent->with_self &= !extent->delay && !is_backward;
    return RISQ_OK;
}

/* A factor's window is by the symbol, unless it says otherwise. The functions that only factors
 * have can read nothing else, and only by rows. */
static risq_status settle_factor(parser *p, window_call *call)
{
    int32_t own[2] = {NO_OPERAND}, *keys = &call->operands[WINDOW_KEYS];
    const char *const *options = call->options, *name = call->syntax->name;
    window_function function = call->shape.function;
    TRY(add_column_node(p, call->place, p->graph->symbol, &own[1]));
    TRY(add_node(p, call->place, DO_KEYS, own, 2, 0, own));
    *keys = options[OPTION_BY] ? *keys : own[0];
    if (!IS_AMONG(function, FACTOR_WINDOWS))
        return RISQ_OK;
    for (int i = OPTION_BY; i <= OPTION_FROM; i++)
        if (options[i] && (i != OPTION_BY || *keys != own[0]))
            return PARSE_ERROR(p, options[i],
                               "%s reads a symbol's own latest rows, and takes no %s. Use lag to "
                               "move it back, and if(condition, x, null) to leave values out.",
                               name, window_option_name((window_option)i));
    if (function == WINDOW_EMA && (options[OPTION_OVER] || call->shape.level == 0))
        return fail_needing(p, call, call->place, "one of span, halflife and alpha, and no over");
    if (call->extent.length || (function == WINDOW_DECAY && !call->extent.rows))
        return fail_needing(p, call, options[OPTION_OVER], "a number of rows");
    return RISQ_OK;
}

static risq_status settle_min_periods(parser *p, window_call *call)
{
    const unsigned unfilled = BACKWARD_WINDOWS | PICKING_WINDOWS | 1 << WINDOW_COUNT;
    window_function function = call->shape.function;
    int64_t rows = call->extent.rows;
    if (rows && call->min_periods > rows)
        return PARSE_ERROR(p, call->options[OPTION_MIN_PERIODS],
                           "this window has fewer rows than min_periods asks for");
    if (function == WINDOW_EMA) /* its span */
        rows = (int64_t)MIN(rint(2 / call->shape.level - 1), INT32_MAX);
    if (p->graph->full_windows && !call->options[OPTION_MIN_PERIODS] &&
        !IS_AMONG(function, unfilled))
        call->min_periods = MIN(rows, INT32_MAX);
    return RISQ_OK;
}

static risq_status add_bare_window(parser *p, const window_call *call, int32_t *number)
{
    int32_t shape;
    TRY(graph_add_shape(p->context, p->graph, call->shape, &call->extent, &shape));
    return add_node(p, call->place, DO_WINDOW, call->operands, MOST_OPERANDS, shape, number);
}

/* With min_periods, it is if(min_periods <= count(x, ...), the window, null). */
static risq_status add_window(parser *p, const window_call *call, int32_t *number)
{
    int32_t choice[3], enough[2];
    TRY(add_bare_window(p, call, number));
    if (call->min_periods == 0)
        return RISQ_OK;
    window_call count = *call;
    count.shape = (window_shape){.function = WINDOW_COUNT, .source = call->shape.source};
    count.operands[WINDOW_SECOND] = NO_OPERAND;
    if (IS_AMONG(call->shape.function, PAIRED_WINDOWS)) {
        int32_t pair[2] = {call->operands[WINDOW_ARGUMENT], call->operands[WINDOW_SECOND]};
        p->table = call->shape.source;
        TRY(add_node(p, call->place, DO_LEAST, pair, 2, 0, &count.operands[WINDOW_ARGUMENT]));
        p->table = call->asker;
    }
    choice[1] = *number;
    TRY(add_node(p, call->place, DO_INTEGER, NULL, 0, call->min_periods, &enough[0]));
    TRY(add_bare_window(p, &count, &enough[1]));
    TRY(add_node(p, call->place, DO_LESS_OR_EQUAL, enough, 2, 0, &choice[0]));
    TRY(add_node(p, call->place, DO_NULL, NULL, 0, 0, &choice[2]));
    return add_node(p, call->place, DO_IF, choice, 3, call->min_periods, number);
}

/* delta is x - lag(x), and zscore is (x - mean(x)) / std(x). */
static risq_status add_departure(parser *p, window_call *call, int32_t *number)
{
    int32_t pair[2] = {call->operands[WINDOW_ARGUMENT]};
    if (call->options[OPTION_FROM])
        return PARSE_ERROR(p, call->options[OPTION_FROM],
                           "%s compares a row with its own table, and takes no from",
                           call->syntax->name);
    TRY(add_window(p, call, &pair[1]));
    TRY(add_node(p, call->place, DO_SUBTRACT, pair, 2, 0, number));
    if (call->shape.function == WINDOW_LAG)
        return RISQ_OK;
    call->shape.function = WINDOW_STD;
    pair[0] = *number;
    TRY(add_window(p, call, &pair[1]));
    return add_node(p, call->place, DO_DIVIDE, pair, 2, 0, number);
}

static risq_status parse_window(parser *p, const char *place, const window_syntax *syntax,
                                int32_t *number)
{
    window_function function = syntax->function;
    if (IS_AMONG(function, FACTOR_WINDOWS))
        TRY(require_factors(p, place, syntax->name));
    if (p->graph->is_grouped &&
        (syntax->departs || IS_AMONG(function, BACKWARD_WINDOWS | PROBING_WINDOWS)))
        return PARSE_ERROR(p, place,
                           "%s looks back from one row, so a group has no such aggregate. Add it "
                           "as a column first.",
                           syntax->name);
    window_call call = {.syntax = syntax,
                        .place = place,
                        .asker = p->table,
                        .shape = {.function = function,
                                  .source = p->table,
                                  .steps = function == WINDOW_LAG,
                                  .level = function == WINDOW_QUANTILE ? 0.5 : 0},
                        .extent = {.with_self = true}};
    for (int i = 0; i < MOST_OPERANDS; i++)
        call.operands[i] = NO_OPERAND;
    TRY(read_window_call(p, &call));
    p->windows++;
    if (p->graph->symbol)
        TRY(settle_factor(p, &call));
    TRY(settle_asker(p, &call));
    TRY(settle_extent(p, &call));
    TRY(settle_min_periods(p, &call));
    return syntax->departs ? add_departure(p, &call, number) : add_window(p, &call, number);
}

risq_status parse_window_call(parser *p, const token *name, int32_t *number)
{
    *number = NO_OPERAND;
    for (int i = 0; i < COUNT_OF(windows); i++)
        if (token_is(name, windows[i].name))
            return parse_window(p, name->begin, &windows[i], number);
    return RISQ_OK;
}

void offer_window_names(suggestion *search)
{
    for (int i = 0; i < COUNT_OF(windows); i++)
        suggestion_offer(search, windows[i].name);
}
