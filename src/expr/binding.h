/* A graph bound to the columns of a frame: the same expressions as typed terms, with every
 * conversion spelt out. */
#ifndef EXPR_BINDING_H
#define EXPR_BINDING_H

#include "column/frame.h"
#include "expr/graph.h"
#include "expr/interpreter.h"
#include "expr/subgraph.h"

/* A term comes after its operands. */
typedef struct term {
    operation operation;
    int32_t operands[MOST_OPERANDS];
    int64_t value;
    /* RISQ_INT64 (truth values too), RISQ_UINT64, RISQ_FLOAT64, RISQ_TIME_US, RISQ_TIME_NS or
     * RISQ_TEXT. */
    risq_type type;
    const dictionary *dictionary; /* of text */
    bool lends_dictionary;        /* to its only reader, to add to: nothing else has it */
    /* What DO_COLUMN and DO_LOOK_UP read. It moves to the current device when it is first needed.
     * A window is a DO_COLUMN whose column is supplied later. */
    const risq_column *column;
    int32_t as_real; /* its conversion, once there is one */
} term;

typedef struct binding {
    object base;
    const graph *graph;
    int64_t rows;              /* of the events */
    const risq_frame **tables; /* borrowed */
    term *terms;
    int32_t term_count;
    int32_t *term_of_node;
    const int64_t *text_words;
    int32_t *number_of_expression; /* each root as a real, unless it is text */

    /* So that a binding of many terms does not pay for them all at each use. */
    struct compiling *compiling; /* NULL until the first program */
    dictionary *moved;           /* pairs of a column's address and a device; NULL for none */
    const risq_column **copies;  /* of those */
} binding;

/* Checks every name and type, and computes nothing. The frame may be on any device.
 * An expression whose value is text is an error unless it `may_be_text`.
 *
 * `text_words` is NULL, unless the frame has integers in place of its texts. Then it has, by the
 * code of each of the graph's names, the integer that stands for that quoted text. */
risq_status bind_graph(risq_context *context, const graph *parsed, const risq_frame *frame,
                       bool may_be_text, const int64_t *text_words, binding **bound);

/* The same with a frame for each of the graph's tables. */
risq_status bind_tables(risq_context *context, const graph *parsed, const risq_frame *const *tables,
                        bool may_be_text, const int64_t *text_words, binding **bound);

/* As bind_graph. Nodes can be evaluated, but no expression. */
risq_status bind_subgraph(risq_context *context, const subgraph *part, const risq_frame *frame,
                          binding **bound);

/* A column of the frame on the current device, moved only once for the whole binding. */
risq_status bound_column(risq_context *context, binding *bound, const risq_column *column,
                         const risq_column **moved);

/* Gives a window node its values, on the current device. */
risq_status supply_window(risq_context *context, binding *bound, int32_t window,
                          const risq_column *values);

/* One term as a column on the current device, in whichever type holds it best. */
risq_status evaluate_term(risq_context *context, binding *bound, int32_t wanted,
                          const risq_column **column);

/* The same for a node of any table. NO_OPERAND gives NULL. */
risq_status evaluate_node(risq_context *context, binding *bound, int32_t number,
                          const risq_column **column);

/* In one pass, each expression whose column is still NULL, as its item of `types`: its term's own
 * type, or bool for an int64. */
risq_status evaluate_typed(risq_context *context, binding *bound, const risq_type *types,
                           const risq_column **columns);

/* A program, in the scope and on the host, that writes each of `count` terms to its output. */
risq_status compile_terms(risq_context *context, binding *bound, const int32_t *terms,
                          const program_output *outputs, int32_t count, program *code);

/* Every expression, in one pass, as columns of a float type, or of text, on the current device. */
risq_status evaluate_expressions(risq_context *context, binding *bound, risq_type type,
                                 const risq_column **columns);

/* Some of a graph's expressions, by their numbers. */
typedef struct expression_list {
    const int32_t *numbers; /* NULL for the first `count` */
    int32_t count;
} expression_list;

static inline int32_t listed_expression(expression_list list, int32_t place)
{
    return list.numbers ? list.numbers[place] : place;
}

/* The same for those alone. `columns` is still by expression. */
risq_status evaluate_listed(risq_context *context, binding *bound, expression_list wanted,
                            risq_type type, const risq_column **columns);

#endif
