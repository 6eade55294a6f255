/* Reading a window's arguments and options as they are written. window_calls.c gives them their
 * meaning. */
#ifndef EXPR_WINDOW_SYNTAX_H
#define EXPR_WINDOW_SYNTAX_H

#include "expr/parser.h"

typedef enum second_argument {
    NO_SECOND,
    SECOND_VALUE,
    SECOND_LEVEL,
    SECOND_STEPS
} second_argument;

typedef struct window_syntax {
    const char *name;
    window_function function;
    second_argument second;
    const char *example; /* of its arguments */
    bool departs;        /* it sets the row's own value against that window: see add_departure */
} window_syntax;

typedef enum window_option {
    OPTION_OVER,
    OPTION_BY,
    OPTION_DELAY,
    OPTION_SELF,
    OPTION_WHERE,
    OPTION_OF,
    OPTION_FROM,
    OPTION_MIN_PERIODS,
    /* Of ema. */
    OPTION_SPAN,
    OPTION_HALFLIFE,
    OPTION_ALPHA,
    OPTION_COUNT
} window_option;

/* Text that may have to be read again, for the asking table. */
typedef struct passage {
    token start;
    bool has_window;
} passage;

typedef struct window_call {
    const window_syntax *syntax;
    const char *place;
    int32_t asker; /* a table */
    int32_t operands[MOST_OPERANDS];
    window_shape shape;
    window_extent extent;
    int64_t min_periods;
    const char *options[OPTION_COUNT]; /* where each was given, or NULL */
    passage argument;
    passage keys;
} window_call;

typedef risq_status passage_parser(parser *p, int32_t *number);

const char *window_option_name(window_option option);

/* Fills in a call that has its defaults, from after its opening bracket to after its closing one.
 */
risq_status read_window_call(parser *p, window_call *call);

/* Says what the call lacks, with an example. */
risq_status fail_needing(parser *p, const window_call *call, const char *place, const char *needed);

#endif
