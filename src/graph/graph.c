#include "graph/graph.h"

#include "frame/call.h"
#include "frame/group.h"
#include "frame/known_values.h"
#include "frame/matching.h"
#include "graph/nodes.h"
#include "graph/weights.h"
#include "primitives/primitives.h"

static const risq_graph_options graph_defaults = {
    .size = sizeof graph_defaults, .source = "source", .target = "target"};

void risq_graph_defaults(risq_graph_options *options, size_t size)
{
    write_sized(options, size, &graph_defaults, sizeof graph_defaults);
}

risq_status start_graph(risq_context *context, const risq_column *ids, risq_device home,
                        risq_graph **graph)
{
    TRY(NEW_OBJECT(context, *graph));
    (*graph)->info = (risq_graph_info){
        .size = sizeof(risq_graph_info), .nodes = ids->rows, .device = context->device};
    (*graph)->home = home;
    (*graph)->ids = ids;
    return adopt(context, *graph, ids);
}

static risq_status keep_lists(risq_context *context, risq_graph *graph, const adjacency *made,
                              arc_lists *lists)
{
    *lists = made->lists;
    return adopt(context, graph, made);
}

risq_status link_graph(risq_context *context, risq_graph *graph, const edge_list *edges,
                       bool is_directed, bool counts_repeats)
{
    const adjacency *made;
    int32_t nodes = (int32_t)graph->info.nodes;
    graph->info.directed = is_directed;
    graph->info.weighted = edges->weights || counts_repeats;
    TRY(list_undirected(context, edges, nodes, counts_repeats, &made));
    TRY(keep_lists(context, graph, made, &graph->both));
    if (!is_directed) {
        uint64_t lanes[REDUCTION_LANES];
        REDUCE(context, lanes, graph, count_loops, .lists = graph->both, .count = nodes);
        graph->out = graph->in = graph->both;
        graph->info.edges = (graph->both.arcs + (int64_t)lanes[0]) / 2;
        return RISQ_OK;
    }
    TRY(list_directed(context, edges, nodes, counts_repeats, &made));
    TRY(keep_lists(context, graph, made, &graph->out));
    TRY(list_reversed(context, &graph->out, &made));
    graph->info.edges = graph->out.arcs;
    return keep_lists(context, graph, made, &graph->in);
}

static bool ids_can_match(const risq_column *a, const risq_column *b)
{
    return a->is_untyped || b->is_untyped || a->rows == 0 || b->rows == 0 ||
           types_can_match(a->view.type, b->view.type);
}

/* Integers meet floats as float64, which would make one node of several long ids. The columns are
 * on the current device. */
static risq_status refuse_rounded_ids(risq_context *context, const risq_column *const *parts,
                                      int count)
{
    const uint64_t most_exact = UINT64_C(1) << 53;
    bool has_floats = false;
    for (int i = 0; i < count; i++)
        has_floats |=
            type_is_real(parts[i]->view.type) && !parts[i]->is_untyped && parts[i]->rows > 0;
    for (int i = 0; i < count && has_floats; i++) {
        key_survey found;
        if (!type_is_integer(parts[i]->view.type))
            continue;
        TRY(survey_key(context, parts[i], &found));
        uint64_t zero = parts[i]->view.type == RISQ_UINT64 ? 0 : SIGN_BIT,
                 least = found.values.least;
        bool is_empty = least == UINT64_MAX && found.first_missing >= 0;
        if (parts[i]->rows > 0 && !is_empty &&
            (least + found.range > zero + most_exact || (zero && least < zero - most_exact)))
            return FAIL(context, RISQ_INVALID,
                        "some ids are floats, and others are integers beyond 2^53, which floats "
                        "cannot tell apart. Make them all integers; in pandas, Int64 holds nulls.");
    }
    return RISQ_OK;
}

/* Numbers the sources, the targets and the further nodes together. */
static risq_status number_ends(risq_context *context, const risq_frame *frame,
                               const risq_graph_options *options, edge_list *edges,
                               const risq_column **ids)
{
    const char *names[] = {options->source, options->target, "nodes"};
    const risq_column *parts[] = {NULL, NULL, options->nodes}, *all;
    int part_count = options->nodes ? 3 : 2;
    int64_t rows = 2 * frame->rows + (options->nodes ? options->nodes->rows : 0);
    if (rows > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "a graph is made from fewer than 2^31 ids, two a row, and these are %lld",
                    (long long)rows);
    TRY(SCRATCH(context, edges->sources, rows));
    edges->targets = edges->sources + frame->rows;
    scope_mark mark = scope_open(context);
    for (int i = 0; i < part_count; i++) {
        if (!parts[i])
            TRY(frame_require(context, frame, names[i], &parts[i]));
        if (!ids_can_match(parts[0], parts[i]))
            return FAIL(context, RISQ_INVALID,
                        "the ids cannot match: \"%.200s\" holds %s, and \"%.200s\" holds %s. Cast "
                        "one of them.",
                        names[0], type_name(parts[0]->view.type), names[i],
                        type_name(parts[i]->view.type));
        review_key_spelling(context, parts[0], parts[i]);
        TRY(column_move(context, parts[i], context->device, &parts[i]));
    }
    TRY(refuse_rounded_ids(context, parts, part_count));
    TRY(locate(context, column_concatenate(context, parts, part_count, &all), "the ids"));
    TRY(number_ids(context, all, edges->sources, ids));
    return scope_close_around(context, mark, *ids);
}

risq_status graph_of_edges(risq_context *context, const risq_frame *frame,
                           const risq_graph_options *given, risq_graph **graph)
{
    risq_graph_options options = graph_defaults;
    TRY(read_sized(context, given, &options, sizeof options));
    REQUIRE(context, options.source);
    REQUIRE(context, options.target);
    TRY(check_frame(context, frame));
    TRY(choose_device(context, frame->device, GRAPH_SECONDS_A_ROW * (double)frame->rows));
    edge_list edges = {.count = frame->rows};
    const risq_column *ids;
    TRY(number_ends(context, frame, &options, &edges, &ids));
    if (options.weight)
        TRY(weigh_edges(context, frame, options.weight, &edges.weights));
    TRY(start_graph(context, ids, frame->device, graph));
    return link_graph(context, *graph, &edges, options.directed, false);
}

static risq_status create(risq_context *context, const risq_frame *frame,
                          const risq_graph_options *options, risq_graph **graph)
{
    risq_graph *made;
    TRY(graph_of_edges(context, frame, options, &made));
    return hand_over(context, made, graph);
}

risq_status risq_graph_create(risq_context *context, const risq_frame *edges,
                              const risq_graph_options *options, risq_graph **graph)
{
    return PUBLIC_CALL(context, create(context, edges, options, graph));
}

void risq_graph_free(risq_graph *graph)
{
    release(graph);
}

const risq_graph_info *risq_graph_describe(const risq_graph *graph)
{
    return graph ? &graph->info : NULL;
}

risq_status enter_graph(risq_context *context, const risq_graph *graph)
{
    REQUIRE(context, graph);
    return stay_on_device(context, graph->info.device);
}

risq_status start_node_table(risq_context *context, const risq_graph *graph, risq_frame **table)
{
    TRY(enter_graph(context, graph));
    TRY(frame_create(context, graph->info.nodes, context->device, table));
    return frame_add(context, *table, "node", graph->ids);
}

risq_status find_nodes(risq_context *context, const risq_graph *graph, const risq_column *ids,
                       const int32_t **nodes, int64_t *found)
{
    const risq_column *columns[] = {ids, graph->ids};
    const risq_frame *frames[2];
    matching matches;
    if (!ids_can_match(ids, graph->ids))
        return FAIL(context, RISQ_INVALID, "its ids are %s, and the graph's are %s",
                    type_name(ids->view.type), type_name(graph->ids->view.type));
    TRY(column_move(context, ids, context->device, &columns[0]));
    TRY(refuse_rounded_ids(context, columns, 2));
    for (int side = 0; side < 2; side++) {
        risq_frame *frame;
        if (columns[side]->rows == 0) { /* its type does not matter */
            risq_column *untyped;
            TRY(column_of_nulls(context, 0, &untyped));
            columns[side] = untyped;
        }
        TRY(frame_create(context, columns[side]->rows, columns[side]->device, &frame));
        TRY(frame_add(context, frame, "node", columns[side]));
        frames[side] = frame;
    }
    TRY(match_keys(context, frames, &(risq_join_key){.left = "node"}, 1, &matches));
    _Static_assert((int)NO_MATCH == (int)NO_NODE, "a leader among distinct ids is a node");
    *nodes = matches.left->view.values;
    *found = matches.matched;
    return RISQ_OK;
}

risq_status find_starts(risq_context *context, const risq_graph *graph, const risq_column *ids,
                        const char *name, const int32_t **nodes)
{
    int64_t found = 0;
    TRY(locate(context, find_nodes(context, graph, ids, nodes, &found), "%s", name));
    if (found == 0 && ids->rows > 0)
        return FAIL(context, RISQ_INVALID, "%s: none of its ids is a node of the graph", name);
    if (found < ids->rows)
        warn(context, "%s: left out %lld of its %lld ids, which are not nodes of the graph", name,
             (long long)(ids->rows - found), (long long)ids->rows);
    return RISQ_OK;
}

static risq_status list_edges(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    TRY(enter_graph(context, graph));
    const arc_lists *out = &graph->out;
    edge_list edges = {.targets = out->targets, .weights = out->weights, .count = out->arcs};
    if (graph->info.directed) {
        TRY(SCRATCH(context, edges.sources, edges.count));
        TRY(RUN(context, graph, list_arc_sources, .lists = *out, .sources = edges.sources));
    } else {
        TRY(rising_edges(context, out, NULL, &edges));
    }
    risq_frame *table;
    const risq_column *ids;
    double *weights;
    TRY(frame_create(context, edges.count, context->device, &table));
    TRY(column_take(context, graph->ids, edges.sources, edges.count, &ids));
    TRY(frame_add(context, table, "source", ids));
    TRY(column_take(context, graph->ids, edges.targets, edges.count, &ids));
    TRY(frame_add(context, table, "target", ids));
    if (edges.weights) {
        TRY(frame_add_new(context, table, "weight", RISQ_FLOAT64, &weights));
        TRY(copy_memory(context, weights, edges.weights, edges.count * (int64_t)sizeof *weights));
    }
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_edges(risq_context *context, const risq_graph *graph, risq_frame **edges)
{
    return PUBLIC_CALL(context, list_edges(context, graph, edges));
}
