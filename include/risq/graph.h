/* Graphs of accounts, devices or anything else with an id. docs/graphs.md gives the rules.
 *
 * A graph lives on the device that its context chose when it was made, and is analysed there. A
 * result is a new frame, which the caller frees, on the device of the frame that the graph was made
 * from. Unless said, it has a row for each node, in the order of their ids, which are its first
 * column, "node". Results have the same bits on every device and with any number of threads.
 *
 * Components, communities, cores and triangles ignore the edges' directions. */
#ifndef RISQ_GRAPH_H
#define RISQ_GRAPH_H

#include "risq/frame.h"

RISQ_BEGIN

typedef struct risq_graph risq_graph;

typedef struct risq_graph_options {
    size_t size;
    const char *source; /* "source": the name of a column of ids of any type */
    const char *target; /* "target" */
    /* A column's name, or else a row-wise expression: finite and not negative. NULL for none. */
    const char *weight;
    const risq_column *nodes; /* more ids, which need have no edge; NULL for none */
    bool directed;            /* false */
} risq_graph_options;

RISQ_API void risq_graph_defaults(risq_graph_options *options, size_t size);

/* An edge for each row. Repeats are one edge, with the sum of their weights if they have any. A row
 * with a null id gives no edge, but its other id is a node. `options` may be NULL.
 *
 * Method: a radix sort of the pairs, and one by target to list the edges from their other ends.
 * Cost: O(rows * log nodes). */
RISQ_API risq_status risq_graph_create(risq_context *context, const risq_frame *edges,
                                       const risq_graph_options *options, risq_graph **graph);

/* An undirected graph of the ids in the column `node`. Two are linked if they occur with the same
 * value in one of the columns `by`, and the weight is the number of such values. A value that more
 * than `max_shared` nodes have is a hub, and links none of them.
 *
 * Cost: O(rows * max_shared) at most. */
RISQ_API risq_status risq_graph_from_shared(risq_context *context, const risq_frame *frame,
                                            const char *node, const char *const *by,
                                            int64_t by_count, int64_t max_shared,
                                            risq_graph **graph);

RISQ_API void risq_graph_free(risq_graph *graph);

typedef struct risq_graph_info {
    size_t size;
    int64_t nodes;
    int64_t edges;
    int64_t hubs; /* the values that risq_graph_from_shared left out */
    risq_device device;
    bool directed;
    bool weighted;
} risq_graph_info;

/* Valid as long as the graph is. */
RISQ_API const risq_graph_info *risq_graph_describe(const risq_graph *graph);

/* A row for each edge: "source", "target" and, if it has them, "weight". They are in the order of
 * their ids, and an undirected edge starts at the lesser. */
RISQ_API risq_status risq_graph_edges(risq_context *context, const risq_graph *graph,
                                      risq_frame **edges);

/* "degree", in which a loop counts twice; for a directed graph also "in_degree" and "out_degree";
 * and with weights, their sums as "strength", "in_strength" and "out_strength". */
RISQ_API risq_status risq_graph_degree(risq_context *context, const risq_graph *graph,
                                       risq_frame **result);

/* "component", numbered from 0 in the order of their least ids, and "component_size".
 *
 * Method: concurrent union-find, which skips the edges within the largest component once a few
 * edges a node have shown it (Afforest). Cost: O(edges), whatever the diameter. */
RISQ_API risq_status risq_graph_components(risq_context *context, const risq_graph *graph,
                                           risq_frame **result);

typedef struct risq_graph_bfs_options {
    size_t size;
    const char *direction; /* "out" along the edges, "in" against them, or "both" */
    int64_t max_depth;     /* INT64_MAX */
} risq_graph_bfs_options;

RISQ_API void risq_graph_bfs_defaults(risq_graph_bfs_options *options, size_t size);

/* "distance", in edges from the nearest of `sources`, and "parent", the least id that is one step
 * nearer. Both are null where the search did not reach. `sources` are ids, on any device. Those
 * that are not nodes get a warning, or an error if none is one. Cost: O(nodes + edges reached). */
RISQ_API risq_status risq_graph_bfs(risq_context *context, const risq_graph *graph,
                                    const risq_column *sources,
                                    const risq_graph_bfs_options *options, risq_frame **result);

typedef struct risq_graph_pagerank_options {
    size_t size;
    double damping;   /* 0.85 */
    double tol;       /* 1e-9: it ends when the ranks together change by no more than this */
    int64_t max_iter; /* 1,000; a warning says if that was too few */
    /* The ids at which walks start, as the sources above; NULL for all nodes. Their weights may be
     * NULL, for 1 a row. */
    const risq_column *personalization;
    const risq_column *personalization_weights;
} risq_graph_pagerank_options;

RISQ_API void risq_graph_pagerank_defaults(risq_graph_pagerank_options *options, size_t size);

/* "pagerank", which sums to 1. A walk that reaches a node with no way out starts again.
 *
 * Method: power iteration, in multiples of 2^-62. Cost: O(edges) an iteration. */
RISQ_API risq_status risq_graph_pagerank(risq_context *context, const risq_graph *graph,
                                         const risq_graph_pagerank_options *options,
                                         risq_frame **result);

/* "community", numbered as components are, and "community_size". A community is connected. A
 * greater `resolution` gives smaller ones; 1 is plain modularity.
 *
 * Method: Louvain's, moving a seeded batch of the nodes at a time, and moving them again at each
 * level on the way back. Cost: O(edges) a sweep. */
RISQ_API risq_status risq_graph_louvain(risq_context *context, const risq_graph *graph,
                                        double resolution, uint64_t seed, risq_frame **result);

/* Of a partition: `communities` has a label of any type for each of `nodes`, which has each of the
 * graph's ids once. NaN if the edges weigh nothing. */
RISQ_API risq_status risq_graph_modularity(risq_context *context, const risq_graph *graph,
                                           const risq_column *nodes, const risq_column *communities,
                                           double resolution, double *modularity);

/* "core": the greatest k for which the node is in a subgraph whose nodes all have k neighbours or
 * more. Loops do not count.
 *
 * Method: peeling, level by level. Cost: O(edges + nodes * distinct core numbers). */
RISQ_API risq_status risq_graph_cores(risq_context *context, const risq_graph *graph,
                                      risq_frame **result);

/* "triangles" through the node, and "clustering": their share of its pairs of neighbours, or 0 if
 * it has no pair. Loops do not count.
 *
 * Method: each edge points to its end of higher degree, and a triangle is found from its lowest
 * corner. Cost: O(edges^1.5) at most. */
RISQ_API risq_status risq_graph_triangles(risq_context *context, const risq_graph *graph,
                                          risq_frame **result);

typedef struct risq_graph_as_of_options {
    size_t size;
    const char *time; /* "time": the name of a column of times or numbers, with no nulls */
    /* Only events this recent are edges: a duration ("7d") for times, else a number. NULL for all.
     */
    const char *window;
    /* The graph is risq_graph_create's, with `edges`, which may be NULL; or else, with `node` and
     * `by`, risq_graph_from_shared's. */
    const risq_graph_options *edges;
    const char *node;
    const char *const *by;
    int64_t by_count;
    int64_t max_shared; /* 100 */
    /* Any of "degree", "components", "pagerank", "louvain", "cores" and "triangles"; at first all.
     */
    const char *const *features;
    int64_t feature_count;
    double resolution; /* 1: Louvain's */
    /* NULL, or a condition on an event. It is known `delay` later, which is written as `window` is,
     * and then marks the event's id in the column `fraud_node`: by default `node`, or the source.
     */
    const char *fraud;
    const char *delay;
    const char *fraud_node;
} risq_graph_as_of_options;

RISQ_API void risq_graph_as_of_defaults(risq_graph_as_of_options *options, size_t size);

/* For each of `dates` in turn, a row for each node of the graph of the events strictly before it.
 * The columns are "node", "as_of" and the features', but for the numbers of components and
 * communities; and with `fraud`, "fraud_distance" to the nearest marked node and "fraud_pagerank",
 * which is personalised to them. `options` may be NULL. Cost: a graph for each date. */
RISQ_API risq_status risq_graph_features_as_of(risq_context *context, const risq_frame *events,
                                               const risq_column *dates,
                                               const risq_graph_as_of_options *options,
                                               risq_frame **result);

RISQ_END

#endif
