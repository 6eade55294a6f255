#include "frame/call.h"
#include "graph/graph.h"
#include "graph/nodes.h"
#include "primitives/primitives.h"

enum { FIRST_ARCS = 2, ROOT_SAMPLES = 64 };

/* The set with the most arcs, by a sample. Any other would give the same result, more slowly. */
static risq_status guess_largest(risq_context *context, const arc_lists *lists,
                                 const int32_t *roots, int32_t *largest)
{
    int32_t samples[ROOT_SAMPLES], *drawn;
    TRY(SCRATCH(context, drawn, ROOT_SAMPLES));
    TRY(RUN(context, graph, sample_roots, .lists = *lists, .roots = roots, .samples = drawn,
            .count = ROOT_SAMPLES));
    TRY(DOWNLOAD(context, samples, drawn, ROOT_SAMPLES));
    for (int i = 0, most = 0; i < ROOT_SAMPLES; i++) {
        int same = 0;
        for (int j = i; j < ROOT_SAMPLES; j++)
            same += samples[j] == samples[i];
        if (same > most) {
            most = same;
            *largest = samples[i];
        }
    }
    return RISQ_OK;
}

static risq_status find_roots(risq_context *context, const arc_lists *lists, const int32_t *labels,
                              int32_t *roots)
{
    node_sets sets = {.labels = labels};
    int32_t largest = NO_NODE;
    TRY(SCRATCH(context, sets.parents, lists->nodes));
    TRY(enumerate_rows(context, sets.parents, lists->nodes));
    for (int32_t nth = 0; nth < FIRST_ARCS; nth++)
        TRY(RUN(context, graph, join_nth_arcs, .lists = *lists, .sets = sets, .nth = nth,
                .count = lists->nodes));
    TRY(find_set_roots(context, sets.parents, lists->nodes, roots));
    if (lists->arcs > 0)
        TRY(guess_largest(context, lists, roots, &largest));
    TRY(RUN(context, graph, join_other_arcs, .lists = *lists, .sets = sets, .roots = roots,
            .skipped = largest));
    return find_set_roots(context, sets.parents, lists->nodes, roots);
}

risq_status add_components(risq_context *context, const arc_lists *lists, const int32_t *labels,
                           const char *name, const char *size_name, risq_frame *table)
{
    int32_t *components, count;
    uint64_t *sizes, *members;
    TRY(frame_add_new(context, table, name, RISQ_INT32, &components));
    TRY(frame_add_new(context, table, size_name, RISQ_INT64, &sizes));
    TRY(find_roots(context, lists, labels, components));
    TRY(renumber_labels(context, components, lists->nodes, &count));
    TRY(ZEROED_SCRATCH(context, members, count));
    TRY(RUN(context, graph, count_members, .numbers = components, .buckets = members,
            .count = lists->nodes));
    return GATHER(context, sizes, members, components, lists->nodes);
}

static risq_status components(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    risq_frame *table;
    TRY(start_node_table(context, graph, &table));
    TRY(add_components(context, &graph->both, NULL, "component", "component_size", table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_components(risq_context *context, const risq_graph *graph,
                                  risq_frame **result)
{
    return PUBLIC_CALL(context, components(context, graph, result));
}
