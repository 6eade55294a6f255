/* The ops that count triangles. Nodes are renamed by their rank in degree, and keep only their arcs
 * to higher ranks. So no list is longer than sqrt(2 * edges), and the most read nodes are together.
 */
#ifndef GRAPH_TRIANGLE_MATH_H
#define GRAPH_TRIANGLE_MATH_H

#include "graph/arcs.h"
#include "primitives/ops.h"

typedef struct arc_span {
    int32_t begin;
    int32_t end;
} arc_span;

typedef struct rank_nodes_args {
    const int32_t *order;
    int32_t *ranks;
    int64_t count;
} rank_nodes_args;

PORTABLE void rank_nodes_row(const rank_nodes_args *args, int64_t rank)
{
    args->ranks[args->order[rank]] = (int32_t)rank;
}

typedef struct span_rising_arcs_args {
    const int32_t *offsets;
    const int32_t *rising_before;
    const int32_t *ranks;
    arc_span *spans;
    int64_t count;
} span_rising_arcs_args;

PORTABLE void span_rising_arcs_row(const span_rising_arcs_args *args, int64_t node)
{
    arc_span span = {args->rising_before[args->offsets[node]],
                     args->rising_before[args->offsets[node + 1]]};
    args->spans[args->ranks[node]] = span;
}

/* For each rank a, each b in its list and each c in both their lists, adds 1 to a, b and c. It
 * takes the ranks a that leave the remainder `part`. */
typedef struct count_triangles_args {
    const arc_span *spans;
    const int32_t *targets;
    int32_t nodes;
    int32_t part;
    int32_t parts;
    uint64_t *triangles;
    workspace work; /* zeros, which it leaves so */
} count_triangles_args;

PORTABLE int64_t ranks_in_part(const count_triangles_args *args)
{
    return ceiling_division(args->nodes - args->part, args->parts);
}

typedef struct report_triangles_args {
    arc_lists lists;
    const int32_t *ranks;
    const uint64_t *by_rank;
    int64_t *triangles;
    double *clustering;
    int64_t count;
} report_triangles_args;

PORTABLE void report_triangles_row(const report_triangles_args *args, int64_t node)
{
    int64_t neighbours = neighbour_count(&args->lists, node);
    int64_t triangles = (int64_t)args->by_rank[args->ranks[node]];
    int64_t pairs = neighbours * (neighbours - 1) / 2;
    args->triangles[node] = triangles;
    args->clustering[node] = pairs ? (double)triangles / (double)pairs : 0;
}

#endif
