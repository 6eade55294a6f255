/* Breadth-first search and core numbers. */
#include "core/checks.h"
#include "core/names.h"
#include "frame/call.h"
#include "graph/graph.h"

enum { STEPS_A_REPORT = 1024 };

static risq_status run_wave(risq_context *context, const char *stage, wave_state state,
                            advance_wave_args *wave)
{
    int64_t room = (int64_t)wave->lists.nodes + wave->lists.arcs / STRETCH_ARCS;
    wave->steps = STEPS_A_REPORT;
    TRY(SCRATCH(context, wave->queue, room));
    TRY(SCRATCH(context, wave->words, WAVE_WORDS));
    TRY(UPLOAD(context, wave->state, &state, 1));
    while (state.step != WAVE_ENDED) {
        TRY(report_progress(context, stage, state.head, room));
        TRY(fill_memory(context, wave->words, 0, WAVE_WORDS * sizeof *wave->words));
        TRY(RUN_WITH(context, graph, advance_wave, wave));
        TRY(DOWNLOAD(context, &state, wave->state, 1));
    }
    return RISQ_OK;
}

static const risq_graph_bfs_options bfs_defaults = {sizeof bfs_defaults, "out", INT64_MAX};

void risq_graph_bfs_defaults(risq_graph_bfs_options *options, size_t size)
{
    write_sized(options, size, &bfs_defaults, sizeof bfs_defaults);
}

static risq_status choose_lists(risq_context *context, const risq_graph *graph,
                                const char *direction, arc_lists *lists)
{
    const char *const directions[] = {"out", "in", "both", NULL};
    const arc_lists choices[] = {graph->out, graph->in, graph->both};
    int chosen;
    REQUIRE(context, direction);
    TRY(choose_among(context, "direction", direction, directions, &chosen));
    *lists = choices[chosen];
    return RISQ_OK;
}

risq_status add_distances(risq_context *context, const risq_graph *graph,
                          const risq_column *sources, const risq_graph_bfs_options *options,
                          risq_frame *table)
{
    advance_wave_args wave = {.max_depth = (int32_t)MIN(options->max_depth, INT32_MAX)};
    const int32_t *starts;
    risq_column *distances;
    int64_t size = table->rows * (int64_t)sizeof *wave.values;
    TRY(choose_lists(context, graph, options->direction, &wave.lists));
    TRY(find_starts(context, graph, sources, "sources", &starts));
    TRY(column_allocate(context, RISQ_INT32, table->rows, &distances));
    wave.values = distances->values->memory;
    TRY(SCRATCH(context, wave.parents, table->rows));
    TRY(fill_memory(context, wave.values, 0xFF, size));
    TRY(fill_memory(context, wave.parents, 0xFF, size));
    TRY(RUN(context, graph, place_sources, .nodes = starts, .distances = wave.values,
            .count = sources->rows));
    TRY(run_wave(context, "search", (wave_state){.step = WAVE_QUEUE_LEVEL}, &wave));

    const risq_column *column = distances;
    TRY(mask_value(context, UNREACHED, &column));
    TRY(frame_add(context, table, "distance", column));
    TRY(column_take_or_null(context, graph->ids, wave.parents, table->rows, &column));
    return frame_add(context, table, "parent", column);
}

static risq_status search(risq_context *context, const risq_graph *graph,
                          const risq_column *sources, const risq_graph_bfs_options *given,
                          risq_frame **result)
{
    risq_graph_bfs_options options = bfs_defaults;
    risq_frame *table;
    REQUIRE(context, sources);
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(check_between(context, "max_depth", options.max_depth, 0, INT64_MAX));
    TRY(start_node_table(context, graph, &table));
    TRY(add_distances(context, graph, sources, &options, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_bfs(risq_context *context, const risq_graph *graph,
                           const risq_column *sources, const risq_graph_bfs_options *options,
                           risq_frame **result)
{
    return PUBLIC_CALL(context, search(context, graph, sources, options, result));
}

risq_status add_cores(risq_context *context, const risq_graph *graph, risq_frame *table)
{
    advance_wave_args wave = {.lists = graph->both};
    TRY(frame_add_new(context, table, "core", RISQ_INT32, &wave.values));
    TRY(RUN(context, graph, count_neighbours, .lists = wave.lists, .neighbours = wave.values,
            .count = table->rows));
    return run_wave(context, "cores", (wave_state){.step = WAVE_FIND_LEVEL}, &wave);
}

static risq_status cores(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    risq_frame *table;
    TRY(start_node_table(context, graph, &table));
    TRY(add_cores(context, graph, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_cores(risq_context *context, const risq_graph *graph, risq_frame **result)
{
    return PUBLIC_CALL(context, cores(context, graph, result));
}
