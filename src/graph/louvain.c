/* Louvain's method (Blondel, Guillaume, Lambiotte and Lefebvre, 2008), and modularity. */
#include "frame/call.h"
#include "graph/moves.h"
#include "graph/nodes.h"
#include "primitives/primitives.h"

enum { MOST_LEVELS = 64 };

/* A node for each community, which must be numbered from 0. Edges within one are left out: they
 * count only through its volume. */
static risq_status contract(risq_context *context, const louvain_level *fine, int32_t nodes,
                            louvain_level *coarse)
{
    scope_mark mark = scope_open(context);
    edge_list edges;
    const adjacency *made;
    TRY(rising_edges(context, &fine->lists, fine->communities, &edges));
    TRY(list_undirected(context, &edges, nodes, true, &made));
    TRY(scope_close_around(context, mark, made));
    *coarse = *fine;
    coarse->lists = made->lists;
    TRY(SCRATCH(context, coarse->volumes, nodes));
    TRY(SCRATCH(context, coarse->communities, nodes));
    TRY(SCRATCH(context, coarse->community_volumes, nodes));
    TRY(sum_community_volumes(context, fine));
    return copy_memory(context, coarse->volumes, fine->community_volumes,
                       nodes * (int64_t)sizeof *coarse->volumes);
}

/* Sets the level's communities: by moving its nodes, then whole communities, then its nodes again.
 */
static risq_status find_communities(risq_context *context, louvain_level *level, sweep_draws *draws,
                                    int depth, bool *has_merged)
{
    int32_t nodes = level->lists.nodes, count;
    TRY(enumerate_rows(context, level->communities, nodes));
    TRY(move_nodes(context, level, draws));
    TRY(renumber_labels(context, level->communities, nodes, &count));
    *has_merged = count < nodes;
    if (!*has_merged || depth == MOST_LEVELS)
        return RISQ_OK;

    scope_mark mark = scope_open(context);
    louvain_level coarse;
    bool has_changed;
    int32_t *merged;
    TRY(contract(context, level, count, &coarse));
    TRY(find_communities(context, &coarse, draws, depth + 1, &has_changed));
    TRY(SCRATCH(context, merged, nodes));
    TRY(GATHER(context, merged, coarse.communities, level->communities, nodes));
    TRY(copy_memory(context, level->communities, merged, nodes * (int64_t)sizeof *merged));
    scope_close(context, mark);
    return has_changed ? move_nodes(context, level, draws) : RISQ_OK;
}

/* Moves can leave a community in parts with no edge between them. Parting those never costs. */
risq_status add_communities(risq_context *context, const risq_graph *graph, double resolution,
                            uint64_t seed, risq_frame *table)
{
    louvain_level level;
    bool has_merged;
    TRY(start_first_level(context, graph, resolution, &level));
    TRY(level.total > 0
            ? find_communities(context, &level, &(sweep_draws){.seed = seed}, 0, &has_merged)
            : enumerate_rows(context, level.communities, table->rows));
    return add_components(context, &level.lists, level.communities, "community", "community_size",
                          table);
}

static risq_status louvain(risq_context *context, const risq_graph *graph, double resolution,
                           uint64_t seed, risq_frame **result)
{
    risq_frame *table;
    TRY(start_node_table(context, graph, &table));
    TRY(add_communities(context, graph, resolution, seed, table));
    return finish_frame_call(context, table, graph->home, result);
}

risq_status risq_graph_louvain(risq_context *context, const risq_graph *graph, double resolution,
                               uint64_t seed, risq_frame **result)
{
    return PUBLIC_CALL(context, louvain(context, graph, resolution, seed, result));
}

static risq_status read_partition(risq_context *context, const risq_graph *graph,
                                  const risq_column *ids, const risq_column *labels,
                                  int32_t *communities)
{
    const int32_t *nodes;
    int32_t *numbers;
    int64_t found;
    uint64_t lanes[REDUCTION_LANES];
    TRY(locate(context, find_nodes(context, graph, ids, &nodes, &found), "the partition"));
    if (ids->rows != graph->info.nodes || labels->rows != ids->rows || found != ids->rows)
        return FAIL(context, RISQ_INVALID,
                    "a partition needs a label for each of the graph's %lld nodes. This has %lld "
                    "labels and %lld ids, of which %lld are nodes.",
                    (long long)graph->info.nodes, (long long)labels->rows, (long long)ids->rows,
                    (long long)found);
    TRY(column_move(context, labels, context->device, &labels));
    TRY(SCRATCH(context, numbers, found));
    TRY(number_ids(context, labels, numbers, &labels));
    TRY(fill_memory(context, communities, 0xFF, found * (int64_t)sizeof *communities));
    REDUCE(context, lanes, graph, place_labels, .nodes = nodes, .labels = numbers,
           .communities = communities, .count = found);
    if (lanes[0])
        return FAIL_AT_ROW(context, first_faulty_row(lanes[0]),
                           "row {row} of the partition has no label");
    return lanes[1] ? FAIL(context, RISQ_INVALID, "the partition has a node twice") : RISQ_OK;
}

static risq_status modularity_of(risq_context *context, const risq_graph *graph,
                                 const risq_column *nodes, const risq_column *communities,
                                 double resolution, double *modularity)
{
    louvain_level level;
    uint64_t *inner_ties, lanes[REDUCTION_LANES];
    REQUIRE(context, nodes);
    REQUIRE(context, communities);
    REQUIRE(context, modularity);
    TRY(enter_graph(context, graph));
    TRY(start_first_level(context, graph, resolution, &level));
    TRY(read_partition(context, graph, nodes, communities, level.communities));
    *modularity = the_nan();
    if (level.total == 0)
        return RISQ_OK;
    TRY(sum_community_volumes(context, &level));
    TRY(ZEROED_SCRATCH(context, inner_ties, level.lists.nodes));
    TRY(RUN(context, graph, sum_inner_ties, .lists = level.lists, .level = level,
            .sums = inner_ties));
    REDUCE(context, lanes, graph, sum_modularity, .level = level, .inner_ties = inner_ties,
           .count = level.lists.nodes);
    *modularity = (double)lanes[MODULARITY_INNER] / level.total -
                  resolution * (double)lanes[MODULARITY_SQUARES] / SQUARE_UNITS;
    return RISQ_OK;
}

risq_status risq_graph_modularity(risq_context *context, const risq_graph *graph,
                                  const risq_column *nodes, const risq_column *communities,
                                  double resolution, double *modularity)
{
    return PUBLIC_CALL(context,
                       modularity_of(context, graph, nodes, communities, resolution, modularity));
}
