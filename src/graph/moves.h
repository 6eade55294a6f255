/* One level of Louvain's method. Arrays are on the current device. */
#ifndef GRAPH_MOVES_H
#define GRAPH_MOVES_H

#include "graph/graph.h"

/* The graph's own level, with room for its communities. Its total is 0 if the edges weigh nothing.
 * Refuses a bad resolution. */
risq_status start_first_level(risq_context *context, const risq_graph *graph, double resolution,
                              louvain_level *level);

/* Sets the communities' volumes from their members'. */
risq_status sum_community_volumes(risq_context *context, const louvain_level *level);

typedef struct sweep_draws {
    uint64_t seed;
    uint32_t sweeps; /* so far, on all levels */
} sweep_draws;

/* Moves nodes between the level's communities until a sweep gains little. */
risq_status move_nodes(risq_context *context, const louvain_level *level, sweep_draws *draws);

#endif
