/* The ops behind adjacency.h. */
#ifndef GRAPH_BUILD_MATH_H
#define GRAPH_BUILD_MATH_H

#include "column/view.h"
#include "graph/arcs.h"

typedef struct edge_list {
    int32_t *sources; /* either end may be NO_NODE, for no edge */
    int32_t *targets;
    double *weights; /* may be NULL */
    int64_t count;
} edge_list;

/* An edge is sorted by its source and then its target. No edge is one from the node past the last.
 */
typedef struct edge_keys {
    void *keys;
    int width;
    int node_bits;
    int32_t nodes;
} edge_keys;

typedef struct encode_edges_args {
    edge_list edges;
    bool ascends; /* each edge is to start at its lesser end */
    edge_keys to;
    int32_t *rows;
    int64_t count;
} encode_edges_args;

PORTABLE void encode_edges_row(const encode_edges_args *args, int64_t row)
{
    int32_t a = args->edges.sources[row], b = args->edges.targets[row];
    uint64_t source = (uint64_t)(args->ascends ? MIN(a, b) : a);
    uint64_t target = (uint64_t)(args->ascends ? MAX(a, b) : b);
    if (a == NO_NODE || b == NO_NODE) {
        source = (uint64_t)args->to.nodes;
        target = 0;
    }
    store_item(args->to.keys, row, args->to.width, source << args->to.node_bits | target);
    args->rows[row] = (int32_t)row;
}

typedef struct flag_new_edges_args {
    edge_keys sorted;
    int32_t *flags;
    int64_t count;
} flag_new_edges_args;

PORTABLE void flag_new_edges_row(const flag_new_edges_args *args, int64_t at)
{
    const edge_keys *sorted = &args->sorted;
    args->flags[at] = at == 0 || load_item(sorted->keys, at, sorted->width) !=
                                     load_item(sorted->keys, at - 1, sorted->width);
}

/* For each sorted key and the place past the last. */
typedef struct decode_edges_args {
    edge_keys sorted;
    const int32_t *new_before;
    arc_lists lists;
    int32_t *repeats; /* where each arc's rows begin, and where the last one's end; may be NULL */
    int64_t count;
} decode_edges_args;

PORTABLE void decode_edges_row(const decode_edges_args *args, int64_t at)
{
    int32_t arc = args->new_before[at];
    if (arc > args->lists.arcs || (at + 1 < args->count && args->new_before[at + 1] == arc))
        return;
    if (args->repeats)
        args->repeats[arc] = (int32_t)at;
    if (arc < args->lists.arcs)
        args->lists.targets[arc] = (int32_t)(load_item(args->sorted.keys, at, args->sorted.width) &
                                             ((UINT64_C(1) << args->sorted.node_bits) - 1));
}

typedef struct place_signposts_args {
    arc_lists lists;
    int64_t count;
} place_signposts_args;

PORTABLE void place_signposts_row(const place_signposts_args *args, int64_t post)
{
    const arc_lists *lists = &args->lists;
    lists->signposts[post] =
        run_of_item(lists->offsets, 0, lists->nodes - 1, post * ARCS_A_SIGNPOST);
}

typedef struct list_arc_sources_args {
    arc_lists lists;
    int32_t *sources;
} list_arc_sources_args;

PORTABLE void list_arc_sources_arc(const list_arc_sources_args *args, int32_t source, int64_t arc)
{
    args->sources[arc] = source;
}

/* A node's undirected arcs are those that fall from it, and then those that rise. A loop is the
 * last of the first kind and the first of the second, and is kept once. */
typedef struct count_mirrored_args {
    arc_lists falling;
    arc_lists rising;
    int32_t *counts;
    int64_t count;
} count_mirrored_args;

PORTABLE void count_mirrored_row(const count_mirrored_args *args, int64_t node)
{
    int32_t rising = arc_count(&args->rising, node);
    bool has_loop = rising > 0 && args->rising.targets[args->rising.offsets[node]] == node;
    args->counts[node] = arc_count(&args->falling, node) + rising - has_loop;
}

typedef struct join_mirrored_args {
    arc_lists lists;
    arc_lists falling;
    arc_lists rising;
} join_mirrored_args;

PORTABLE void join_mirrored_arc(const join_mirrored_args *args, int32_t node, int64_t arc)
{
    const arc_lists *lists = &args->lists;
    int64_t from = args->falling.offsets[node] + (arc - lists->offsets[node]);
    bool falls = from < args->falling.offsets[node + 1];
    if (!falls)
        from = args->rising.offsets[node + 1] - (lists->offsets[node + 1] - arc);
    lists->targets[arc] = (falls ? args->falling.targets : args->rising.targets)[from];
    if (lists->weights)
        lists->weights[arc] = (falls ? args->falling.weights : args->rising.weights)[from];
}

/* Those whose target has a greater label than their source. With no labels: is not a lesser node.
 */
typedef struct flag_rising_arcs_args {
    arc_lists lists;
    const int32_t *labels;
    int32_t *flags;
} flag_rising_arcs_args;

PORTABLE void flag_rising_arcs_arc(const flag_rising_arcs_args *args, int32_t source, int64_t arc)
{
    int32_t target = args->lists.targets[arc];
    args->flags[arc] =
        args->labels ? args->labels[target] > args->labels[source] : target >= source;
}

/* Writes their ends' labels. The sources and weights may be NULL. */
typedef struct list_rising_arcs_args {
    arc_lists lists;
    const int32_t *labels;
    const int32_t *flags_before;
    edge_list edges;
} list_rising_arcs_args;

PORTABLE void list_rising_arcs_arc(const list_rising_arcs_args *args, int32_t source, int64_t arc)
{
    int32_t edge = args->flags_before[arc], target = args->lists.targets[arc];
    if (args->flags_before[arc + 1] == edge)
        return;
    args->edges.targets[edge] = args->labels ? args->labels[target] : target;
    if (args->edges.sources)
        args->edges.sources[edge] = args->labels ? args->labels[source] : source;
    if (args->edges.weights)
        args->edges.weights[edge] = args->lists.weights[arc];
}

#endif
