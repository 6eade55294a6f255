/* The typing rules: which term each kind of node becomes. */
#include "expr/binding.h"

#include <stdio.h>

#include "expr/terms.h"

typedef struct binder {
    risq_context *context;
    binding *bound;
    const risq_frame *frame;
    const node *node;
    int readers;                     /* of the node; 2 stands for more too */
    int32_t operands[MOST_OPERANDS]; /* as terms */
    int count;
    const struct node *fault; /* where a message should point */
} binder;

static risq_type operand_type(const binder *b, int operand)
{
    return b->bound->terms[b->operands[operand]].type;
}

static risq_status add(binder *b, operation what, risq_type type, int64_t value, int32_t *number)
{
    return add_term(b->context, b->bound, what, type, b->operands, b->count, value, number);
}

typedef risq_status conversion(risq_context *context, binding *bound, int32_t *number);

static risq_status convert(binder *b, int operand, conversion *to_type)
{
    b->fault = &b->bound->graph->nodes[b->node->operands[operand]];
    TRY(to_type(b->context, b->bound, &b->operands[operand]));
    b->fault = b->node;
    return RISQ_OK;
}

static risq_status bind_on_reals(binder *b, risq_type type, int32_t *number)
{
    for (int i = 0; i < b->count; i++)
        TRY(convert(b, i, to_real));
    return add(b, b->node->operation, type, 0, number);
}

static risq_status bind_sum(binder *b, int32_t *number)
{
    bool subtracts = b->node->operation == DO_SUBTRACT;
    bool is_time[2] = {type_is_time(operand_type(b, 0)), type_is_time(operand_type(b, 1))};
    if (!is_time[0] && !is_time[1])
        return bind_on_reals(b, RISQ_FLOAT64, number);
    if (subtracts && !type_is_number(operand_type(b, 1)))
        return subtract_times(b->context, b->bound, b->operands, number);
    int time = !is_time[0];
    TRY(convert(b, !time, to_real));
    int32_t pair[2] = {b->operands[time], b->operands[!time]};
    if (subtracts)
        TRY(add_term(b->context, b->bound, DO_NEGATE, RISQ_FLOAT64, &pair[1], 1, 0, &pair[1]));
    risq_type type = operand_type(b, time);
    return add_term(b->context, b->bound, DO_ADD_SECONDS, type, pair, 2, ticks_a_second(type),
                    number);
}

/* if and coalesce, which give one of their last two operands. A chain of them builds one
 * dictionary, where a copy at each link would take the square of its length. */
static risq_status bind_choice(binder *b, int32_t *number)
{
    const dictionary *texts;
    if (b->node->operation == DO_IF)
        TRY(convert(b, 0, to_real));
    int32_t *pair = &b->operands[b->count - 2];
    const term given[2] = {b->bound->terms[pair[0]], b->bound->terms[pair[1]]};
    TRY(to_common_type(b->context, b->bound, pair, &texts));
    TRY(add(b, b->node->operation, operand_type(b, b->count - 1), 0, number));
    term *made = &b->bound->terms[*number];
    made->dictionary = texts;
    made->lends_dictionary = b->readers == 1;
    for (int i = 0; i < 2; i++)
        made->lends_dictionary &= given[i].dictionary != texts || given[i].lends_dictionary;
    return RISQ_OK;
}

/* Whether a row of one node can equal a row of the other. */
static risq_status check_match(binder *b, int32_t read, int32_t asking)
{
    const term *pair[2] = {&b->bound->terms[b->bound->term_of_node[read]],
                           &b->bound->terms[b->bound->term_of_node[asking]]};
    if (types_can_match(pair[0]->type, pair[1]->type) || pair[0]->operation == DO_NULL ||
        pair[1]->operation == DO_NULL)
        return RISQ_OK;
    b->fault = &b->bound->graph->nodes[asking];
    return FAIL(b->context, RISQ_INVALID,
                "this is %s in the row that asks and %s in the rows that are read, so they can "
                "never match. Give them one type.",
                type_name(pair[1]->type), type_name(pair[0]->type));
}

static risq_status check_asker(binder *b, window_function function)
{
    const node *nodes = b->bound->graph->nodes;
    const int32_t *operands = b->node->operands;
    for (int32_t by = operands[WINDOW_KEYS], of = operands[WINDOW_OF]; of != NO_OPERAND;
         by = nodes[by].operands[0], of = nodes[of].operands[0])
        TRY(check_match(b, nodes[by].operands[1], nodes[of].operands[1]));
    if (function == WINDOW_IS_NEW)
        return check_match(b, operands[WINDOW_ARGUMENT], operands[WINDOW_SECOND]);
    return function == WINDOW_RANK ? convert(b, WINDOW_SECOND, to_real) : RISQ_OK;
}

/* The conversions only check types. The window reads its operands' own terms, so that integers
 * are summed exactly. */
static risq_status bind_window(binder *b, int32_t *number)
{
    window_function function = graph_shape(b->bound->graph, b->node).function;
    int32_t argument = b->operands[WINDOW_ARGUMENT];
    if ((function == WINDOW_MIN || function == WINDOW_MAX) &&
        type_is_time(operand_type(b, WINDOW_ARGUMENT)))
        return FAIL(b->context, RISQ_INVALID,
                    "a number is needed here, and this is a time. For a window's earliest or "
                    "latest event, use first or last.");
    if (argument != NO_OPERAND &&
        !IS_AMONG(function, 1 << WINDOW_COUNT | MATCHING_WINDOWS | PICKING_WINDOWS))
        TRY(convert(b, WINDOW_ARGUMENT, to_real));
    if (b->operands[WINDOW_WHERE] != NO_OPERAND)
        TRY(convert(b, WINDOW_WHERE, to_real));
    TRY(check_asker(b, function));
    TRY(add_column_term(b->context, b->bound, NULL, number));
    if (IS_AMONG(function, PICKING_WINDOWS)) {
        term *terms = b->bound->terms;
        terms[*number].type = terms[argument].type;
        terms[*number].dictionary = terms[argument].dictionary;
    }
    return RISQ_OK;
}

static risq_status bind_seconds(binder *b, int32_t *number)
{
    *number = b->operands[0];
    bool is_time = type_is_time(operand_type(b, 0));
    TRY(convert(b, 0, to_real_or_seconds));
    *number = is_time ? b->operands[0] : *number;
    return RISQ_OK;
}

/* Whether another expression has that name, by its title. */
static bool names_expression(const binder *b, const char *name)
{
    const graph *parsed = b->bound->graph;
    char quoted[MESSAGE_SIZE / 8];
    snprintf(quoted, sizeof quoted, "\"%.200s\"", name);
    for (int32_t i = 0; i < parsed->expression_count; i++)
        if (i != b->node->expression && strstr(parsed->expressions[i].title, quoted))
            return true;
    return false;
}

static risq_status bind_column(binder *b, int32_t *number)
{
    const graph *parsed = b->bound->graph;
    const char *name = graph_name(parsed, b->node);
    const risq_column *column;
    risq_status status = frame_require(b->context, b->frame, name, &column);
    if (status == RISQ_OK)
        return add_column_term(b->context, b->bound, column, number);
    if (b->node->table != EVENTS_TABLE)
        return locate(b->context, status, "source \"%.200s\"",
                      graph_source_name(parsed, b->node->table));
    if (names_expression(b, name))
        return FAIL(b->context, status,
                    "no column \"%.200s\". Expressions cannot read each other: write that one "
                    "out here, and it is still computed once.",
                    name);
    if (parsed->sources->count > 0)
        return locate(b->context, status,
                      "the events, which need a by's columns unless it has an of");
    return status;
}

static risq_status bind_leaf(binder *b, int32_t *number)
{
    switch (b->node->operation) {
    case DO_COLUMN:
        return bind_column(b, number);
    case DO_TEXT:
        return add_text_term(b->context, b->bound, b->node, number);
    case DO_NULL:
        return add(b, DO_NULL, RISQ_FLOAT64, 0, number);
    case DO_REAL:
        return add(b, DO_INTEGER, RISQ_FLOAT64, b->node->value, number);
    case DO_UNSIGNED:
        return add(b, DO_INTEGER, RISQ_UINT64, b->node->value, number);
    default:
        return add(b, DO_INTEGER, RISQ_INT64, b->node->value, number);
    }
}

static risq_status bind_node(binder *b, int32_t *number)
{
    operation what = b->node->operation;
    if (what <= DO_NULL)
        return bind_leaf(b, number);
    if (what >= DO_MINUTE && what <= DO_YEAR) {
        TRY(convert(b, 0, to_time));
        return add(b, what, RISQ_INT64, ticks_a_second(operand_type(b, 0)), number);
    }
    switch (what) {
    case DO_ADD:
    case DO_SUBTRACT:
        return bind_sum(b, number);
    case DO_EQUAL:
    case DO_NOT_EQUAL:
    case DO_LESS:
    case DO_LESS_OR_EQUAL:
        TRY(to_comparable(b->context, b->bound, b->operands, what <= DO_NOT_EQUAL));
        return add(b, what, RISQ_INT64, 0, number);
    case DO_NOT:
    case DO_AND:
    case DO_OR:
        return bind_on_reals(b, RISQ_INT64, number);
    case DO_IS_NULL:
        return add(b, what, RISQ_INT64, 0, number);
    case DO_IF:
    case DO_COALESCE:
        return bind_choice(b, number);
    case DO_WINDOW:
        return bind_window(b, number);
    case DO_SECONDS:
        return bind_seconds(b, number);
    case DO_KEYS: /* its keys are evaluated one by one */
        *number = NO_OPERAND;
        return RISQ_OK;
    default:
        return bind_on_reals(b, RISQ_FLOAT64, number);
    }
}

static void count_reader(uint8_t *readers, int32_t number)
{
    if (number != NO_OPERAND)
        readers[number] += readers[number] < 2;
}

/* `readers` has for each node how many results read it, up to 2. This adds its other readers. */
static risq_status bind_nodes(risq_context *context, binding *bound, uint8_t *readers)
{
    const graph *parsed = bound->graph;
    for (int32_t index = 0; index < parsed->node_count; index++)
        for (int i = 0; i < MOST_OPERANDS; i++)
            count_reader(readers, parsed->nodes[index].operands[i]);
    for (int32_t index = 0; index < parsed->node_count; index++) {
        const node *written = &parsed->nodes[index];
        binder b = {context, bound,          bound->tables[written->table],
                    written, readers[index], .fault = written};
        for (int i = 0; i < MOST_OPERANDS; i++) {
            bool present = written->operands[i] != NO_OPERAND;
            b.operands[i] = present ? bound->term_of_node[written->operands[i]] : NO_OPERAND;
            b.count += present;
        }
        risq_status status = bind_node(&b, &bound->term_of_node[index]);
        /* An operand may have been written first in another expression, which is not at fault. */
        const node *place = b.fault->expression == written->expression ? b.fault : written;
        TRY(point_at(context, status, parsed, place));
    }
    return RISQ_OK;
}

static risq_status create_binding(risq_context *context, const graph *parsed,
                                  const risq_frame *const *tables, binding **created)
{
    binding *made;
    TRY(NEW_OBJECT(context, made));
    made->graph = parsed;
    made->rows = tables[EVENTS_TABLE]->rows;
    TRY(OWNED_ARRAY(context, made, made->term_of_node, parsed->node_count));
    TRY(OWNED_ARRAY(context, made, made->tables, parsed->sources->count + 1));
    for (int32_t table = 0; table <= parsed->sources->count; table++)
        made->tables[table] = tables[table];
    *created = made;
    return RISQ_OK;
}

risq_status bind_tables(risq_context *context, const graph *parsed, const risq_frame *const *tables,
                        bool may_be_text, const int64_t *text_words, binding **bound)
{
    binding *made;
    TRY(create_binding(context, parsed, tables, &made));
    made->text_words = text_words;
    TRY(OWNED_ARRAY(context, made, made->number_of_expression, parsed->expression_count));
    uint8_t *readers;
    TRY(HOST_SCRATCH(context, readers, parsed->node_count));
    for (int32_t i = 0; i < parsed->expression_count; i++)
        count_reader(readers, parsed->expressions[i].root);
    TRY(bind_nodes(context, made, readers));
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        int32_t *number = &made->number_of_expression[i];
        *number = made->term_of_node[parsed->expressions[i].root];
        if (!may_be_text || made->terms[*number].type != RISQ_TEXT)
            TRY(point_at(context, to_real_or_seconds(context, made, number), parsed,
                         &(node){.expression = i}));
    }
    *bound = made;
    return RISQ_OK;
}

static risq_status refuse_sources(risq_context *context, const graph *parsed)
{
    if (parsed->sources->count > 0)
        return FAIL(context, RISQ_INVALID,
                    "from=%.200s reads another table, and only features can do that",
                    graph_source_name(parsed, 1));
    return RISQ_OK;
}

risq_status bind_graph(risq_context *context, const graph *parsed, const risq_frame *frame,
                       bool may_be_text, const int64_t *text_words, binding **bound)
{
    TRY(refuse_sources(context, parsed));
    return bind_tables(context, parsed, &frame, may_be_text, text_words, bound);
}

risq_status bind_subgraph(risq_context *context, const subgraph *part, const risq_frame *frame,
                          binding **bound)
{
    uint8_t *readers;
    TRY(refuse_sources(context, &part->graph));
    TRY(create_binding(context, &part->graph, &frame, bound));
    TRY(HOST_SCRATCH(context, readers, part->graph.node_count));
    count_reader(readers, part->root);
    return bind_nodes(context, *bound, readers);
}

risq_status bound_column(risq_context *context, binding *bound, const risq_column *column,
                         const risq_column **moved)
{
    *moved = column;
    if (column->device == context->device)
        return RISQ_OK;
    if (!bound->moved) {
        TRY(dictionary_create(context, &bound->moved));
        TRY(adopt(context, bound, bound->moved));
    }
    const intptr_t pair[] = {(intptr_t)column, context->device};
    int32_t code = dictionary_find(bound->moved, pair, sizeof pair);
    if (code >= 0) {
        *moved = bound->copies[code];
        return RISQ_OK;
    }
    TRY(column_move(context, column, context->device, moved));
    TRY(adopt(context, bound, column)); /* so that no other column gets its address */
    TRY(adopt(context, bound, *moved));
    TRY(GROW_ARRAY(context, bound, bound->copies, bound->moved->count));
    bound->copies[bound->moved->count] = *moved;
    return dictionary_add(context, bound->moved, pair, sizeof pair, &code);
}

risq_status supply_window(risq_context *context, binding *bound, int32_t window,
                          const risq_column *values)
{
    bound->terms[bound->term_of_node[window]].column = values;
    return adopt(context, bound, values);
}
