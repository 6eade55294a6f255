/* The ops behind nodes.h, and those that describe each node. */
#ifndef GRAPH_NODE_MATH_H
#define GRAPH_NODE_MATH_H

#include "frame/ops.h"
#include "graph/arcs.h"
#include "primitives/tally.h"

/* Ids of a narrow range have a slot each, at their code less the least. */
typedef struct claim_id_slots_args {
    key_part ids;
    int32_t *is_used;
    int32_t *examples; /* some row that has the slot's id */
    int64_t count;
} claim_id_slots_args;

PORTABLE void claim_id_slots_row(const claim_id_slots_args *args, int64_t row)
{
    if (!view_is_valid(&args->ids.key, row))
        return;
    uint64_t slot = key_code(&args->ids.key, row) - args->ids.least;
    if (!atomic_load32(&args->is_used[slot])) {
        atomic_store32(&args->is_used[slot], 1);
        atomic_store32(&args->examples[slot], (int32_t)row);
    }
}

typedef struct read_id_slots_args {
    key_part ids;
    const int32_t *used_before;
    int32_t *numbers;
    int64_t count;
} read_id_slots_args;

PORTABLE void read_id_slots_row(const read_id_slots_args *args, int64_t row)
{
    args->numbers[row] = view_is_valid(&args->ids.key, row)
                             ? args->used_before[key_code(&args->ids.key, row) - args->ids.least]
                             : NO_NODE;
}

/* Adds 1 to the bucket of each row's number, unless that is NO_NODE. */
typedef struct count_members_args {
    const int32_t *numbers;
    uint64_t *buckets;
    int64_t count;
} count_members_args;

PORTABLE tally_entry count_members_row(const count_members_args *args, int64_t row)
{
    tally_entry entry = {args->numbers[row], args->numbers[row] != NO_NODE};
    return entry;
}

/* Either array may be NULL. The strengths start as the sums of the arcs. */
typedef struct read_degrees_args {
    arc_lists lists;
    bool doubles_loops;
    int32_t *degrees;
    double *strengths;
    int64_t count;
} read_degrees_args;

PORTABLE void read_degrees_row(const read_degrees_args *args, int64_t node)
{
    int32_t loop = args->doubles_loops ? loop_arc(&args->lists, node) : -1;
    if (args->degrees)
        args->degrees[node] = arc_count(&args->lists, node) + (loop >= 0);
    if (args->strengths && loop >= 0)
        args->strengths[node] += arc_weight(&args->lists, loop);
}

/* Into the first of each three. The strengths may be NULL. */
typedef struct add_directions_args {
    int32_t *degrees[3];
    double *strengths[3];
    int64_t count;
} add_directions_args;

PORTABLE void add_directions_row(const add_directions_args *args, int64_t node)
{
    args->degrees[0][node] = args->degrees[1][node] + args->degrees[2][node];
    if (args->strengths[0])
        args->strengths[0][node] = args->strengths[1][node] + args->strengths[2][node];
}

/* Lane 0: how many there are. */
typedef struct count_loops_args {
    arc_lists lists;
    uint64_t *result;
    int64_t count;
} count_loops_args;

PORTABLE void count_loops_row(const count_loops_args *args, int64_t node, uint64_t *lanes)
{
    lanes[0] += loop_arc(&args->lists, node) >= 0;
}

typedef struct count_neighbours_args {
    arc_lists lists;
    int32_t *neighbours;
    int64_t count;
} count_neighbours_args;

PORTABLE void count_neighbours_row(const count_neighbours_args *args, int64_t node)
{
    args->neighbours[node] = neighbour_count(&args->lists, node);
}

#endif
