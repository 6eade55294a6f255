#include "frame/call.h"
#include "graph/graph.h"
#include "graph/weights.h"

/* `degrees` and `strengths` may each be NULL. */
static risq_status measure(risq_context *context, const arc_lists *lists, bool doubles_loops,
                           int32_t *degrees, double *strengths)
{
    if (strengths)
        TRY(sum_weights_in_runs(context, lists->weights, lists->arcs, lists->offsets, lists->nodes,
                                strengths));
    return RUN(context, graph, read_degrees, .lists = *lists, .doubles_loops = doubles_loops,
               .degrees = degrees, .strengths = strengths, .count = lists->nodes);
}

risq_status node_strengths(risq_context *context, const arc_lists *lists, bool doubles_loops,
                           double **strengths)
{
    TRY(SCRATCH(context, *strengths, lists->nodes));
    return measure(context, lists, doubles_loops, NULL, *strengths);
}

risq_status add_degrees(risq_context *context, const risq_graph *graph, risq_frame *table)
{
    const char *degree_names[] = {"degree", "in_degree", "out_degree"};
    const char *strength_names[] = {"strength", "in_strength", "out_strength"};
    add_directions_args all = {.count = table->rows};
    int kinds = graph->info.directed ? COUNT_OF(degree_names) : 1;
    for (int i = 0; i < kinds; i++)
        TRY(frame_add_new(context, table, degree_names[i], RISQ_INT32, &all.degrees[i]));
    for (int i = 0; i < kinds && graph->info.weighted; i++)
        TRY(frame_add_new(context, table, strength_names[i], RISQ_FLOAT64, &all.strengths[i]));
    if (graph->info.directed) {
        TRY(measure(context, &graph->in, false, all.degrees[1], all.strengths[1]));
        TRY(measure(context, &graph->out, false, all.degrees[2], all.strengths[2]));
        TRY(RUN_WITH(context, graph, add_directions, &all));
    } else {
        TRY(measure(context, &graph->both, true, all.degrees[0], all.strengths[0]));
    }
    return RISQ_OK;
}

static risq_status degree(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    risq_frame *table;
    TRY(start_node_table(context, graph, &table));
    TRY(add_degrees(context, graph, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_degree(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    return PUBLIC_CALL(context, degree(context, graph, result));
}
