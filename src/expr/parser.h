/* What the parts of the parser share: parser.c reads operators, calls.c reads calls, and
 * window_calls.c those of windows. */
#ifndef EXPR_PARSER_H
#define EXPR_PARSER_H

#include "core/names.h"
#include "expr/graph.h"
#include "expr/tokens.h"

typedef struct parser {
    risq_context *context;
    graph *graph;
    const char *text;
    token next;
    const char *read_end; /* of the token before it */
    const char *fault;    /* where a message should point, if not at the next token */
    char *content;        /* room for any token's content */
    int level;
    int32_t table;   /* whose columns names mean */
    int32_t windows; /* read so far */
} parser;

/* `return PARSE_ERROR(p, place, "format", ...)` */
#define PARSE_ERROR(p, place, ...) \
    ((p)->fault = (place), FAIL((p)->context, RISQ_INVALID, __VA_ARGS__))

risq_status advance(parser *p);

/* Moves past `symbol`, which must be next. */
risq_status expect(parser *p, const char *symbol);

/* Adds a node that was written at `place`. Operands past `count` are absent. */
risq_status add_node(parser *p, const char *place, operation what, const int32_t *operands,
                     int count, int64_t value, int32_t *number);

risq_status parse_expression(parser *p, int32_t *number);

/* With the opening bracket next. */
risq_status parse_call(parser *p, const token *name, int32_t *number);

/* After the opening bracket. If `name` is no window's, it offers theirs to `search` and leaves
 * `number` as NO_OPERAND. */
risq_status parse_window_call(parser *p, const token *name, suggestion *search, int32_t *number);

#endif
