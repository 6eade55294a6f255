/* Graph features that know only the past: a graph for each date, of the events before it. */
#include "frame/concat.h"
#include "graph/dated_events.h"
#include "graph/graph.h"

static risq_status compute_feature(risq_context *context, const dated_events *d,
                                   const risq_graph *past, node_feature feature, risq_frame *part)
{
    risq_graph_pagerank_options ranking;
    switch (feature) {
    case DEGREE:
        return add_degrees(context, past, part);
    case COMPONENTS:
        return add_components(context, &past->both, NULL, "component", "component_size", part);
    case PAGERANK:
        risq_graph_pagerank_defaults(&ranking, sizeof ranking);
        return add_pagerank(context, past, &ranking, part);
    case LOUVAIN:
        return add_communities(context, past, d->options.resolution, 0, part);
    case CORES:
        return add_cores(context, past, part);
    default:
        return add_triangles(context, past, part);
    }
}

static risq_status add_feature(risq_context *context, const dated_events *d, const risq_graph *past,
                               node_feature feature, risq_frame *table)
{
    scope_mark mark = scope_open(context);
    risq_frame *part;
    TRY(start_node_table(context, past, &part));
    TRY(compute_feature(context, d, past, feature, part));
    /* A group's number, which comes first, means nothing at another date. */
    for (int64_t i = feature == COMPONENTS || feature == LOUVAIN ? 2 : 1; i < part->width; i++)
        TRY(frame_add(context, table, part->names[i], part->columns[i]));
    scope_close(context, mark);
    return RISQ_OK;
}

/* `marked` may repeat ids, and have some that the graph lacks. */
static risq_status add_nearness(risq_context *context, const risq_graph *past,
                                const risq_column *marked, risq_frame *table)
{
    risq_graph_bfs_options search;
    risq_graph_pagerank_options ranking;
    risq_frame *reached, *ranked;
    const int32_t *nodes;
    int64_t found = 0;
    risq_graph_bfs_defaults(&search, sizeof search);
    search.direction = "both";
    TRY(locate(context, find_nodes(context, past, marked, &nodes, &found), "fraud_node"));
    if (found == 0)
        TRY(column_slice(context, past->ids, 0, 0, &marked));
    TRY(start_node_table(context, past, &reached));
    TRY(QUIETLY(context, add_distances(context, past, marked, &search, reached)));
    TRY(frame_add(context, table, "fraud_distance", frame_find(reached, "distance")));
    if (found == 0) {
        double *ranks;
        TRY(frame_add_new(context, table, "fraud_pagerank", RISQ_FLOAT64, &ranks));
        return fill_memory(context, ranks, 0, table->rows * (int64_t)sizeof *ranks);
    }
    const risq_frame *starts = reached;
    TRY(keep_rows_where(context, reached, "fraud", "distance == 0", &starts));
    risq_graph_pagerank_defaults(&ranking, sizeof ranking);
    ranking.personalization = frame_find(starts, "node");
    TRY(start_node_table(context, past, &ranked));
    TRY(add_pagerank(context, past, &ranking, ranked));
    return frame_add(context, table, "fraud_pagerank", frame_find(ranked, "pagerank"));
}

static risq_status link_past(risq_context *context, const dated_events *d, const risq_column *date,
                             risq_graph **past)
{
    const risq_graph_as_of_options *options = &d->options;
    const risq_frame *events = d->events;
    scope_mark mark = scope_open(context);
    TRY(keep_rows_before(context, d->times, date, d->is_edge, &events));
    TRY(options->node ? graph_of_shared(context, events, options->node, options->by,
                                        options->by_count, options->max_shared, past)
                      : graph_of_edges(context, events, &d->edges, past));
    return scope_close_around(context, mark, *past);
}

/* The rows of one date, where the events came from. */
static risq_status describe_date(risq_context *context, const dated_events *d, int64_t place,
                                 const risq_frame **rows)
{
    scope_mark mark = scope_open(context);
    const risq_frame *known = d->frauds;
    const risq_column *date;
    risq_graph *past;
    risq_frame *table;
    TRY(use_device(context, d->events->device));
    TRY(column_slice(context, d->dates, place, 1, &date));
    if (known)
        TRY(keep_rows_before(context, frame_find(known, "time"), date, d->is_known, &known));
    TRY(link_past(context, d, date, &past));
    TRY(start_dated_frame(context, "node", past->ids, date, &table));
    for (int i = 0; i < d->feature_count; i++)
        TRY(add_feature(context, d, past, d->features[i], table));
    if (known)
        TRY(add_nearness(context, past, frame_find(known, "node"), table));
    TRY(frame_move(context, table, d->home, rows));
    return scope_close_around(context, mark, *rows);
}

static risq_status features_as_of(risq_context *context, const risq_frame *events,
                                  const risq_column *dates, const risq_graph_as_of_options *given,
                                  risq_frame **result)
{
    dated_events d;
    TRY(read_dated_events(context, events, dates, given, &d));
    const risq_frame **tables;
    risq_frame *whole;
    TRY(HOST_SCRATCH(context, tables, dates->rows));
    for (int64_t i = 0; i < dates->rows; i++)
        TRY(describe_date(context, &d, i, &tables[i]));
    risq_device used = context->usage.device; /* by the last graph */
    TRY(frames_concatenate(context, tables, dates->rows, &whole));
    context->usage.device = used;
    return hand_over(context, whole, result);
}

risq_status risq_graph_features_as_of(risq_context *context, const risq_frame *events,
                                      const risq_column *dates,
                                      const risq_graph_as_of_options *options, risq_frame **result)
{
    return PUBLIC_CALL(context, features_as_of(context, events, dates, options, result));
}
