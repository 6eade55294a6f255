#include "features/live/lowering.h"

#include <stdio.h>

#include "core/numbers.h"

static bool is_the_time(const risq_features *written, int32_t table, const char *name)
{
    return strcmp(name, features_time(written, table)) == 0;
}

risq_status lower_name(risq_context *context, const risq_features *written, int32_t table,
                       const char *name, const char **lowered)
{
    *lowered = name;
    if (written->source_count == 0)
        return RISQ_OK;
    if (is_the_time(written, table, name)) {
        table = EVENTS_TABLE;
        name = written->time;
    }
    char *text;
    size_t size = strlen(name) + INTEGER_TEXT_SIZE;
    TRY(HOST_SCRATCH(context, text, (int64_t)size));
    snprintf(text, size, "%d:%s", (int)table, name);
    *lowered = text;
    return RISQ_OK;
}

typedef struct lowering {
    risq_context *context;
    const risq_features *written;
    graph *made;
    int32_t *numbers; /* of the written nodes, in `made` */
    const node *node; /* that is being lowered */
} lowering;

static risq_status add(const lowering *l, operation what, const int32_t *operands, int count,
                       int64_t value, int32_t *number)
{
    node made = {what, .value = value, .expression = l->node->expression,
                 .offset = l->node->offset};
    for (int i = 0; i < MOST_OPERANDS; i++)
        made.operands[i] = i < count ? operands[i] : NO_OPERAND;
    return graph_add(l->context, l->made, &made, number);
}

static risq_status add_named(const lowering *l, operation what, const char *name, int32_t *number)
{
    int32_t code;
    TRY(dictionary_add(l->context, l->made->names, name, (int64_t)strlen(name) + 1, &code));
    return add(l, what, NULL, 0, code, number);
}

/* Gives a list of keys one more: if(TABLE_COLUMN == table, 0, null). */
static risq_status confine_keys(const lowering *l, int32_t table, int32_t *keys)
{
    int32_t sides[2], choice[3], list[2] = {*keys};
    TRY(add_named(l, DO_COLUMN, TABLE_COLUMN, &sides[0]));
    TRY(add(l, DO_INTEGER, NULL, 0, table, &sides[1]));
    TRY(add(l, DO_EQUAL, sides, 2, 0, &choice[0]));
    TRY(add(l, DO_INTEGER, NULL, 0, 0, &choice[1]));
    TRY(add(l, DO_NULL, NULL, 0, 0, &choice[2]));
    TRY(add(l, DO_IF, choice, 3, 0, &list[1]));
    return add(l, DO_KEYS, list, 2, 0, keys);
}

/* Whether written keys are null in other tables' rows as it is, which the usual ones are. */
static bool are_confined(const lowering *l, int32_t keys)
{
    const graph *parsed = l->written->graph;
    for (; keys != NO_OPERAND; keys = parsed->nodes[keys].operands[0]) {
        const node *part = &parsed->nodes[parsed->nodes[keys].operands[1]];
        if (part->operation == DO_COLUMN &&
            !is_the_time(l->written, part->table, graph_name(parsed, part)))
            return true;
    }
    return false;
}

static risq_status lower_window(const lowering *l, int32_t *operands, int32_t *number)
{
    const int32_t *written = l->node->operands;
    window_shape shape = graph_shape(l->written->graph, l->node);
    window_extent extent = graph_extent(l->written->graph, shape.extent);
    bool has_of = written[WINDOW_OF] != NO_OPERAND || shape.source != l->node->table;
    if (!are_confined(l, written[WINDOW_KEYS]) ||
        (has_of && !are_confined(l, written[WINDOW_OF]))) {
        TRY(confine_keys(l, shape.source, &operands[WINDOW_KEYS]));
        if (has_of)
            TRY(confine_keys(l, l->node->table, &operands[WINDOW_OF]));
    }
    int32_t code;
    shape.source = EVENTS_TABLE;
    TRY(graph_add_shape(l->context, l->made, shape, &extent, &code));
    return add(l, DO_WINDOW, operands, MOST_OPERANDS, code, number);
}

static risq_status lower_node(const lowering *l, int32_t *number)
{
    const node *written = l->node;
    int32_t operands[MOST_OPERANDS];
    for (int i = 0; i < MOST_OPERANDS; i++)
        operands[i] =
            written->operands[i] == NO_OPERAND ? NO_OPERAND : l->numbers[written->operands[i]];
    if (written->operation == DO_WINDOW)
        return lower_window(l, operands, number);
    if (written->operation != DO_COLUMN && written->operation != DO_TEXT)
        return add(l, written->operation, operands, MOST_OPERANDS, written->value, number);
    const char *name = graph_name(l->written->graph, written);
    if (written->operation == DO_COLUMN)
        TRY(lower_name(l->context, l->written, written->table, name, &name));
    return add_named(l, written->operation, name, number);
}

static risq_status lower_graph(risq_context *context, const risq_features *written, graph **made)
{
    const graph *parsed = written->graph;
    lowering l = {.context = context, .written = written};
    TRY(graph_create(context, &l.made));
    TRY(HOST_SCRATCH(context, l.numbers, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        l.node = &parsed->nodes[number];
        TRY(lower_node(&l, &l.numbers[number]));
    }
    TRY(OWNED_ARRAY(context, l.made, l.made->expressions, parsed->expression_count));
    l.made->expression_count = parsed->expression_count;
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        l.made->expressions[i] = parsed->expressions[i];
        l.made->expressions[i].root = l.numbers[parsed->expressions[i].root];
    }
    *made = l.made;
    return RISQ_OK;
}

risq_status lower_features(risq_context *context, const risq_features *written,
                           const risq_features **lowered)
{
    *lowered = written;
    if (written->source_count == 0)
        return RISQ_OK;
    risq_features *made;
    TRY(NEW_OBJECT(context, made));
    made->count = written->count;
    made->names = written->names;
    made->type = written->type;
    made->has_windows = true;
    made->may_be_text = written->may_be_text;
    *lowered = made;
    TRY(lower_name(context, written, EVENTS_TABLE, written->time, &made->time));
    TRY(lower_graph(context, written, &made->graph));
    return list_inputs(context, made, NULL, made, &made->inputs, &made->input_count);
}
