/* Linking the nodes that share a value. */
#include "core/checks.h"
#include "frame/call.h"
#include "graph/graph.h"
#include "graph/nodes.h"
#include "primitives/primitives.h"

typedef struct attribute {
    const adjacency *holders; /* from each value to the nodes that have it */
    int32_t *pairs;           /* for each value */
    int64_t pair_count;
} attribute;

/* `values` ascend, so empty text would be the first. */
static risq_status warn_of_blanks(risq_context *context, const char *name,
                                  const risq_column *values)
{
    int32_t code;
    int64_t size;
    if (values->view.type != RISQ_TEXT || values->rows == 0)
        return RISQ_OK;
    TRY(download(context, &code, values->view.values, sizeof code));
    (void)dictionary_entry(values->dictionary, code, &size);
    if (size == 0)
        warn(context,
             "\"%.200s\" has empty text, which links nodes as any other value does. If it means "
             "unknown, make it null.",
             name);
    return RISQ_OK;
}

static risq_status list_holders(risq_context *context, const char *name, const risq_column *column,
                                int32_t *nodes, int64_t node_count, const adjacency **holders)
{
    scope_mark mark = scope_open(context);
    edge_list held = {.targets = nodes, .count = column->rows};
    const risq_column *values;
    TRY(SCRATCH(context, held.sources, held.count));
    TRY(column_move(context, column, context->device, &column));
    TRY(number_ids(context, column, held.sources, &values));
    TRY(warn_of_blanks(context, name, values));
    TRY(list_directed(context, &held, (int32_t)MAX(values->rows, node_count), false, holders));
    return scope_close_around(context, mark, *holders);
}

static risq_status count_pairs(risq_context *context, attribute *shared, int64_t max_shared,
                               int64_t *hubs)
{
    const arc_lists *holders = &shared->holders->lists;
    uint64_t lanes[REDUCTION_LANES];
    TRY(SCRATCH(context, shared->pairs, holders->nodes + INT64_C(1)));
    REDUCE(context, lanes, graph, count_holder_pairs, .holders = *holders, .max_shared = max_shared,
           .pairs = shared->pairs, .count = holders->nodes);
    shared->pair_count = (int64_t)lanes[SHARED_PAIRS];
    *hubs += (int64_t)lanes[SHARED_HUBS];
    return RISQ_OK;
}

static risq_status list_pairs(risq_context *context, const attribute *shared, int64_t count,
                              edge_list *edges)
{
    TRY(SCRATCH(context, edges->sources, edges->count));
    TRY(SCRATCH(context, edges->targets, edges->count));
    for (int64_t i = 0, first = 0; i < count; first += shared[i++].pair_count) {
        const arc_lists *holders = &shared[i].holders->lists;
        TRY(prefix_sums(context, shared[i].pairs, holders->nodes));
        TRY(RUN(context, graph, pair_holders, .holders = *holders, .pairs_before = shared[i].pairs,
                .edges = {.sources = edges->sources + first, .targets = edges->targets + first},
                .count = shared[i].pair_count));
    }
    return RISQ_OK;
}

static risq_status check_arguments(risq_context *context, const char *node, const char *const *by,
                                   int64_t by_count, int64_t max_shared)
{
    REQUIRE(context, node);
    TRY(check_list(context, "by", by, by_count));
    if (by_count == 0)
        return FAIL(context, RISQ_INVALID, "by must name at least one column");
    for (int64_t i = 0; i < by_count; i++) {
        REQUIRE(context, by[i]);
        for (int64_t j = 0; j < i; j++)
            if (strcmp(by[i], by[j]) == 0)
                return FAIL(context, RISQ_INVALID, "by names \"%.200s\" twice", by[i]);
    }
    TRY(check_between(context, "max_shared", max_shared, 2, INT64_MAX));
    return RISQ_OK;
}

risq_status graph_of_shared(risq_context *context, const risq_frame *frame, const char *node,
                            const char *const *by, int64_t by_count, int64_t max_shared,
                            risq_graph **graph)
{
    const risq_column *column, *ids;
    int32_t *nodes;
    risq_graph *made;
    TRY(check_frame(context, frame));
    TRY(check_arguments(context, node, by, by_count, max_shared));
    TRY(frame_require(context, frame, node, &column));
    TRY(choose_device(context, frame->device, GRAPH_SECONDS_A_ROW * (double)frame->rows));
    TRY(column_move(context, column, context->device, &column));
    TRY(SCRATCH(context, nodes, frame->rows));
    TRY(number_ids(context, column, nodes, &ids));
    TRY(start_graph(context, ids, frame->device, &made));

    attribute *shared;
    edge_list edges = {0};
    TRY(HOST_SCRATCH(context, shared, by_count));
    for (int64_t i = 0; i < by_count; i++) {
        TRY(frame_require(context, frame, by[i], &column));
        TRY(list_holders(context, by[i], column, nodes, ids->rows, &shared[i].holders));
        TRY(count_pairs(context, &shared[i], max_shared, &made->info.hubs));
        edges.count += shared[i].pair_count;
        if (edges.count > MOST_EDGES)
            return FAIL(context, RISQ_INVALID,
                        "sharing \"%.200s\" would bring the links to %lld, and a graph has fewer "
                        "than 2^30. Lower max_shared.",
                        by[i], (long long)edges.count);
    }
    TRY(list_pairs(context, shared, by_count, &edges));
    *graph = made;
    return link_graph(context, made, &edges, false, true);
}

static risq_status from_shared(risq_context *context, const risq_frame *frame, const char *node,
                               const char *const *by, int64_t by_count, int64_t max_shared,
                               risq_graph **graph)
{
    risq_graph *made;
    TRY(graph_of_shared(context, frame, node, by, by_count, max_shared, &made));
    return hand_over(context, made, graph);
}

risq_status risq_graph_from_shared(risq_context *context, const risq_frame *frame, const char *node,
                                   const char *const *by, int64_t by_count, int64_t max_shared,
                                   risq_graph **graph)
{
    return PUBLIC_CALL(context, from_shared(context, frame, node, by, by_count, max_shared, graph));
}
