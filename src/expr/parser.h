/* What the two halves of the parser share: parser.c reads operators, and calls.c reads calls. */
#ifndef EXPR_PARSER_H
#define EXPR_PARSER_H

#include "expr/graph.h"
#include "expr/tokens.h"

typedef struct parser {
    risq_context *context;
    graph *graph;
    const char *text;
    token next;
    const char *fault; /* where a message should point, if not at the next token */
    char *content;     /* room for any token's content */
    int level;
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

#endif
