/* What a node of the graph, or an instruction of a program, does. */
#ifndef EXPR_OPERATION_H
#define EXPR_OPERATION_H

typedef enum operation {
    /* Leaves, with what their `value` is. */
    DO_COLUMN,   /* a name's code; in a program, an input's number */
    DO_INTEGER,  /* itself; in a program, the bits of a constant of any kind */
    DO_UNSIGNED, /* itself, from 2^63 up */
    DO_REAL,     /* its bits */
    DO_TEXT,     /* a name's code */
    DO_NULL,

    /* From reals to a real. */
    DO_NEGATE,
    DO_ADD,
    DO_SUBTRACT,
    DO_MULTIPLY,
    DO_DIVIDE,
    DO_LEAST,
    DO_GREATEST,
    DO_ABS,
    DO_LOG,
    DO_LOG1P,
    DO_EXP,
    DO_SQRT,
    DO_FLOOR,
    DO_CEIL,
    DO_ROUND,

    /* From reals to 0 or 1. */
    DO_EQUAL,
    DO_NOT_EQUAL,
    DO_LESS,
    DO_LESS_OR_EQUAL,
    DO_NOT,

    /* From a time to an integer. In a program, `value` is the time's ticks a second. */
    DO_MINUTE,
    DO_HOUR,
    DO_WEEKDAY,
    DO_DAY,
    DO_MONTH,
    DO_YEAR,

    /* These look at nulls themselves. Any other gives null if an operand is null. */
    DO_AND,
    DO_OR,
    DO_IF,
    DO_COALESCE,
    DO_IS_NULL,

    /* Only in the graph. */
    DO_WINDOW, /* `value` is the number of its window_shape */
    DO_KEYS,   /* a list: the keys so far, or none, and one more */

    /* Only in programs. */
    DO_INTEGER_ORDER,   /* a real -1, 0 or 1; bit i of `value`: operand i is unsigned */
    DO_TIME_DIFFERENCE, /* real seconds; bit i of `value`: operand i is in nanoseconds */
    DO_TO_REAL,         /* `value`: whether the operand is unsigned */
    DO_ADD_SECONDS,     /* `value`: the time's ticks a second */
    DO_SCALE,           /* an integer times `value` */
    DO_LOOK_UP,         /* a text's code as an index into input number `value` */
    DO_STORE            /* to output number `value` */
} operation;

typedef enum window_function {
    WINDOW_COUNT,
    WINDOW_SUM,
    WINDOW_MEAN,
    WINDOW_VAR,
    WINDOW_STD,
    WINDOW_MIN,
    WINDOW_MAX,
    WINDOW_DISTINCT
} window_function;

enum { MOST_OPERANDS = 3, NO_OPERAND = -1 };

#endif
