/* Making lists of arcs. They are on the current device and in the scope, and leave no scratch. */
#ifndef GRAPH_ADJACENCY_H
#define GRAPH_ADJACENCY_H

#include "core/buffer.h"
#include "graph/ops.h"

/* So that the arcs from both ends can be counted in 31 bits. */
enum { MOST_EDGES = (1 << 30) - 1 };

typedef struct adjacency {
    object base;
    arc_lists lists;
} adjacency;

/* Repeated edges become one. It has the sum of their weights if they have any, or else if
 * `counts_repeats` their number. */
risq_status list_directed(risq_context *context, const edge_list *edges, int32_t nodes,
                          bool counts_repeats, const adjacency **made);
risq_status list_undirected(risq_context *context, const edge_list *edges, int32_t nodes,
                            bool counts_repeats, const adjacency **mirrored);

/* Each arc turned round. */
risq_status list_reversed(risq_context *context, const arc_lists *lists,
                          const adjacency **reversed);

/* The arcs that flag_rising_arcs picks. `before` gets the number of them before each arc, and
 * `count` that of all. */
risq_status count_rising_arcs(risq_context *context, const arc_lists *lists, const int32_t *labels,
                              int32_t **before, int64_t *count);

/* Those arcs as edges between their ends' labels. */
risq_status rising_edges(risq_context *context, const arc_lists *lists, const int32_t *labels,
                         edge_list *edges);

#endif
