#include "features/passes/excerpt.h"

#include <stdio.h>

typedef struct copier {
    risq_context *context;
    const excerpt_request *request;
    const graph *from;
    graph *to;
    int32_t *tables;
    int32_t *copies; /* by node */
} copier;

risq_status name_kept(risq_context *context, bool is_window, int32_t number, const char **name)
{
    char text[40];
    snprintf(text, sizeof text, "__risq_%s_%d", is_window ? "window" : "feature", number);
    return owned_text(context, scope_owner(context), text, name);
}

static bool is_kept(const excerpt_request *request, int32_t number)
{
    int32_t home = request->pass_of_node[number];
    return home != NO_PASS && home != request->pass;
}

static risq_status add_name(risq_context *context, dictionary *names, const char *name,
                            int32_t *code)
{
    return dictionary_add(context, names, name, (int64_t)strlen(name) + 1, code);
}

static risq_status renumber_table(copier *c, int32_t *table)
{
    int32_t code = -1;
    if (*table != c->tables[EVENTS_TABLE])
        TRY(add_name(c->context, c->to->sources, graph_source_name(c->from, *table), &code));
    c->tables[code + 1] = *table;
    *table = code + 1;
    return RISQ_OK;
}

/* What the node's `value` is a code for. */
static risq_status copy_value(copier *c, int32_t number, node *copy)
{
    const node *original = &c->from->nodes[number];
    const char *name;
    int32_t code;
    if (is_kept(c->request, number)) {
        copy->operation = DO_COLUMN;
        TRY(name_kept(c->context, true, number, &name));
        TRY(add_name(c->context, c->to->names, name, &code));
    } else if (original->operation == DO_COLUMN || original->operation == DO_TEXT) {
        TRY(add_name(c->context, c->to->names, graph_name(c->from, original), &code));
    } else if (original->operation == DO_WINDOW) {
        window_shape shape = graph_shape(c->from, original);
        window_extent extent = graph_extent(c->from, shape.extent);
        TRY(renumber_table(c, &shape.source));
        TRY(graph_add_shape(c->context, c->to, shape, &extent, &code));
    } else {
        return RISQ_OK;
    }
    copy->value = code;
    return RISQ_OK;
}

static risq_status copy_node(copier *c, int32_t number)
{
    node copy = c->from->nodes[number];
    for (int i = 0; i < MOST_OPERANDS; i++) {
        bool has_operand = copy.operands[i] != NO_OPERAND && !is_kept(c->request, number);
        copy.operands[i] = has_operand ? c->copies[copy.operands[i]] : NO_OPERAND;
    }
    copy.expression += c->request->count;
    TRY(renumber_table(c, &copy.table));
    TRY(copy_value(c, number, &copy));
    return graph_add(c->context, c->to, &copy, &c->copies[number]);
}

static risq_status copy_nodes(copier *c)
{
    const excerpt_request *request = c->request;
    bool *is_needed;
    TRY(HOST_SCRATCH(c->context, is_needed, c->from->node_count));
    TRY(HOST_SCRATCH(c->context, c->copies, c->from->node_count));
    for (int32_t i = 0; i < request->count; i++)
        is_needed[request->roots[i]] = true;
    for (int32_t number = c->from->node_count - 1; number >= 0; number--) {
        const int32_t *operands = c->from->nodes[number].operands;
        for (int i = 0; i < MOST_OPERANDS && is_needed[number] && !is_kept(request, number); i++)
            if (operands[i] != NO_OPERAND)
                is_needed[operands[i]] = true;
    }
    for (int32_t number = 0; number < c->from->node_count; number++)
        if (is_needed[number])
            TRY(copy_node(c, number));
    return RISQ_OK;
}

/* The whole's expressions follow the excerpt's own, uncounted, for its nodes to point at. */
static risq_status copy_expressions(copier *c)
{
    const graph *from = c->from;
    int32_t count = c->to->expression_count = c->request->count;
    TRY(OWNED_ARRAY(c->context, c->to, c->to->expressions, count + from->expression_count));
    memcpy(c->to->expressions + count, from->expressions,
           (size_t)from->expression_count * sizeof *from->expressions);
    for (int32_t i = 0; i < count; i++) {
        int32_t root = c->request->roots[i];
        c->to->expressions[i] = from->expressions[from->nodes[root].expression];
        c->to->expressions[i].root = c->copies[root];
    }
    return RISQ_OK;
}

static risq_status describe(risq_context *context, const excerpt_request *request, excerpt *made)
{
    const risq_features *whole = request->whole;
    risq_features *features = made->features;
    features->count = request->count;
    features->names = (const char **)request->names;
    features->time = features_time(whole, made->tables[EVENTS_TABLE]);
    features->type = whole->type;
    features->has_windows = features->graph->shapes->count > 0;
    features->may_be_text = true;
    features->source_count = features->graph->sources->count;
    TRY(OWNED_ARRAY(context, features, features->sources, features->source_count));
    for (int32_t i = 0; i < features->source_count; i++)
        features->sources[i] = whole->sources[made->tables[i + 1] - 1];
    return describe_inputs(context, features);
}

risq_status make_excerpt(risq_context *context, const excerpt_request *request, excerpt *made)
{
    copier c = {.context = context, .request = request, .from = request->whole->graph};
    TRY(NEW_OBJECT(context, made->features));
    TRY(HOST_SCRATCH(context, made->tables, request->whole->source_count + 1));
    scope_mark mark = scope_open(context);
    TRY(graph_create(context, &c.to));
    TRY(adopt(context, made->features, c.to));
    made->features->graph = c.to;
    c.tables = made->tables;
    c.tables[EVENTS_TABLE] = c.from->nodes[request->roots[0]].table;
    TRY(copy_nodes(&c));
    TRY(copy_expressions(&c));
    TRY(describe(context, request, made));
    scope_close(context, mark);
    return RISQ_OK;
}
