#include "scoring.h"

/* Skewed enough to have hubs of several pieces, and dense enough at its core for lists that need a
 * block to count their triangles. */
enum { NODES = 2600, EDGES = 40000, CORE = 100, ID_STEP = 1000003 };

typedef struct network {
    risq_frame *frame;
    risq_graph *graph;
    int32_t ends[2][EDGES];
    double weights[EDGES];
    bool linked[NODES][NODES]; /* either way, and not to itself */
} network;

static int32_t draw_node(uint64_t *state, int row)
{
    double unit = (double)(next_random(state) >> 11) * 0x1p-53;
    return (int32_t)(row % 3 == 0 ? unit * CORE : unit * unit * unit * (NODES - 100));
}

static risq_status make_frame(risq_context *context, risq_context *caller, int64_t rows,
                              int64_t id_step, network *net)
{
    const char *names[] = {"source", "target", "weight"};
    risq_column *columns[3];
    int64_t *ids;
    TRY(HOST_SCRATCH(context, ids, rows));
    for (int side = 0; side < 2; side++) {
        for (int row = 0; row < rows; row++)
            ids[row] = net->ends[side][row] * id_step;
        CHECK_OK(risq_column_create(caller, RISQ_INT64, ids, NULL, rows, &columns[side]));
        TRY(keep(context, columns[side]));
    }
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, net->weights, NULL, rows, &columns[2]));
    TRY(keep(context, columns[2]));
    CHECK_OK(risq_frame_create(caller, names, (const risq_column **)columns, 3, &net->frame));
    return keep(context, net->frame);
}

/* Every node has an edge. The last hundred are pairs apart from the rest. */
static risq_status make_network(risq_context *context, risq_context *caller, bool is_directed,
                                bool is_weighted, network **made)
{
    network *net;
    uint64_t state = 5;
    TRY(HOST_SCRATCH(context, net, 1));
    for (int row = 0; row < EDGES; row++) {
        int32_t a = draw_node(&state, row), b = draw_node(&state, row);
        if (row < NODES) {
            a = row;
            b = row < NODES - 100 ? 7 : row ^ 1;
        }
        net->ends[0][row] = a;
        net->ends[1][row] = b;
        net->weights[row] = (double)(next_random(&state) % 1000) / 7;
        net->linked[a][b] = net->linked[b][a] = a != b;
    }
    risq_graph_options options;
    risq_graph_defaults(&options, sizeof options);
    options.directed = is_directed;
    options.weight = is_weighted ? "weight" : NULL;
    TRY(make_frame(context, caller, EDGES, is_directed ? ID_STEP : 1, net));
    CHECK_OK(risq_graph_create(caller, net->frame, &options, &net->graph));
    *made = net;
    return keep(context, net->graph);
}

/* Records the column for parity too. */
#define RESULT(values, name, function, ...)                   \
    const double *values;                                     \
    risq_frame *values##_table;                               \
    CHECK_OK(function(caller, __VA_ARGS__, &values##_table)); \
    TRY(keep(context, values##_table));                       \
    CHECK((values = values_of(context, caller, values##_table, name)) != NULL)

static risq_status components_and_distances_match_relaxing_the_edges(risq_context *context,
                                                                     risq_context *caller)
{
    network *net;
    risq_column *start;
    int32_t least[NODES], steps[NODES];
    TRY(make_network(context, caller, true, false, &net));
    for (int node = 0; node < NODES; node++) {
        least[node] = node;
        steps[node] = node == 2 ? 0 : NODES;
    }
    for (int round = 0; round < 12; round++) {
        for (int row = 0; row < EDGES; row++) {
            int32_t a = net->ends[0][row], b = net->ends[1][row];
            least[a] = least[b] = MIN(least[a], least[b]);
            steps[b] = MIN(steps[b], steps[a] + 1);
        }
    }
    CHECK_OK(risq_column_create(caller, RISQ_INT32, &(int32_t){2 * ID_STEP}, NULL, 1, &start));
    TRY(keep(context, start));
    RESULT(components, "component", risq_graph_components, net->graph);
    RESULT(distances, "distance", risq_graph_bfs, net->graph, start, NULL);
    CHECK(values_of(context, caller, distances_table, "parent"));
    for (int node = 0, count = 0; node < NODES; node++) {
        CHECK(components[node] == (least[node] == node ? count++ : components[least[node]]));
        CHECK(steps[node] == NODES ? is_nan(distances[node]) : distances[node] == steps[node]);
    }
    return RISQ_OK;
}

static risq_status cores_and_triangles_match_the_matrix(risq_context *context, risq_context *caller)
{
    network *net;
    int32_t left[NODES] = {0}, near[NODES];
    TRY(make_network(context, caller, false, false, &net));
    RESULT(cores, "core", risq_graph_cores, net->graph);
    RESULT(triangles, "triangles", risq_graph_triangles, net->graph);
    for (int a = 0; a < NODES; a++) {
        int count = 0;
        for (int b = 0; b < NODES; b++)
            if (net->linked[a][b])
                near[left[a]++] = b;
        for (int i = 0; i < left[a]; i++)
            for (int j = 0; j < i; j++)
                count += net->linked[near[i]][near[j]];
        CHECK(triangles[a] == count);
    }
    for (int removed = 0, level = 0; removed < NODES; removed++) {
        int a = 0;
        for (int b = 0; b < NODES; b++)
            a = left[b] < left[a] ? b : a;
        level = MAX(level, left[a]);
        CHECK(cores[a] == level);
        left[a] = INT32_MAX;
        for (int b = 0; b < NODES; b++)
            left[b] -= net->linked[a][b];
    }
    return RISQ_OK;
}

static risq_status pagerank_is_a_fixed_point_of_the_walk(risq_context *context,
                                                         risq_context *caller)
{
    network *net;
    double out[NODES] = {0}, next[NODES] = {0}, restarting = 1;
    TRY(make_network(context, caller, true, true, &net));
    RESULT(ranks, "pagerank", risq_graph_pagerank, net->graph, NULL);
    RESULT(strengths, "out_strength", risq_graph_degree, net->graph);
    for (int row = 0; row < EDGES; row++)
        out[net->ends[0][row]] += net->weights[row];
    for (int row = 0; row < EDGES; row++) {
        int32_t from = net->ends[0][row];
        double flow = out[from] > 0 ? 0.85 * ranks[from] * net->weights[row] / out[from] : 0;
        next[net->ends[1][row]] += flow;
        restarting -= flow;
    }
    for (int node = 0; node < NODES; node++) {
        CHECK(fabs(next[node] + restarting / NODES - ranks[node]) < 1e-9);
        CHECK(fabs(strengths[node] - out[node]) <= 1e-12 * out[node]);
    }
    return RISQ_OK;
}

static risq_status louvain_finds_modular_communities(risq_context *context, risq_context *caller)
{
    for (int is_weighted = 0; is_weighted < 2; is_weighted++) {
        network *net;
        double volumes[NODES] = {0}, inner = 0, total = 0, modularity;
        TRY(make_network(context, caller, false, is_weighted, &net));
        RESULT(communities, "community", risq_graph_louvain, net->graph, 1, 3);
        RESULT(sources, "source", risq_graph_edges, net->graph);
        const double *targets = values_of(context, caller, sources_table, "target");
        const double *weights =
            values_of(context, caller, sources_table, is_weighted ? "weight" : "target");
        CHECK(targets && weights);
        for (int64_t edge = 0; edge < sources_table->rows; edge++) {
            int a = (int)communities[(int)sources[edge]], b = (int)communities[(int)targets[edge]];
            double weight = is_weighted ? weights[edge] : 1;
            volumes[a] += weight;
            volumes[b] += weight;
            inner += a == b ? 2 * weight : 0;
            total += 2 * weight;
        }
        double expected = inner / total;
        for (int i = 0; i < NODES; i++)
            expected -= volumes[i] / total * volumes[i] / total;
        CHECK_OK(risq_graph_modularity(caller, net->graph, communities_table->columns[0],
                                       communities_table->columns[1], 1, &modularity));
        CHECK(fabs(modularity - expected) < 1e-12 && modularity > 0.15);
        record_for_parity(&modularity, sizeof modularity);
    }
    return RISQ_OK;
}

static risq_status every_call_survives_a_failed_allocation(risq_context *context,
                                                           risq_context *caller)
{
    const char *by[] = {"target"};
    network *net;
    risq_graph *graph = NULL, *shared = NULL;
    risq_frame *tables[8] = {NULL};
    TRY(HOST_SCRATCH(context, net, 1));
    for (int row = 0; row < 9; row++) {
        net->ends[0][row] = row % 5;
        net->ends[1][row] = row % 3;
        net->weights[row] = row;
    }
    TRY(make_frame(context, caller, 9, ID_STEP, net));
    risq_graph_options options = {sizeof options, "source", "target", "weight", .directed = true};
    risq_graph_pagerank_options ranking;
    risq_graph_pagerank_defaults(&ranking, sizeof ranking);
    ranking.personalization = net->frame->columns[0];
    ranking.personalization_weights = net->frame->columns[2];
    SWEEP(graph, risq_graph_create(caller, net->frame, &options, &graph));
    SWEEP(shared, risq_graph_from_shared(caller, net->frame, "source", by, 1, 5, &shared));
    SWEEP(tables[0], risq_graph_edges(caller, shared, &tables[0]));
    SWEEP(tables[1], risq_graph_degree(caller, graph, &tables[1]));
    SWEEP(tables[2], risq_graph_components(caller, graph, &tables[2]));
    SWEEP(tables[3], risq_graph_bfs(caller, graph, net->frame->columns[1], NULL, &tables[3]));
    SWEEP(tables[4], risq_graph_pagerank(caller, graph, &ranking, &tables[4]));
    SWEEP(tables[5], risq_graph_louvain(caller, shared, 1, 0, &tables[5]));
    SWEEP(tables[6], risq_graph_cores(caller, graph, &tables[6]));
    SWEEP(tables[7], risq_graph_triangles(caller, graph, &tables[7]));
    CHECK(values_of(context, caller, tables[0], "weight"));
    CHECK_FAILS(risq_graph_cores(caller, NULL, &tables[0]), RISQ_INVALID, "graph must not be NULL");
    return RISQ_OK;
}

/* A path that grows by an edge at each of the times 0 to 5. The edge from node 0 is a fraud. */
static risq_status features_as_of_a_date_know_only_its_past(risq_context *context,
                                                            risq_context *caller)
{
    const char *by[] = {"target"}, *features[] = {"components", "degree"};
    network *net;
    risq_column *dates;
    risq_frame *table = NULL;
    TRY(HOST_SCRATCH(context, net, 1));
    for (int row = 0; row < 6; row++) {
        net->weights[row] = net->ends[0][row] = row;
        net->ends[1][row] = row + 1;
    }
    TRY(make_frame(context, caller, 6, ID_STEP, net));
    CHECK_OK(risq_column_create(caller, RISQ_INT64, (int64_t[]){0, 2, 3, 5}, NULL, 4, &dates));
    TRY(keep(context, dates));
    risq_graph_as_of_options options;
    risq_graph_as_of_defaults(&options, sizeof options);
    options.time = "weight";
    options.window = "3";
    options.fraud = "source == 0";
    options.delay = "2";
    RESULT(distances, "fraud_distance", risq_graph_features_as_of, net->frame, dates, &options);
    /* The fraud is not known at 2, and its node has left the window at 5. */
    const double as_of[] = {2, 2, 2, 3, 3, 3, 3, 5, 5, 5, 5},
                 nodes[] = {0, 1, 2, 0, 1, 2, 3, 2, 3, 4, 5},
                 degrees[] = {1, 2, 1, 1, 2, 2, 1, 1, 2, 2, 1};
    const char *names[] = {"as_of", "node", "degree", "fraud_pagerank"};
    const double *found[COUNT_OF(names)];
    CHECK(distances_table->rows == COUNT_OF(nodes) && distances_table->width == 11);
    for (int i = 0; i < COUNT_OF(names); i++)
        CHECK((found[i] = values_of(context, caller, distances_table, names[i])) != NULL);
    for (int row = 0; row < COUNT_OF(nodes); row++) {
        CHECK(found[0][row] == as_of[row] && found[1][row] == nodes[row] * ID_STEP);
        CHECK(found[2][row] == degrees[row] && (found[3][row] > 0) == (as_of[row] == 3));
        CHECK(as_of[row] == 3 ? distances[row] == nodes[row] : isnan(distances[row]));
    }

    CHECK_OK(risq_column_create(caller, RISQ_INT64, (int64_t[]){3}, NULL, 1, &dates));
    TRY(keep(context, dates));
    SET_LIST(options.features, options.feature_count, features);
    SWEEP(table, risq_graph_features_as_of(caller, net->frame, dates, &options, &table));
    SET_LIST(options.by, options.by_count, by);
    options.node = "source";
    options.fraud = "target > 0";
    CHECK_FAILS(risq_graph_features_as_of(caller, net->frame, dates, &options, &table),
                RISQ_INVALID, "by reads \"target\"");
    options.edges = &(risq_graph_options){0};
    CHECK_FAILS(risq_graph_features_as_of(caller, net->frame, dates, &options, &table),
                RISQ_INVALID, "not from both");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(components_and_distances_match_relaxing_the_edges),
                          TEST(cores_and_triangles_match_the_matrix),
                          TEST(pagerank_is_a_fixed_point_of_the_walk),
                          TEST(louvain_finds_modular_communities),
                          TEST(every_call_survives_a_failed_allocation),
                          TEST(features_as_of_a_date_know_only_its_past)};
    return run_tests(tests, COUNT_OF(tests));
}
