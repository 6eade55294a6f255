/* Keys and aggregates are parsed into one graph, which is then read at two levels. What is inside a
 * key or an aggregate's call is bound to the rows. What is around them is bound to a frame of the
 * groups, in which each key and each call is a column. */
#include <stdio.h>

#include "expr/terms.h"
#include "frame/aggregates.h"
#include "frame/call.h"
#include "frame/compute.h"
#include "frame/group.h"
#include "risq/grouping.h"

typedef enum node_level { OF_ROWS, OF_GROUPS, LEVEL_COUNT } node_level;

enum { NODE_NAME_SIZE = 12 };

typedef struct bound_level {
    binding *bound;
    const nature *natures;
} bound_level;

typedef struct query {
    const risq_frame *frame;
    graph *parsed; /* the keys, and then the aggregates */
    int32_t key_count;
    const char **names; /* by expression */
    /* By node and level: 1 more than an expression that reads it there, or 0 if none does. */
    int32_t (*readers)[LEVEL_COUNT];
    int32_t *keys_of_nodes; /* the key that each stands for outside a call, or -1 */
    int32_t *sharing_calls; /* for each call, the next with the same operands, or -1 */
    bound_level rows;
    grouped_rows groups;
    risq_frame *by_group; /* the keys and calls, named by their nodes */
} query;

static risq_status parse_named(risq_context *context, query *q, const risq_named_text *given,
                               bool is_key)
{
    REQUIRE(context, given);
    const char *noun = is_key ? "key" : "aggregate";
    const char *text = given->text;
    if (!given->name || (!text && !is_key))
        return FAIL(context, RISQ_INVALID, "each %s needs a name%s", noun,
                    is_key ? "" : " and an expression");
    if (!text)
        TRY(quote_name(context, given->name, &text));
    char title[256];
    snprintf(title, sizeof title, "%s \"%.200s\"", noun, given->name);
    q->names[q->parsed->expression_count] = given->name;
    return graph_parse(context, q->parsed, title, text);
}

/* A node stands for the first key that has its name, or else its expression. */
static risq_status match_keys(risq_context *context, query *q)
{
    const graph *parsed = q->parsed;
    dictionary *names;
    int32_t *named;
    TRY(dictionary_create(context, &names));
    TRY(HOST_SCRATCH(context, named, q->key_count));
    TRY(HOST_SCRATCH(context, q->keys_of_nodes, parsed->node_count));
    memset(q->keys_of_nodes, -1, (size_t)parsed->node_count * sizeof *q->keys_of_nodes);
    for (int32_t key = q->key_count - 1, code; key >= 0; key--) {
        int32_t root = parsed->expressions[key].root;
        if (parsed->nodes[root].operation == DO_COLUMN || parsed->nodes[root].operation > DO_NULL)
            q->keys_of_nodes[root] = key;
        TRY(dictionary_add(context, names, q->names[key], (int64_t)strlen(q->names[key]), &code));
        named[code] = key;
    }
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation != DO_COLUMN)
            continue;
        const char *name = graph_name(parsed, &parsed->nodes[number]);
        int32_t code = dictionary_find(names, name, (int64_t)strlen(name));
        if (code >= 0)
            q->keys_of_nodes[number] = named[code];
    }
    return RISQ_OK;
}

static risq_status fail_bare_column(risq_context *context, const query *q, const node *leaf)
{
    const char *name = graph_name(q->parsed, leaf);
    const risq_column *column;
    TRY(frame_require(context, q->frame, name, &column));
    return FAIL(context, RISQ_INVALID,
                "\"%.200s\" is not a key, so a group has many values of it. Put it in an "
                "aggregate, such as sum or first.",
                name);
}

/* Passes a reader of a node on to its operands. */
static risq_status place_node(risq_context *context, query *q, int32_t number, node_level level)
{
    const node *written = &q->parsed->nodes[number];
    bool is_call = written->operation == DO_WINDOW;
    if (is_call && level == OF_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "an aggregate cannot be part of a key or of another aggregate. Add it as a "
                    "column first.");
    if (level == OF_GROUPS && q->keys_of_nodes[number] >= 0)
        return RISQ_OK;
    if (level == OF_GROUPS && written->operation == DO_COLUMN)
        return fail_bare_column(context, q, written);
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (written->operands[i] != NO_OPERAND)
            q->readers[written->operands[i]][is_call ? OF_ROWS : level] = q->readers[number][level];
    return RISQ_OK;
}

static risq_status place_nodes(risq_context *context, query *q)
{
    const graph *parsed = q->parsed;
    TRY(HOST_SCRATCH(context, q->readers, parsed->node_count));
    for (int32_t i = 0; i < parsed->expression_count; i++)
        q->readers[parsed->expressions[i].root][i < q->key_count ? OF_ROWS : OF_GROUPS] = i + 1;
    for (int32_t number = parsed->node_count - 1; number >= 0; number--) {
        for (node_level level = OF_ROWS; level < LEVEL_COUNT; level++) {
            const node *written = &parsed->nodes[number];
            const node whole = {.expression = q->readers[number][level] - 1};
            if (whole.expression >= 0)
                TRY(point_at(context, place_node(context, q, number, level), parsed,
                             written->expression == whole.expression ? written : &whole));
        }
    }
    return RISQ_OK;
}

static const char *name_node(int32_t number, char name[NODE_NAME_SIZE])
{
    snprintf(name, NODE_NAME_SIZE, "%d", number);
    return name;
}

/* Binds a copy of the graph in which the nodes of other levels are nulls, and those that `columns`
 * names are its columns. */
static risq_status bind_level(risq_context *context, const query *q, node_level level,
                              const risq_frame *columns, bound_level *made)
{
    graph *copy;
    TRY(HOST_SCRATCH(context, copy, 1));
    *copy = *q->parsed;
    TRY(HOST_SCRATCH(context, copy->nodes, copy->node_count));
    for (int32_t number = 0; number < copy->node_count; number++) {
        node *own = &copy->nodes[number];
        char name[NODE_NAME_SIZE];
        int32_t code = 0;
        *own = q->parsed->nodes[number];
        bool is_column = level == OF_GROUPS && frame_find(columns, name_node(number, name));
        if (q->readers[number][level] && !is_column)
            continue;
        if (is_column)
            TRY(dictionary_add(context, copy->names, name, (int64_t)strlen(name) + 1, &code));
        own->operation = is_column ? DO_COLUMN : DO_NULL;
        own->value = code;
        for (int i = 0; i < MOST_OPERANDS; i++)
            own->operands[i] = NO_OPERAND;
    }
    TRY(bind_graph(context, copy, columns, true, NULL, &made->bound));
    return find_natures(context, made->bound, &made->natures);
}

static bool is_call(const query *q, int32_t number)
{
    return q->parsed->nodes[number].operation == DO_WINDOW;
}

static risq_status require_number(risq_context *context, const query *q, const node *call,
                                  int operand)
{
    if (call->operands[operand] == NO_OPERAND)
        return RISQ_OK;
    const node *written = &q->parsed->nodes[call->operands[operand]];
    int32_t unused = q->rows.bound->term_of_node[call->operands[operand]];
    return point_at(context, to_real(context, q->rows.bound, &unused), q->parsed,
                    written->expression == call->expression ? written : call);
}

static risq_status check_calls(risq_context *context, const query *q)
{
    enum {
        OF_ANY_TYPE = 1 << WINDOW_COUNT | 1 << WINDOW_MIN | 1 << WINDOW_MAX | MATCHING_WINDOWS |
                      PICKING_WINDOWS
    };
    for (int32_t number = 0; number < q->parsed->node_count; number++) {
        const node *call = &q->parsed->nodes[number];
        if (!is_call(q, number))
            continue;
        if (!IS_AMONG(graph_shape(q->parsed, call).function, OF_ANY_TYPE))
            TRY(require_number(context, q, call, WINDOW_ARGUMENT));
        TRY(require_number(context, q, call, WINDOW_WHERE));
    }
    return RISQ_OK;
}

/* Some nodes as columns, in one pass. */
static risq_status compute_nodes(risq_context *context, bound_level level, expression *roots,
                                 int32_t count, const risq_column **columns)
{
    graph *own = (graph *)level.bound->graph; /* see bind_level */
    own->expressions = roots;
    own->expression_count = count;
    return compute_by_natures(context, level.bound, level.natures, columns);
}

/* Finds the groups, and starts both the result and `by_group` with their keys. */
static risq_status group_by_keys(risq_context *context, query *q, risq_frame **result)
{
    const risq_column **keys;
    TRY(HOST_SCRATCH(context, keys, q->key_count));
    TRY(compute_nodes(context, q->rows, q->parsed->expressions, q->key_count, keys));
    TRY(find_groups(context, keys, q->key_count, q->frame->rows, &q->groups));
    TRY(frame_create(context, q->groups.all.group_count, context->device, result));
    TRY(frame_create(context, q->groups.all.group_count, context->device, &q->by_group));
    for (int32_t key = 0; key < q->key_count; key++) {
        TRY(key_of_groups(context, &q->groups, keys[key], &keys[key]));
        TRY(frame_add(context, *result, q->names[key], keys[key]));
    }
    for (int32_t number = 0; number < q->parsed->node_count; number++) {
        char name[NODE_NAME_SIZE];
        int32_t key = q->readers[number][OF_GROUPS] ? q->keys_of_nodes[number] : -1;
        if (key >= 0)
            TRY(frame_add(context, q->by_group, name_node(number, name), keys[key]));
    }
    return RISQ_OK;
}

static risq_status link_calls(risq_context *context, query *q)
{
    dictionary *samples;
    int32_t *firsts;
    TRY(dictionary_create(context, &samples));
    TRY(HOST_SCRATCH(context, firsts, q->parsed->node_count));
    TRY(HOST_SCRATCH(context, q->sharing_calls, q->parsed->node_count));
    for (int32_t number = q->parsed->node_count - 1; number >= 0; number--) {
        const node *call = &q->parsed->nodes[number];
        if (!is_call(q, number))
            continue;
        int32_t known = samples->count, code;
        TRY(dictionary_add(context, samples, call->operands, sizeof call->operands, &code));
        q->sharing_calls[number] = code < known ? firsts[code] : -1;
        firsts[code] = number;
    }
    return RISQ_OK;
}

static risq_status compute_operands(risq_context *context, const query *q, const node *call,
                                    sample_source *source)
{
    const risq_column **targets[MOST_OPERANDS] = {[WINDOW_ARGUMENT] = &source->values[0],
                                                  [WINDOW_SECOND] = &source->values[1],
                                                  [WINDOW_WHERE] = &source->where};
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (targets[i] && call->operands[i] != NO_OPERAND)
            TRY(compute_nodes(context, q->rows, &(expression){.root = call->operands[i]}, 1,
                              targets[i]));
    return RISQ_OK;
}

/* The call numbered `first`, and all later ones with the same operands. */
static risq_status run_calls(risq_context *context, query *q, int32_t first)
{
    const graph *parsed = q->parsed;
    const node *call = &parsed->nodes[first];
    sample_source source = {0};
    sample drawn;
    for (int32_t number = first; number >= 0; number = q->sharing_calls[number])
        source.functions |= 1u << graph_shape(parsed, &parsed->nodes[number]).function;
    TRY(compute_operands(context, q, call, &source));
    TRY(draw_sample(context, &q->groups, &source, &drawn));
    for (int32_t number = first; number >= 0; number = q->sharing_calls[number]) {
        window_shape shape = graph_shape(parsed, &parsed->nodes[number]);
        const risq_column *values = NULL;
        char name[NODE_NAME_SIZE];
        TRY(point_at(context,
                     aggregate_sample(context, &drawn, shape.function, shape.level, &values),
                     parsed, &parsed->nodes[number]));
        TRY(frame_add(context, q->by_group, name_node(number, name), values));
    }
    return RISQ_OK;
}

static risq_status add_aggregates(risq_context *context, query *q, risq_frame *result)
{
    const graph *parsed = q->parsed;
    for (int32_t number = 0; number < parsed->node_count; number++) {
        char name[NODE_NAME_SIZE];
        if (!is_call(q, number) || frame_find(q->by_group, name_node(number, name)))
            continue;
        scope_mark mark = scope_open(context);
        TRY(report_progress(context, "aggregating", number, parsed->node_count));
        TRY(run_calls(context, q, number));
        scope_close(context, mark);
    }
    bound_level groups;
    TRY(bind_level(context, q, OF_GROUPS, q->by_group, &groups));
    int32_t count = parsed->expression_count - q->key_count;
    const risq_column **columns;
    TRY(HOST_SCRATCH(context, columns, count));
    if (count > 0)
        TRY(compute_nodes(context, groups, parsed->expressions + q->key_count, count, columns));
    for (int32_t i = 0; i < count; i++)
        TRY(frame_add(context, result, q->names[q->key_count + i], columns[i]));
    return RISQ_OK;
}

/* The frame is on the current device. */
static risq_status aggregate(risq_context *context, const risq_frame *frame,
                             const risq_named_text *keys, int64_t key_count,
                             const risq_named_text *aggregates, int64_t aggregate_count,
                             risq_frame **result)
{
    TRY(check_list(context, "keys", keys, key_count));
    TRY(check_list(context, "aggregates", aggregates, aggregate_count));
    if (key_count + aggregate_count > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "there may be up to %d keys and aggregates",
                    RISQ_MOST_FEATURES);
    query q = {.frame = frame, .key_count = (int32_t)key_count};
    TRY(HOST_SCRATCH(context, q.names, key_count + aggregate_count));
    TRY(graph_create(context, &q.parsed));
    q.parsed->is_grouped = true;
    for (int64_t i = 0; i < key_count; i++)
        TRY(parse_named(context, &q, &keys[i], true));
    for (int64_t i = 0; i < aggregate_count; i++)
        TRY(parse_named(context, &q, &aggregates[i], false));
    TRY(match_keys(context, &q));
    TRY(link_calls(context, &q));
    TRY(place_nodes(context, &q));
    TRY(bind_level(context, &q, OF_ROWS, frame, &q.rows));
    TRY(check_calls(context, &q));
    TRY(group_by_keys(context, &q, result));
    return add_aggregates(context, &q, *result);
}

static risq_status aggregate_frame(risq_context *context, const risq_frame *frame,
                                   const risq_named_text *keys, int64_t key_count,
                                   const risq_named_text *aggregates, int64_t aggregate_count,
                                   risq_frame **result)
{
    risq_device home;
    risq_frame *made;
    TRY(start_frame_call(context, &frame, SORT_SECONDS_A_ROW, &home));
    TRY(aggregate(context, frame, keys, key_count, aggregates, aggregate_count, &made));
    return finish_frame_call(context, made, home, result);
}

risq_status risq_frame_aggregate(risq_context *context, const risq_frame *frame,
                                 const risq_named_text *keys, int64_t key_count,
                                 const risq_named_text *aggregates, int64_t aggregate_count,
                                 risq_frame **result)
{
    return PUBLIC_CALL(context, aggregate_frame(context, frame, keys, key_count, aggregates,
                                                aggregate_count, result));
}

static risq_status count_values(risq_context *context, const risq_frame *frame,
                                const risq_named_text *keys, int64_t key_count, const char *name,
                                risq_frame **result)
{
    const risq_named_text count = {name ? name : "count", "count()"};
    for (int64_t i = 0; keys && i < key_count; i++)
        if (keys[i].name && strcmp(keys[i].name, count.name) == 0)
            return FAIL(context, RISQ_INVALID,
                        "a key is called \"%.200s\" too. Pass another name for the counts.",
                        count.name);
    risq_device home;
    risq_frame *counted;
    int32_t *order;
    TRY(start_frame_call(context, &frame, SORT_SECONDS_A_ROW, &home));
    TRY(aggregate(context, frame, keys, key_count, &count, 1, &counted));
    const sort_key commonest = {counted->columns[key_count], .is_descending = true};
    TRY(arrange_rows(context, &commonest, 1, NULL, counted->rows, &order, NULL));
    TRY(frame_take(context, counted, order, counted->rows, &frame));
    return finish_frame_call(context, frame, home, result);
}

risq_status risq_frame_value_counts(risq_context *context, const risq_frame *frame,
                                    const risq_named_text *keys, int64_t key_count,
                                    const char *name, risq_frame **result)
{
    return PUBLIC_CALL(context, count_values(context, frame, keys, key_count, name, result));
}
