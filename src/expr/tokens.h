/* Cutting an expression into tokens. */
#ifndef EXPR_TOKENS_H
#define EXPR_TOKENS_H

#include "expr/duration.h"
#include "expr/operation.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_SYMBOL,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_TEXT,
    TOKEN_NUMBER,
    TOKEN_DURATION
} token_kind;

typedef struct token {
    token_kind kind;
    operation literal; /* of a number: DO_INTEGER, DO_UNSIGNED or DO_REAL */
    const char *begin;
    const char *end;
    int64_t value; /* of a number, as in a node */
    duration length;
} token;

/* Reads the first token of `text`. On failure, next->begin is the place of the fault. */
risq_status read_token(risq_context *context, const char *text, token *next);

/* Whether it is this symbol or word. */
bool token_is(const token *next, const char *text);

/* Writes what a word or a quoted token says, without its quotes, and a zero byte. */
void token_content(const token *next, char *content);

#endif
