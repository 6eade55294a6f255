/* Calls of row-wise functions and of windows. */
#include "core/names.h"
#include "expr/parser.h"

enum { CHAINED = 0 }; /* two or more arguments, folded in pairs from the left */

typedef struct row_function {
    const char *name;
    operation operation;
    int arguments;
} row_function;

static const row_function row_functions[] = {
    {"if", DO_IF, 3},
    {"coalesce", DO_COALESCE, CHAINED},
    {"is_null", DO_IS_NULL, 1},
    {"least", DO_LEAST, CHAINED},
    {"greatest", DO_GREATEST, CHAINED},
    {"clip", DO_LEAST, 3},
    {"abs", DO_ABS, 1},
    {"log", DO_LOG, 1},
    {"log1p", DO_LOG1P, 1},
    {"exp", DO_EXP, 1},
    {"sqrt", DO_SQRT, 1},
    {"floor", DO_FLOOR, 1},
    {"ceil", DO_CEIL, 1},
    {"round", DO_ROUND, 1},
    {"minute", DO_MINUTE, 1},
    {"hour", DO_HOUR, 1},
    {"weekday", DO_WEEKDAY, 1},
    {"day", DO_DAY, 1},
    {"month", DO_MONTH, 1},
    {"year", DO_YEAR, 1},
};

static const char *const window_names[] = {
    [WINDOW_COUNT] = "count", [WINDOW_SUM] = "sum",           [WINDOW_MEAN] = "mean",
    [WINDOW_VAR] = "var",     [WINDOW_STD] = "std",           [WINDOW_MIN] = "min",
    [WINDOW_MAX] = "max",     [WINDOW_DISTINCT] = "distinct",
};

static risq_status parse_row_call(parser *p, const char *place, const row_function *function,
                                  int32_t *number)
{
    int32_t operands[MOST_OPERANDS];
    int count = 0;
    bool is_chained = function->arguments == CHAINED;
    int wanted = is_chained ? 2 : function->arguments;
    for (; !token_is(&p->next, ")"); count++) {
        if (count > 0)
            TRY(expect(p, token_is(&p->next, ",") ? "," : ")"));
        if (is_chained && count == wanted) {
            TRY(add_node(p, place, function->operation, operands, wanted, 0, &operands[0]));
            count = 1;
        }
        TRY(parse_expression(p, &operands[MIN(count, MOST_OPERANDS - 1)]));
    }
    if (count != wanted)
        return PARSE_ERROR(p, place, "%s takes %d%s argument%s, not %d", function->name, wanted,
                           is_chained ? " or more" : "", wanted == 1 ? "" : "s", count);
    if (strcmp(function->name, "clip") == 0) { /* least(greatest(x, low), high) */
        TRY(add_node(p, place, DO_GREATEST, operands, 2, 0, &operands[0]));
        operands[1] = operands[--count];
    }
    TRY(add_node(p, place, function->operation, operands, count, 0, number));
    return advance(p);
}

typedef struct window_call {
    int32_t operands[MOST_OPERANDS];
    window_extent extent;
    unsigned given; /* a bit for each of window_options */
} window_call;

static risq_status parse_key(parser *p, int32_t *keys)
{
    const char *place = p->next.begin;
    int32_t operands[2] = {*keys};
    TRY(parse_expression(p, &operands[1]));
    operation what = p->graph->nodes[operands[1]].operation;
    if (what == DO_TEXT)
        return PARSE_ERROR(p, place,
                           "this key is quoted text, the same for every row. Name the column "
                           "without quotes, or in `backticks`.");
    return add_node(p, place, DO_KEYS, operands, 2, 0, keys);
}

/* Whether the bracket that is next holds a list, rather than starts an expression. */
static bool opens_list(parser *p)
{
    token ahead = p->next;
    int depth = 0;
    do {
        depth += token_is(&ahead, "(") - token_is(&ahead, ")");
        if (depth == 1 && token_is(&ahead, ","))
            return true;
    } while (depth > 0 && read_token(p->context, ahead.end, &ahead) == RISQ_OK &&
             ahead.kind != TOKEN_END);
    return false;
}

static risq_status parse_by(parser *p, window_call *call)
{
    int32_t *keys = &call->operands[WINDOW_KEYS];
    if (!opens_list(p))
        return parse_key(p, keys);
    do {
        TRY(advance(p));
        TRY(parse_key(p, keys));
    } while (token_is(&p->next, ","));
    return expect(p, ")");
}

static risq_status parse_over(parser *p, window_call *call)
{
    const token *next = &p->next;
    if (next->kind == TOKEN_DURATION && next->length > 0)
        call->extent.length = next->length;
    else if (next->kind == TOKEN_NUMBER && next->literal == DO_INTEGER && next->value > 0)
        call->extent.rows = next->value;
    else if (!token_is(next, "all"))
        return PARSE_ERROR(p, NULL,
                           "over must be a duration above zero such as 7d, a number of rows such "
                           "as 20, or all");
    return advance(p);
}

static risq_status parse_delay(parser *p, window_call *call)
{
    if (p->next.kind != TOKEN_DURATION)
        return PARSE_ERROR(p, NULL, "delay must be a duration such as 7d");
    call->extent.delay = p->next.length;
    return advance(p);
}

static risq_status parse_self(parser *p, window_call *call)
{
    call->extent.with_self = token_is(&p->next, "true");
    if (!call->extent.with_self && !token_is(&p->next, "false"))
        return PARSE_ERROR(p, NULL, "self must be true or false");
    return advance(p);
}

static risq_status parse_where(parser *p, window_call *call)
{
    return parse_expression(p, &call->operands[WINDOW_WHERE]);
}

static const struct {
    const char *name;
    risq_status (*parse)(parser *p, window_call *call);
} window_options[] = {
    {"over", parse_over}, {"by", parse_by},       {"delay", parse_delay},
    {"self", parse_self}, {"where", parse_where},
};

enum { GIVEN_OVER = 1 };

static bool option_is_next(parser *p)
{
    token ahead;
    return p->next.kind == TOKEN_WORD && read_token(p->context, p->next.end, &ahead) == RISQ_OK &&
           token_is(&ahead, "=");
}

static risq_status parse_window_option(parser *p, window_call *call)
{
    if (!option_is_next(p))
        return PARSE_ERROR(p, NULL,
                           "a window takes one value and then options such as by=user, over=7d. To "
                           "choose between values of one row, use least or greatest.");
    token_content(&p->next, p->content);
    suggestion search = {.wrong = p->content};
    for (int i = 0; i < COUNT_OF(window_options); i++) {
        if (token_is(&p->next, window_options[i].name)) {
            if (call->given & 1U << i)
                return PARSE_ERROR(p, NULL, "%s is given twice", window_options[i].name);
            call->given |= 1U << i;
            TRY(advance(p));
            TRY(advance(p));
            return window_options[i].parse(p, call);
        }
        suggestion_offer(&search, window_options[i].name);
    }
    return fail_unknown_name(p->context, "window option", &search);
}

static risq_status parse_window_call(parser *p, const char *place, window_function function,
                                     int32_t *number)
{
    window_call call = {{NO_OPERAND, NO_OPERAND, NO_OPERAND}, {.with_self = true}, 0};
    if (option_is_next(p))
        TRY(parse_window_option(p, &call));
    else if (!token_is(&p->next, ")"))
        TRY(parse_expression(p, &call.operands[WINDOW_ARGUMENT]));
    while (token_is(&p->next, ",")) {
        TRY(advance(p));
        TRY(parse_window_option(p, &call));
    }
    TRY(expect(p, ")"));
    const char *name = window_names[function];
    if (function != WINDOW_COUNT && call.operands[WINDOW_ARGUMENT] == NO_OPERAND)
        return PARSE_ERROR(p, place, "%s needs a value first, as in %s(amount, by=user, over=7d)",
                           name, name);
    if (!(call.given & GIVEN_OVER))
        return PARSE_ERROR(p, place, "%s needs a window: add over=7d, over=20 or over=all", name);
    call.extent.with_self &= call.extent.delay == 0;
    int32_t shape;
    TRY(graph_add_shape(p->context, p->graph, function, &call.extent, &shape));
    return add_node(p, place, DO_WINDOW, call.operands, MOST_OPERANDS, shape, number);
}

risq_status parse_call(parser *p, const token *name, int32_t *number)
{
    TRY(advance(p));
    token_content(name, p->content);
    suggestion search = {.wrong = p->content};
    for (int i = 0; i < COUNT_OF(window_names); i++) {
        if (token_is(name, window_names[i]))
            return parse_window_call(p, name->begin, (window_function)i, number);
        suggestion_offer(&search, window_names[i]);
    }
    for (int i = 0; i < COUNT_OF(row_functions); i++) {
        if (token_is(name, row_functions[i].name))
            return parse_row_call(p, name->begin, &row_functions[i], number);
        suggestion_offer(&search, row_functions[i].name);
    }
    p->fault = name->begin;
    return fail_unknown_name(p->context, "function", &search);
}
