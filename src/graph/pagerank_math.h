/* The ops of PageRank. Ranks are whole numbers of RANK_UNITS, so their sums are exact. */
#ifndef GRAPH_PAGERANK_MATH_H
#define GRAPH_PAGERANK_MATH_H

#include "graph/arcs.h"

#define RANK_UNITS 0x1p62

typedef struct drop_strangers_args {
    const int32_t *nodes;
    double *weights;
    int64_t count;
} drop_strangers_args;

PORTABLE void drop_strangers_row(const drop_strangers_args *args, int64_t row)
{
    if (args->nodes[row] == NO_NODE)
        args->weights[row] = 0;
}

/* Lane 0: their sum. */
typedef struct place_restarts_args {
    const int32_t *nodes;
    const double *weights; /* NULL for 1 each */
    double total;
    uint64_t *restarts; /* by node */
    uint64_t *result;
    int64_t count;
} place_restarts_args;

PORTABLE void place_restarts_row(const place_restarts_args *args, int64_t row, uint64_t *lanes)
{
    if (args->nodes[row] == NO_NODE)
        return;
    uint64_t share = in_units((args->weights ? args->weights[row] : 1) / args->total * RANK_UNITS);
    atomic_add64(&args->restarts[args->nodes[row]], share);
    lanes[0] += share;
}

/* For arcs against the edges: each weight's share of all that leave its edge's source. */
typedef struct share_out_weights_args {
    arc_lists lists;
    const double *strengths;
    double *fractions;
    int64_t count;
} share_out_weights_args;

PORTABLE void share_out_weights_row(const share_out_weights_args *args, int64_t arc)
{
    double weight = args->lists.weights[arc];
    args->fractions[arc] = weight > 0 ? weight / args->strengths[args->lists.targets[arc]] : 0;
}

typedef struct receive_ranks_args {
    arc_lists lists; /* against the edges, with those fractions for weights */
    const uint64_t *offers;
    uint64_t *sums;
} receive_ranks_args;

PORTABLE uint64_t receive_ranks_arc(const receive_ranks_args *args, int32_t node, int64_t arc)
{
    (void)node;
    uint64_t offer = args->offers[args->lists.targets[arc]];
    return args->lists.weights ? in_units((double)(int64_t)offer * args->lists.weights[arc])
                               : offer;
}

enum { RANK_CHANGE, RANK_OFFERED };

/* A node's new rank is what it received, and its part of all that was not offered. */
typedef struct update_ranks_args {
    uint64_t *received;       /* left as zeros */
    const uint64_t *restarts; /* NULL for the same at each node */
    double restarting;        /* for each unit of `restarts`, or each node */
    const double *strengths;
    double damping;
    bool is_weighted;
    double *ranks;    /* as fractions of 1 */
    uint64_t *offers; /* to all of a node's edges if they are weighted, and else to each */
    uint64_t *result;
    int64_t count;
} update_ranks_args;

PORTABLE void update_ranks_row(const update_ranks_args *args, int64_t node, uint64_t *lanes)
{
    double restarts = args->restarts ? (double)(int64_t)args->restarts[node] : 1;
    double rank = (double)(int64_t)(args->received[node] + in_units(restarts * args->restarting));
    double strength = args->strengths[node];
    double offered = strength > 0 ? rank * args->damping : 0;
    lanes[RANK_CHANGE] += in_units(fabs(rank - args->ranks[node] * RANK_UNITS));
    lanes[RANK_OFFERED] += in_units(offered);
    args->offers[node] =
        in_units(args->is_weighted || strength == 0 ? offered : offered / strength);
    args->ranks[node] = rank / RANK_UNITS;
    args->received[node] = 0;
}

#endif
