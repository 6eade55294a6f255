/* The ops of connected components. */
#ifndef GRAPH_COMPONENT_MATH_H
#define GRAPH_COMPONENT_MATH_H

#include "graph/arcs.h"
#include "primitives/union_find.h"

typedef struct node_sets {
    int32_t *parents;
    const int32_t *labels; /* if not NULL, only nodes with the same one are joined */
} node_sets;

PORTABLE void join_nodes(const node_sets *sets, int32_t a, int32_t b)
{
    if (!sets->labels || sets->labels[a] == sets->labels[b])
        join_sets(sets->parents, a, b);
}

typedef struct join_nth_arcs_args {
    arc_lists lists;
    node_sets sets;
    int32_t nth;
    int64_t count;
} join_nth_arcs_args;

PORTABLE void join_nth_arcs_row(const join_nth_arcs_args *args, int64_t node)
{
    const arc_lists *lists = &args->lists;
    if (args->nth < arc_count(lists, node))
        join_nodes(&args->sets, (int32_t)node, lists->targets[lists->offsets[node] + args->nth]);
}

/* An edge out of the set `skipped` is joined from its other end. */
typedef struct join_other_arcs_args {
    arc_lists lists;
    node_sets sets;
    const int32_t *roots; /* so far */
    int32_t skipped;
} join_other_arcs_args;

PORTABLE void join_other_arcs_arc(const join_other_arcs_args *args, int32_t node, int64_t arc)
{
    int32_t root = args->roots[node];
    if (root == args->skipped)
        return;
    int32_t target = args->lists.targets[arc];
    if (args->roots[target] != root)
        join_nodes(&args->sets, node, target);
}

/* The roots of the targets of evenly spaced arcs. */
typedef struct sample_roots_args {
    arc_lists lists;
    const int32_t *roots;
    int32_t *samples;
    int64_t count;
} sample_roots_args;

PORTABLE void sample_roots_row(const sample_roots_args *args, int64_t i)
{
    args->samples[i] = args->roots[args->lists.targets[i * args->lists.arcs / args->count]];
}

#endif
