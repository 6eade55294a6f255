#include "frame/call.h"
#include "frame/group.h"
#include "graph/graph.h"

/* The count is cut into parts of about this many edges, between which it can be cancelled. */
enum { EDGES_A_PART = 1 << 23 };

static risq_status rank_by_degree(risq_context *context, const arc_lists *lists, int32_t *ranks)
{
    scope_mark mark = scope_open(context);
    risq_column *degrees;
    int32_t *order;
    TRY(column_allocate(context, RISQ_INT32, lists->nodes, &degrees));
    TRY(RUN(context, graph, read_degrees, .lists = *lists, .degrees = degrees->values->memory,
            .count = lists->nodes));
    TRY(arrange_rows(context, &(sort_key){.column = degrees}, 1, NULL, lists->nodes, &order, NULL));
    TRY(RUN(context, graph, rank_nodes, .order = order, .ranks = ranks, .count = lists->nodes));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status keep_rising_arcs(risq_context *context, const arc_lists *lists,
                                    const int32_t *ranks, count_triangles_args *count)
{
    arc_span *spans;
    edge_list rising = {0};
    int32_t *before;
    TRY(SCRATCH(context, spans, lists->nodes));
    TRY(SCRATCH(context, rising.targets, lists->arcs / 2 + 1));
    scope_mark mark = scope_open(context);
    TRY(count_rising_arcs(context, lists, ranks, &before, &rising.count));
    TRY(RUN(context, graph, list_rising_arcs, .lists = *lists, .labels = ranks,
            .flags_before = before, .edges = rising));
    TRY(RUN(context, graph, span_rising_arcs, .offsets = lists->offsets, .rising_before = before,
            .ranks = ranks, .spans = spans, .count = lists->nodes));
    scope_close(context, mark);
    count->spans = spans;
    count->targets = rising.targets;
    count->parts = (int32_t)(rising.count / EDGES_A_PART + 1);
    return RISQ_OK;
}

risq_status add_triangles(risq_context *context, const risq_graph *graph, risq_frame *table)
{
    size_t size = 0;
    int32_t *ranks;
    count_triangles_args count = {.nodes = graph->both.nodes, .work = {.size = &size}};
    TRY(SCRATCH(context, ranks, count.nodes));
    TRY(rank_by_degree(context, &graph->both, ranks));
    TRY(keep_rising_arcs(context, &graph->both, ranks, &count));
    TRY(ZEROED_SCRATCH(context, count.triangles, count.nodes));
    TRY(RUN_WITH(context, graph, count_triangles, &count));
    TRY(scratch_zeroed(context, (int64_t)size, 1, &count.work.memory));
    for (; count.part < count.parts; count.part++) {
        TRY(report_progress(context, "triangles", count.part, count.parts));
        TRY(RUN_WITH(context, graph, count_triangles, &count));
        TRY(wait_for_device(context));
    }
    report_triangles_args report = {
        .lists = graph->both, .ranks = ranks, .by_rank = count.triangles, .count = count.nodes};
    TRY(frame_add_new(context, table, "triangles", RISQ_INT64, &report.triangles));
    TRY(frame_add_new(context, table, "clustering", RISQ_FLOAT64, &report.clustering));
    return RUN_WITH(context, graph, report_triangles, &report);
}

static risq_status triangles(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    risq_frame *table;
    TRY(start_node_table(context, graph, &table));
    TRY(add_triangles(context, graph, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_triangles(risq_context *context, const risq_graph *graph,
                                 risq_frame **result)
{
    return PUBLIC_CALL(context, triangles(context, graph, result));
}
