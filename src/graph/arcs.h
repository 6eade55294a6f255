/* A graph as ops see it: each node's arcs side by side, in the order of their targets. An
 * undirected edge is an arc from each end, and a loop is one arc. Degrees are skewed, so most ops
 * are parallel over arcs and not over nodes: see arcs_cpu.h. */
#ifndef GRAPH_ARCS_H
#define GRAPH_ARCS_H

#include "primitives/bisect.h"

enum { NO_NODE = -1, ARCS_A_SIGNPOST = 32 };

typedef struct arc_lists {
    int32_t *offsets; /* where each node's arcs begin, and then their count */
    int32_t *targets;
    double *weights; /* NULL for 1 each */
    /* The source of every ARCS_A_SIGNPOST-th arc, and then the last node. */
    int32_t *signposts;
    int32_t nodes;
    int32_t arcs;
} arc_lists;

PORTABLE int32_t arc_source(const arc_lists *lists, int64_t arc)
{
    const int32_t *signpost = &lists->signposts[arc / ARCS_A_SIGNPOST];
    return run_of_item(lists->offsets, signpost[0], signpost[1], arc);
}

PORTABLE int32_t arc_count(const arc_lists *lists, int64_t node)
{
    return lists->offsets[node + 1] - lists->offsets[node];
}

PORTABLE double arc_weight(const arc_lists *lists, int64_t arc)
{
    return lists->weights ? lists->weights[arc] : 1;
}

/* The node's arc to itself, or -1. */
PORTABLE int32_t loop_arc(const arc_lists *lists, int64_t node)
{
    int32_t end = lists->offsets[node + 1];
    int32_t arc = (int32_t)first_at_least(lists->targets, sizeof *lists->targets,
                                          lists->offsets[node], end, (uint64_t)node);
    return arc < end && lists->targets[arc] == node ? arc : -1;
}

PORTABLE int32_t neighbour_count(const arc_lists *lists, int64_t node)
{
    return arc_count(lists, node) - (loop_arc(lists, node) >= 0);
}

/* The nearest integer to a value from 0 to under 2^63. Sums of these do not depend on the order. */
PORTABLE uint64_t in_units(double value)
{
    return (uint64_t)(int64_t)(value + 0.5);
}

#endif
