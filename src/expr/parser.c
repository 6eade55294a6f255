/* Operators, by precedence climbing. */
#include "expr/parser.h"

enum { OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN };

typedef struct infix {
    const char *text;
    int precedence;
    operation operation;
    bool swaps; /* a > b is kept as b < a */
} infix;

static const infix infixes[] = {
    {"or", OR, DO_OR, false},
    {"and", AND, DO_AND, false},
    {"==", COMPARISON, DO_EQUAL, false},
    {"!=", COMPARISON, DO_NOT_EQUAL, false},
    {"in", COMPARISON, DO_EQUAL, false},
    {"<", COMPARISON, DO_LESS, false},
    {"<=", COMPARISON, DO_LESS_OR_EQUAL, false},
    {">", COMPARISON, DO_LESS, true},
    {">=", COMPARISON, DO_LESS_OR_EQUAL, true},
    {"+", SUM, DO_ADD, false},
    {"-", SUM, DO_SUBTRACT, false},
    {"*", PRODUCT, DO_MULTIPLY, false},
    {"/", PRODUCT, DO_DIVIDE, false},
};

static const infix *infix_of(const token *next)
{
    for (int i = 0; i < COUNT_OF(infixes); i++)
        if (token_is(next, infixes[i].text))
            return &infixes[i];
    return NULL;
}

risq_status advance(parser *p)
{
    p->read_end = p->next.end;
    return read_token(p->context, p->read_end, &p->next);
}

static risq_status fail_expecting(parser *p, const char *wanted)
{
    if (p->next.kind == TOKEN_END)
        return PARSE_ERROR(p, NULL, "the expression ends where %s should follow", wanted);
    if (token_is(&p->next, "="))
        return PARSE_ERROR(p, NULL, "to compare, write ==");
    if (token_is(&p->next, "is"))
        return PARSE_ERROR(p, NULL, "to test for null, write is_null(x) or not is_null(x)");
    if (token_is(&p->next, "not"))
        return PARSE_ERROR(p, NULL, "not goes before the whole condition: not x in (1, 2)");
    return PARSE_ERROR(p, NULL, "expected %s, not \"%.*s\"", wanted,
                       (int)MIN(p->next.end - p->next.begin, 60), p->next.begin);
}

risq_status expect(parser *p, const char *symbol)
{
    return token_is(&p->next, symbol) ? advance(p) : fail_expecting(p, symbol);
}

risq_status add_node(parser *p, const char *place, operation what, const int32_t *operands,
                     int count, int64_t value, int32_t *number)
{
    node made = {.operation = what,
                 .value = value,
                 .table = p->table,
                 .expression = p->graph->expression_count - 1,
                 .offset = (int32_t)(place - p->text)};
    for (int i = 0; i < MOST_OPERANDS; i++)
        made.operands[i] = i < count ? operands[i] : NO_OPERAND;
    return graph_add(p->context, p->graph, &made, number);
}

static risq_status add_leaf(parser *p, const token *word, operation what, int64_t value,
                            int32_t *number)
{
    return add_node(p, word->begin, what, NULL, 0, value, number);
}

static risq_status add_name(parser *p, const char *place, operation what, const char *name,
                            int32_t *number)
{
    int32_t code;
    TRY(dictionary_add(p->context, p->graph->names, name, (int64_t)strlen(name) + 1, &code));
    return add_node(p, place, what, NULL, 0, code, number);
}

risq_status add_column_node(parser *p, const char *place, const char *name, int32_t *number)
{
    return add_name(p, place, DO_COLUMN, name, number);
}

static risq_status add_named(parser *p, const token *word, operation what, int32_t *number)
{
    token_content(word, p->content);
    return add_name(p, word->begin, what, p->content, number);
}

double number_ahead(const parser *p)
{
    const token *next = &p->next;
    if (next->kind != TOKEN_NUMBER || next->literal == DO_UNSIGNED)
        return -1;
    return next->literal == DO_INTEGER ? (double)next->value : real_of((uint64_t)next->value);
}

static risq_status parse_word(parser *p, const token *word, int32_t *number)
{
    if (token_is(&p->next, "("))
        return parse_call(p, word, number);
    if (token_is(word, "true") || token_is(word, "false"))
        return add_leaf(p, word, DO_INTEGER, token_is(word, "true"), number);
    if (token_is(word, "null"))
        return add_leaf(p, word, DO_NULL, 0, number);
    return add_named(p, word, DO_COLUMN, number);
}

static risq_status parse_primary(parser *p, int32_t *number)
{
    token first = p->next;
    if (first.kind == TOKEN_END || (infix_of(&first) && !token_is(&first, "in")) ||
        (first.kind == TOKEN_SYMBOL && !token_is(&first, "(")))
        return fail_expecting(p, "a value");
    TRY(advance(p));
    switch (first.kind) {
    case TOKEN_NUMBER:
        return add_leaf(p, &first, first.literal, first.value, number);
    case TOKEN_DURATION:
        return add_leaf(p, &first, DO_REAL, (int64_t)bits_of(duration_seconds(first.length)),
                        number);
    case TOKEN_TEXT:
        return add_named(p, &first, DO_TEXT, number);
    case TOKEN_QUOTED_NAME:
        return add_named(p, &first, DO_COLUMN, number);
    case TOKEN_WORD:
        return parse_word(p, &first, number);
    default:
        TRY(parse_expression(p, number));
        return expect(p, ")");
    }
}

static risq_status parse_above(parser *p, int precedence, int32_t *number);

static risq_status parse_nested(parser *p, int precedence, int32_t *number)
{
    if (p->level++ > MOST_LEVELS)
        return PARSE_ERROR(p, NULL, "the expression is nested more than %d levels deep",
                           MOST_LEVELS);
    TRY(parse_above(p, precedence, number));
    p->level--;
    return RISQ_OK;
}

static risq_status parse_prefixed(parser *p, int32_t *number)
{
    token prefix = p->next;
    bool is_minus = token_is(&prefix, "-");
    if (!is_minus && !token_is(&prefix, "not"))
        return parse_primary(p, number);
    TRY(advance(p));
    TRY(parse_nested(p, is_minus ? SIGN : NOT, number));
    /* A negative integer stays an integer, so that it compares exactly with a 64-bit key. */
    const node *operand = &p->graph->nodes[*number];
    if (is_minus && operand->operation == DO_INTEGER)
        return add_leaf(p, &prefix, DO_INTEGER, -operand->value, number);
    return add_node(p, prefix.begin, is_minus ? DO_NEGATE : DO_NOT, number, 1, 0, number);
}

static risq_status add_infix(parser *p, const char *place, const infix *what, int32_t left,
                             int32_t right, int32_t *number)
{
    const node *nodes = p->graph->nodes;
    if (what->precedence == COMPARISON &&
        (nodes[left].operation == DO_NULL || nodes[right].operation == DO_NULL))
        return PARSE_ERROR(p, place,
                           "a comparison with null is never true. Write is_null(x) or not "
                           "is_null(x).");
    int32_t operands[2];
    operands[what->swaps] = left;
    operands[!what->swaps] = right;
    return add_node(p, place, what->operation, operands, 2, 0, number);
}

/* x in (a, b) is x == a or x == b. */
static risq_status parse_members(parser *p, const infix *in, int32_t *number)
{
    int32_t value = *number;
    int32_t either[2] = {NO_OPERAND};
    TRY(expect(p, "("));
    for (bool goes_on = true; goes_on; either[0] = *number) {
        const char *place = p->next.begin;
        TRY(parse_expression(p, number));
        TRY(add_infix(p, place, in, value, *number, number));
        either[1] = *number;
        if (either[0] != NO_OPERAND)
            TRY(add_node(p, place, DO_OR, either, 2, 0, number));
        goes_on = token_is(&p->next, ",");
        TRY(expect(p, goes_on ? "," : ")"));
    }
    return RISQ_OK;
}

/* Reads operators that bind at least as tightly as `precedence`. */
static risq_status parse_above(parser *p, int precedence, int32_t *number)
{
    TRY(parse_prefixed(p, number));
    bool has_compared = false;
    for (const infix *next; (next = infix_of(&p->next)) && next->precedence >= precedence;) {
        const char *place = p->next.begin;
        if (has_compared && next->precedence == COMPARISON)
            return PARSE_ERROR(p, place, "comparisons do not chain: write a < b and b < c");
        has_compared = next->precedence == COMPARISON;
        bool is_in = token_is(&p->next, "in");
        TRY(advance(p));
        if (is_in) {
            TRY(parse_members(p, next, number));
            continue;
        }
        int32_t right;
        TRY(parse_above(p, next->precedence + 1, &right));
        TRY(add_infix(p, place, next, *number, right, number));
    }
    return RISQ_OK;
}

risq_status parse_expression(parser *p, int32_t *number)
{
    const char *begin = p->next.begin;
    TRY(parse_nested(p, OR, number));
    node *whole = &p->graph->nodes[*number];
    if (!whole->spelling) {
        whole->spelling = begin;
        whole->spelling_size = (int32_t)(p->read_end - begin);
    }
    return RISQ_OK;
}

static risq_status parse_whole(parser *p, int32_t *root)
{
    TRY(read_token(p->context, p->text, &p->next));
    TRY(parse_expression(p, root));
    return p->next.kind == TOKEN_END ? RISQ_OK : fail_expecting(p, "an operator");
}

risq_status graph_parse(risq_context *context, graph *parsed, const char *title, const char *text)
{
    TRY(report_if_due(context));
    size_t size = strnlen(text, MOST_EXPRESSION_BYTES + 1);
    if (size > MOST_EXPRESSION_BYTES)
        return FAIL(context, RISQ_INVALID, "%s: the expression is longer than %d KiB", title,
                    MOST_EXPRESSION_BYTES >> 10);
    TRY(GROW_ARRAY(context, parsed, parsed->expressions, parsed->expression_count));
    expression *added = &parsed->expressions[parsed->expression_count++];
    TRY(owned_text(context, parsed, title, &added->title));
    TRY(owned_text(context, parsed, text, &added->text));

    scope_mark mark = scope_open(context);
    parser p = {.context = context, .graph = parsed, .text = added->text};
    TRY(HOST_SCRATCH(context, p.content, (int64_t)size + 1));
    risq_status status = parse_whole(&p, &added->root);
    scope_close(context, mark);
    node place = {.expression = parsed->expression_count - 1,
                  .offset = (int32_t)((p.fault ? p.fault : p.next.begin) - p.text)};
    return point_at(context, status, parsed, &place);
}
