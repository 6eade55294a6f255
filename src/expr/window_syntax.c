#include "expr/window_syntax.h"

#include "core/exact_math.h"

static risq_status refuse_quoted(parser *p, const char *place, int32_t number, const char *noun)
{
    if (p->graph->nodes[number].operation != DO_TEXT)
        return RISQ_OK;
    return PARSE_ERROR(p, place,
                       "this %s is quoted text, the same for every row. Name the column without "
                       "quotes, or in `backticks`.",
                       noun);
}

static risq_status parse_key(parser *p, int32_t *keys)
{
    const char *place = p->next.begin;
    int32_t operands[2] = {*keys};
    TRY(parse_expression(p, &operands[1]));
    TRY(refuse_quoted(p, place, operands[1], "key"));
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

risq_status parse_keys(parser *p, int32_t *keys)
{
    if (!opens_list(p))
        return parse_key(p, keys);
    do {
        TRY(advance(p));
        TRY(parse_key(p, keys));
    } while (token_is(&p->next, ","));
    return expect(p, ")");
}

static risq_status parse_passage(parser *p, passage_parser *parse, passage *read, int32_t *number)
{
    int32_t windows_before = p->windows;
    read->start = p->next;
    TRY(parse(p, number));
    read->has_window = p->windows > windows_before;
    return RISQ_OK;
}

static risq_status parse_by(parser *p, window_call *call)
{
    return parse_passage(p, parse_keys, &call->keys, &call->operands[WINDOW_KEYS]);
}

static risq_status parse_of(parser *p, window_call *call)
{
    p->table = call->asker;
    TRY(parse_keys(p, &call->operands[WINDOW_OF]));
    p->table = call->shape.source;
    return RISQ_OK;
}

/* find_source has taken the name. */
static risq_status parse_from(parser *p, window_call *call)
{
    (void)call;
    if (p->next.kind != TOKEN_WORD && p->next.kind != TOKEN_QUOTED_NAME)
        return PARSE_ERROR(p, NULL, "from must be the name of a source, as in from=logins");
    return advance(p);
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
                           "as 20, or all, with no quotes");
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

static risq_status parse_min_periods(parser *p, window_call *call)
{
    if (number_ahead(p) < 0 || p->next.literal != DO_INTEGER || p->next.value > INT32_MAX)
        return PARSE_ERROR(p, NULL, "min_periods must be a number of values, such as 20");
    call->min_periods = p->next.value;
    return advance(p);
}

static risq_status parse_smoothing(parser *p, window_call *call)
{
    double given = number_ahead(p), *alpha = &call->shape.level;
    if (call->shape.function != WINDOW_EMA || *alpha > 0)
        return PARSE_ERROR(p, NULL, "only ema takes span, halflife or alpha, and only one of them");
    *alpha = call->options[OPTION_SPAN]    ? 2 / (given + 1)
             : call->options[OPTION_ALPHA] ? given
                                           : 1 - exact_exp(-(LOG2_HIGH + LOG2_LOW) / given);
    if (!(given > 0 && *alpha > 0 && *alpha <= 1))
        return PARSE_ERROR(p, NULL, "%s",
                           call->options[OPTION_SPAN] ? "span must be a number of rows from 1"
                           : call->options[OPTION_ALPHA]
                               ? "alpha must be above 0 and at most 1"
                               : "halflife must be a number of rows above 0");
    return advance(p);
}

static const struct {
    const char *name;
    risq_status (*parse)(parser *p, window_call *call);
} window_options[OPTION_COUNT] = {
    [OPTION_OVER] = {"over", parse_over},
    [OPTION_BY] = {"by", parse_by},
    [OPTION_DELAY] = {"delay", parse_delay},
    [OPTION_SELF] = {"self", parse_self},
    [OPTION_WHERE] = {"where", parse_where},
    [OPTION_OF] = {"of", parse_of},
    [OPTION_FROM] = {"from", parse_from},
    [OPTION_MIN_PERIODS] = {"min_periods", parse_min_periods},
    [OPTION_SPAN] = {"span", parse_smoothing},
    [OPTION_HALFLIFE] = {"halflife", parse_smoothing},
    [OPTION_ALPHA] = {"alpha", parse_smoothing},
};

const char *window_option_name(window_option option)
{
    return window_options[option].name;
}

bool option_is_next(parser *p)
{
    token ahead;
    return p->next.kind == TOKEN_WORD && read_token(p->context, p->next.end, &ahead) == RISQ_OK &&
           token_is(&ahead, "=");
}

/* `from=` says whose columns the call's names are, and may come last, so it is looked for first. */
static risq_status find_source(parser *p, int32_t *table)
{
    token last[3] = {p->next, p->next, p->next};
    for (int depth = 1; depth > 0 && last[2].kind != TOKEN_END;) {
        if (depth == 1 && token_is(&last[0], "from") && token_is(&last[1], "=")) {
            token_content(&last[2], p->content);
            TRY(dictionary_add(p->context, p->graph->sources, p->content,
                               (int64_t)strlen(p->content) + 1, table));
            ++*table;
            break;
        }
        depth += token_is(&last[2], "(") - token_is(&last[2], ")");
        last[0] = last[1];
        last[1] = last[2];
        if (read_token(p->context, last[1].end, &last[2]) != RISQ_OK)
            break; /* the parser reports it when it gets there */
    }
    return RISQ_OK;
}

static risq_status parse_option(parser *p, window_call *call)
{
    if (p->graph->symbol && p->next.kind == TOKEN_NUMBER && call->shape.function != WINDOW_LAG)
        return PARSE_ERROR(p, NULL,
                           "a window's length is written %s=20. To choose between values of one "
                           "row, use least or greatest.",
                           call->shape.function == WINDOW_EMA ? "span" : "over");
    if (!option_is_next(p))
        return PARSE_ERROR(p, NULL,
                           "a window takes %s and then options such as by=user, over=7d. To "
                           "choose between values of one row, use least or greatest.",
                           call->syntax->second == NO_SECOND ? "one value" : "two arguments");
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (token_is(&p->next, window_options[i].name)) {
            if (call->options[i])
                return PARSE_ERROR(p, NULL, "%s is given twice", window_options[i].name);
            if (p->graph->is_grouped && i != OPTION_WHERE)
                return PARSE_ERROR(p, NULL,
                                   "an aggregate is over its group's rows, and takes no %s. Its "
                                   "only option is where.",
                                   window_options[i].name);
            call->options[i] = p->next.begin;
            TRY(advance(p));
            TRY(advance(p));
            return window_options[i].parse(p, call);
        }
    }
    token_content(&p->next, p->content);
    suggestion search = {.wrong = p->content};
    for (int i = 0; i < OPTION_COUNT; i++)
        suggestion_offer(&search, window_options[i].name);
    return fail_unknown_name(p->context, "window option", &search);
}

risq_status fail_needing(parser *p, const window_call *call, const char *place, const char *needed)
{
    const window_syntax *syntax = call->syntax;
    const char *options = p->graph->is_grouped ? "" : ", by=user, over=7d";
    if (p->graph->symbol)
        options = syntax->function == WINDOW_LAG   ? ""
                  : syntax->function == WINDOW_EMA ? ", span=20"
                                                   : ", over=20";
    return PARSE_ERROR(p, place, "%s needs %s, as in %s(%s%s)", syntax->name, needed, syntax->name,
                       syntax->example, options);
}

static risq_status parse_pair(parser *p, window_call *call)
{
    int32_t *pair[2] = {&call->operands[WINDOW_ARGUMENT], &call->operands[WINDOW_SECOND]};
    TRY(parse_expression(p, pair[1]));
    for (int i = 0; i < 2; i++)
        TRY(add_node(p, call->place, DO_SECONDS, pair[i], 1, 0, pair[i]));
    return RISQ_OK;
}

static risq_status parse_constant(parser *p, window_call *call)
{
    double value = number_ahead(p);
    if (call->syntax->second == SECOND_STEPS) {
        if (p->next.literal != DO_INTEGER || value < 1 || value > INT32_MAX)
            return fail_needing(p, call, NULL, "a number of rows from 1 to 2^31 - 1");
        call->shape.steps = (int32_t)value;
    } else {
        if (value < 0 || value > 1)
            return fail_needing(p, call, NULL, "a level from 0 to 1");
        call->shape.level = value;
    }
    return advance(p);
}

/* With the first option, if one follows them. */
static risq_status parse_arguments(parser *p, window_call *call)
{
    const window_syntax *syntax = call->syntax;
    bool has_value = !option_is_next(p) && !token_is(&p->next, ")");
    if (!has_value)
        return syntax->example && syntax->function != WINDOW_COUNT
                   ? fail_needing(p, call, call->place, "a value first")
                   : RISQ_OK;
    if (!syntax->example)
        return PARSE_ERROR(p, NULL, "%s takes no value. To choose its rows, use where=.",
                           syntax->name);
    if (token_is(&p->next, "*"))
        return PARSE_ERROR(p, NULL, "to count rows, write count with no value");
    TRY(parse_passage(p, parse_expression, &call->argument, &call->operands[WINDOW_ARGUMENT]));
    TRY(refuse_quoted(p, call->argument.start.begin, call->operands[WINDOW_ARGUMENT], "value"));
    bool goes_on = token_is(&p->next, ",");
    if (goes_on)
        TRY(advance(p));
    if (goes_on && syntax->second != NO_SECOND && !option_is_next(p)) {
        TRY(syntax->second == SECOND_VALUE ? parse_pair(p, call) : parse_constant(p, call));
        goes_on = token_is(&p->next, ",");
        if (goes_on)
            TRY(advance(p));
    } else if (syntax->second == SECOND_VALUE || syntax->second == SECOND_LEVEL) {
        return fail_needing(p, call, call->place,
                            syntax->second == SECOND_VALUE ? "two values" : "a level");
    }
    return goes_on ? parse_option(p, call) : RISQ_OK;
}

risq_status read_window_call(parser *p, window_call *call)
{
    const window_syntax *syntax = call->syntax;
    TRY(find_source(p, &call->shape.source));
    p->table = call->shape.source;
    TRY(option_is_next(p) && (!syntax->example || syntax->function == WINDOW_COUNT)
            ? parse_option(p, call)
            : parse_arguments(p, call));
    while (token_is(&p->next, ",")) {
        TRY(advance(p));
        TRY(parse_option(p, call));
    }
    TRY(expect(p, ")"));
    p->table = call->asker;
    return RISQ_OK;
}
