/* The ops that pair the holders of a value. */
#ifndef GRAPH_SHARED_MATH_H
#define GRAPH_SHARED_MATH_H

#include "graph/build_math.h"

enum { SHARED_PAIRS, SHARED_HUBS };

/* `holders` has an arc from each value to each node that has it. */
typedef struct count_holder_pairs_args {
    arc_lists holders;
    int64_t max_shared;
    int32_t *pairs; /* meaningless if their sum does not fit */
    uint64_t *result;
    int64_t count;
} count_holder_pairs_args;

PORTABLE void count_holder_pairs_row(const count_holder_pairs_args *args, int64_t value,
                                     uint64_t *lanes)
{
    int64_t holders = arc_count(&args->holders, value);
    int64_t pairs = holders > args->max_shared ? 0 : holders * (holders - 1) / 2;
    args->pairs[value] = (int32_t)MIN(pairs, INT32_MAX);
    lanes[SHARED_PAIRS] += (uint64_t)pairs;
    lanes[SHARED_HUBS] += holders > args->max_shared;
}

typedef struct pair_holders_args {
    arc_lists holders;
    const int32_t *pairs_before;
    edge_list edges;
    int64_t count;
} pair_holders_args;

/* With the holders in a circle: each and the next, then each and the one after that, and so on. */
PORTABLE void pair_holders_row(const pair_holders_args *args, int64_t edge)
{
    int32_t value = run_of_item(args->pairs_before, 0, args->holders.nodes - 1, edge);
    int32_t pair = (int32_t)edge - args->pairs_before[value];
    int32_t size = arc_count(&args->holders, value);
    const int32_t *holders = args->holders.targets + args->holders.offsets[value];
    args->edges.sources[edge] = holders[pair % size];
    args->edges.targets[edge] = holders[(pair % size + pair / size + 1) % size];
}

#endif
