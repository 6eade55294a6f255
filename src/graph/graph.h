/* Graphs from inside, and how a public call on one starts and ends. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "column/frame.h"
#include "graph/adjacency.h"
#include "risq/graph.h"

struct risq_graph {
    object base;
    risq_graph_info info;
    risq_device home;       /* where results go */
    const risq_column *ids; /* by node */
    /* Along the edges, against them, and both ways. They are the same if it is undirected. */
    arc_lists out;
    arc_lists in;
    arc_lists both;
};

/* On one core, to build a graph and run a few algorithms on it. */
#define GRAPH_SECONDS_A_ROW 500e-9

/* A graph of `ids` with no arcs yet, on the current device. It is in the scope. */
risq_status start_graph(risq_context *context, const risq_column *ids, risq_device home,
                        risq_graph **graph);

/* Gives it its arcs. `counts_repeats` is as in list_directed. */
risq_status link_graph(risq_context *context, risq_graph *graph, const edge_list *edges,
                       bool is_directed, bool counts_repeats);

/* As risq_graph_create and risq_graph_from_shared, in the scope. Each chooses the device. */
risq_status graph_of_edges(risq_context *context, const risq_frame *frame,
                           const risq_graph_options *given, risq_graph **graph);
risq_status graph_of_shared(risq_context *context, const risq_frame *frame, const char *node,
                            const char *const *by, int64_t by_count, int64_t max_shared,
                            risq_graph **graph);

/* Refuses NULL, and goes to the graph's device. */
risq_status enter_graph(risq_context *context, const risq_graph *graph);

/* The same, and makes a frame with the column "node". */
risq_status start_node_table(risq_context *context, const risq_graph *graph, risq_frame **table);

/* The node of each of `ids`, which are on any device, or NO_NODE. `found` counts the first kind. */
risq_status find_nodes(risq_context *context, const risq_graph *graph, const risq_column *ids,
                       const int32_t **nodes, int64_t *found);

/* The same for the argument `name`, with a warning if some are not nodes, or an error if none is.
 */
risq_status find_starts(risq_context *context, const risq_graph *graph, const risq_column *ids,
                        const char *name, const int32_t **nodes);

/* These add the columns of a public call to start_node_table's frame. Options are whole and in
 * range. */
risq_status add_degrees(risq_context *context, const risq_graph *graph, risq_frame *table);
risq_status add_distances(risq_context *context, const risq_graph *graph,
                          const risq_column *sources, const risq_graph_bfs_options *options,
                          risq_frame *table);
risq_status add_pagerank(risq_context *context, const risq_graph *graph,
                         const risq_graph_pagerank_options *options, risq_frame *table);
risq_status add_communities(risq_context *context, const risq_graph *graph, double resolution,
                            uint64_t seed, risq_frame *table);
risq_status add_cores(risq_context *context, const risq_graph *graph, risq_frame *table);
risq_status add_triangles(risq_context *context, const risq_graph *graph, risq_frame *table);

/* Adds each node's connected component and its size, under the two names. With `labels`, only edges
 * between equal ones count. */
risq_status add_components(risq_context *context, const arc_lists *lists, const int32_t *labels,
                           const char *name, const char *size_name, risq_frame *table);

/* Each node's sum of weights, in the scope. */
risq_status node_strengths(risq_context *context, const arc_lists *lists, bool doubles_loops,
                           double **strengths);

#endif
