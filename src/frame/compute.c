#include "frame/compute.h"

/* Whether a node's values are all 0, 1 or null. A constant may be, since true and false are
 * integers, but only a condition makes the whole one. Choices take the greater of two. */
typedef enum truth { MAY_BE_TRUTH, IS_TRUTH, IS_NO_TRUTH } truth;

typedef struct nature {
    truth truth;
    const char *zone;
    const risq_column *bare;
} nature;

static nature either_nature(nature a, nature b)
{
    return (nature){MAX(a.truth, b.truth), a.zone ? a.zone : b.zone, NULL};
}

static nature nature_of(const binding *bound, const node *each, const nature *known)
{
    const int32_t *operands = each->operands;
    const nature plain = {IS_NO_TRUTH, NULL, NULL};
    operation what = each->operation;
    if (what == DO_COLUMN) {
        const risq_column *column =
            frame_find(bound->tables[each->table], graph_name(bound->graph, each));
        return (nature){column->view.type == RISQ_BOOL ? IS_TRUTH : IS_NO_TRUTH, column->zone,
                        column};
    }
    if (what == DO_NULL || (what == DO_INTEGER && (uint64_t)each->value <= 1))
        return (nature){MAY_BE_TRUTH, NULL, NULL};
    if ((what >= DO_EQUAL && what <= DO_NOT) || what == DO_AND || what == DO_OR ||
        what == DO_IS_NULL)
        return (nature){IS_TRUTH, NULL, NULL};
    if (what == DO_IF || what == DO_COALESCE)
        return either_nature(known[operands[what == DO_IF]], known[operands[1 + (what == DO_IF)]]);
    if (what == DO_ADD || what == DO_SUBTRACT)
        return either_nature(plain, either_nature(known[operands[0]], known[operands[1]]));
    if (what == DO_WINDOW && IS_AMONG(graph_shape(bound->graph, each).function, PICKING_WINDOWS))
        return either_nature(known[operands[WINDOW_ARGUMENT]], known[operands[WINDOW_ARGUMENT]]);
    return plain;
}

static risq_status give_zone(risq_context *context, const char *zone, const risq_column **column)
{
    risq_column *zoned;
    TRY(column_share(context, *column, &zoned));
    *column = zoned;
    return owned_text(context, zoned, zone, &zoned->zone);
}

/* The column that an expression is already, or NULL. */
static risq_status find_ready(risq_context *context, const binding *bound, const term *whole,
                              risq_type type, const risq_column **column)
{
    risq_column *nulls;
    *column = NULL;
    if (whole->operation == DO_COLUMN && whole->column->view.type == type)
        *column = whole->column;
    if (whole->operation != DO_NULL)
        return RISQ_OK;
    TRY(column_of_nulls(context, bound->rows, &nulls));
    *column = nulls;
    return RISQ_OK;
}

risq_status find_natures(risq_context *context, const binding *bound, const nature **found)
{
    nature *natures;
    TRY(HOST_SCRATCH(context, natures, bound->graph->node_count));
    for (int32_t i = 0; i < bound->graph->node_count; i++)
        natures[i] = nature_of(bound, &bound->graph->nodes[i], natures);
    *found = natures;
    return RISQ_OK;
}

risq_status compute_by_natures(risq_context *context, binding *bound, const nature *natures,
                               const risq_column **columns)
{
    const graph *parsed = bound->graph;
    risq_type *types;
    TRY(HOST_SCRATCH(context, types, parsed->expression_count));
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        int32_t root = parsed->expressions[i].root;
        const term *whole = &bound->terms[bound->term_of_node[root]];
        bool is_truth = natures[root].truth == IS_TRUTH && whole->type == RISQ_INT64;
        types[i] = is_truth ? RISQ_BOOL : whole->type;
        columns[i] = natures[root].bare;
        if (!columns[i])
            TRY(find_ready(context, bound, whole, types[i], &columns[i]));
    }
    TRY(evaluate_typed(context, bound, types, columns));
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        const char *zone = natures[parsed->expressions[i].root].zone;
        if (zone && type_is_time(types[i]) && !columns[i]->zone)
            TRY(give_zone(context, zone, &columns[i]));
    }
    return RISQ_OK;
}

risq_status compute_naturally(risq_context *context, binding *bound, const risq_column **columns)
{
    const nature *natures;
    TRY(find_natures(context, bound, &natures));
    return compute_by_natures(context, bound, natures, columns);
}

risq_status compute_column(risq_context *context, const risq_frame *frame, const char *title,
                           const char *text, const risq_column **column)
{
    *column = frame_find(frame, text);
    if (*column)
        return RISQ_OK;
    graph *parsed;
    binding *bound;
    TRY(graph_create(context, &parsed));
    TRY(graph_parse(context, parsed, title, text));
    if (parsed->shapes->count > 0)
        return FAIL(context, RISQ_INVALID,
                    "%s cannot hold a window. Make it a column first, with with_columns.", title);
    TRY(bind_graph(context, parsed, frame, true, NULL, &bound));
    return compute_naturally(context, bound, column);
}
