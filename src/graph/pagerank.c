#include "core/checks.h"
#include "frame/call.h"
#include "graph/graph.h"
#include "graph/weights.h"

static const risq_graph_pagerank_options pagerank_defaults = {
    .size = sizeof pagerank_defaults, .damping = 0.85, .tol = 1e-9, .max_iter = 1000};

void risq_graph_pagerank_defaults(risq_graph_pagerank_options *options, size_t size)
{
    write_sized(options, size, &pagerank_defaults, sizeof pagerank_defaults);
}

static risq_status check_options(risq_context *context, const risq_graph_pagerank_options *options)
{
    const risq_column *ids = options->personalization, *weights = options->personalization_weights;
    if (!(options->damping >= 0 && options->damping < 1))
        return FAIL(context, RISQ_INVALID, "damping must be at least 0 and under 1, not %g",
                    options->damping);
    if (!(options->tol >= 0))
        return FAIL(context, RISQ_INVALID, "tol must be 0 or more, not %g", options->tol);
    TRY(check_between(context, "max_iter", options->max_iter, 1, INT64_MAX));
    if (weights && (!ids || ids->rows != weights->rows))
        return FAIL(context, RISQ_INVALID, "personalization has %lld ids and %lld weights",
                    (long long)(ids ? ids->rows : 0), (long long)weights->rows);
    return RISQ_OK;
}

/* `units` gets the sum of the restarts. */
static risq_status personalize(risq_context *context, const risq_graph *graph,
                               const risq_graph_pagerank_options *options,
                               const uint64_t **restarts, double *units)
{
    place_restarts_args args = {.count = options->personalization->rows};
    double *weights = NULL;
    uint64_t lanes[REDUCTION_LANES] = {0};
    TRY(find_starts(context, graph, options->personalization, "personalization", &args.nodes));
    if (options->personalization_weights)
        TRY(locate(context, read_graph_weights(context, options->personalization_weights, &weights),
                   "personalization"));
    if (weights)
        TRY(RUN(context, graph, drop_strangers, .nodes = args.nodes, .weights = weights,
                .count = args.count));
    args.weights = weights;
    TRY(sum_all_weights(context, weights, args.count, &args.total));
    TRY(ZEROED_SCRATCH(context, args.restarts, graph->info.nodes));
    TRY(ZEROED_SCRATCH(context, args.result, REDUCTION_LANES));
    if (args.total > 0)
        TRY(RUN_WITH(context, graph, place_restarts, &args));
    TRY(DOWNLOAD(context, lanes, args.result, REDUCTION_LANES));
    if (!lanes[0])
        return FAIL(context, RISQ_INVALID,
                    "personalization must give some node of the graph a weight above 0");
    *restarts = args.restarts;
    *units = (double)lanes[0];
    return RISQ_OK;
}

/* The first update, with nothing received, sets the ranks to the restarts. */
static risq_status iterate(risq_context *context, const risq_graph_pagerank_options *options,
                           const arc_lists *against, double restart_units,
                           update_ranks_args *update)
{
    uint64_t lanes[REDUCTION_LANES] = {0};
    for (int64_t done = 0;; done++) {
        update->restarting = MAX(RANK_UNITS - (double)lanes[RANK_OFFERED], 0) / restart_units;
        TRY(fill_memory(context, update->result, 0, sizeof lanes));
        TRY(RUN_WITH(context, graph, update_ranks, update));
        TRY(DOWNLOAD(context, lanes, update->result, REDUCTION_LANES));
        double change = (double)lanes[RANK_CHANGE] / RANK_UNITS;
        if (done > 0 && change <= options->tol)
            return RISQ_OK;
        if (done == options->max_iter) {
            warn_of(context, RISQ_TOPIC_UNCONVERGED,
                    "PageRank: did not converge in %lld iterations, of which the last changed the "
                    "ranks by %.2g. Raise max_iter or tol.",
                    (long long)done, change);
            return RISQ_OK;
        }
        TRY(report_progress(context, "PageRank", done, options->max_iter));
        TRY(RUN(context, graph, receive_ranks, .lists = *against, .offers = update->offers,
                .sums = update->received));
    }
}

risq_status add_pagerank(risq_context *context, const risq_graph *graph,
                         const risq_graph_pagerank_options *options, risq_frame *table)
{
    update_ranks_args update = {
        .damping = options->damping, .is_weighted = graph->info.weighted, .count = table->rows};
    double restart_units = (double)MAX(table->rows, 1), *strengths;
    if (options->personalization)
        TRY(personalize(context, graph, options, &update.restarts, &restart_units));
    TRY(node_strengths(context, &graph->out, false, &strengths));
    update.strengths = strengths;
    arc_lists against = graph->in;
    if (against.weights) {
        TRY(SCRATCH(context, against.weights, against.arcs));
        TRY(RUN(context, graph, share_out_weights, .lists = graph->in, .strengths = strengths,
                .fractions = against.weights, .count = against.arcs));
    }
    TRY(frame_add_new(context, table, "pagerank", RISQ_FLOAT64, &update.ranks));
    TRY(fill_memory(context, update.ranks, 0, table->rows * (int64_t)sizeof *update.ranks));
    TRY(ZEROED_SCRATCH(context, update.received, table->rows));
    TRY(SCRATCH(context, update.offers, table->rows));
    TRY(SCRATCH(context, update.result, REDUCTION_LANES));
    return iterate(context, options, &against, restart_units, &update);
}

static risq_status pagerank(risq_context *context, const risq_graph *graph,
                            const risq_graph_pagerank_options *given, risq_frame **result)
{
    risq_graph_pagerank_options options = pagerank_defaults;
    risq_frame *table;
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(check_options(context, &options));
    TRY(start_node_table(context, graph, &table));
    TRY(add_pagerank(context, graph, &options, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_pagerank(risq_context *context, const risq_graph *graph,
                                const risq_graph_pagerank_options *options, risq_frame **result)
{
    return PUBLIC_CALL(context, pagerank(context, graph, options, result));
}
