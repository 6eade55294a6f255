/* Breadth-first search and the peeling of cores are both waves: each node of the front visits its
 * neighbours, and some of those are the next front. A node joins the queue once, as stretches of
 * its arcs, so a hub is spread over many threads. A wave moves in steps, each of which gives one
 * word. */
#ifndef GRAPH_WAVE_MATH_H
#define GRAPH_WAVE_MATH_H

#include "graph/arcs.h"

enum { STRETCH_ARCS = 64, UNREACHED = -1 };

typedef struct arc_stretch {
    int32_t node;
    int32_t begin;
} arc_stretch;

typedef enum wave_step {
    WAVE_QUEUE_LEVEL, /* queues the nodes whose value is the level; gives the stretches added */
    WAVE_VISIT,       /* visits from the front; gives the same */
    WAVE_FIND_LEVEL,  /* gives the complement of the least value above the level, or 0 */
    WAVE_ENDED
} wave_step;

typedef struct wave_state {
    wave_step step;
    int32_t level;
    uint32_t head; /* the front is the queue from here */
    uint32_t tail; /* up to here */
} wave_state;

enum { WAVE_WORDS = 3 };

/* Takes up to `steps` steps. */
typedef struct advance_wave_args {
    arc_lists lists;
    /* Of a search, the distances. Of peeling, the neighbours that are left, but never fewer than
     * the level: these end as the core numbers. */
    int32_t *values;
    int32_t *parents; /* of a search, starting as -1; NULL for peeling */
    int32_t max_depth;
    arc_stretch *queue;
    wave_state *state;
    uint32_t *words; /* WAVE_WORDS zeros */
    int32_t steps;
} advance_wave_args;

PORTABLE wave_state after_step(const advance_wave_args *wave, wave_state state, uint32_t word)
{
    if (state.step == WAVE_FIND_LEVEL) {
        state.level = (int32_t)~word;
        state.step = word ? WAVE_QUEUE_LEVEL : WAVE_ENDED;
        return state;
    }
    state.level += wave->parents && state.step == WAVE_VISIT;
    state.head = state.tail;
    state.tail += word;
    if (wave->parents)
        state.step = word && state.level < wave->max_depth ? WAVE_VISIT : WAVE_ENDED;
    else
        state.step = word ? WAVE_VISIT : WAVE_FIND_LEVEL;
    return state;
}

PORTABLE uint32_t level_candidate(int32_t value, int32_t level)
{
    return value > level ? ~(uint32_t)value : 0;
}

PORTABLE uint32_t stretch_count(const arc_lists *lists, int32_t node)
{
    return (uint32_t)ceiling_division(arc_count(lists, node), STRETCH_ARCS);
}

PORTABLE arc_stretch nth_stretch(const arc_lists *lists, int32_t node, uint32_t nth)
{
    arc_stretch stretch = {node, lists->offsets[node] + (int32_t)nth * STRETCH_ARCS};
    return stretch;
}

PORTABLE int32_t stretch_length(const arc_lists *lists, arc_stretch stretch)
{
    return MIN(lists->offsets[stretch.node + 1] - stretch.begin, STRETCH_ARCS);
}

/* Whether the target joins the next front. `seen` is its value, read at any time in this step. */
PORTABLE bool visit_node(const advance_wave_args *wave, int32_t level, int32_t source,
                         int32_t target, int32_t seen)
{
    int32_t *value = &wave->values[target];
    if (!wave->parents) {
        if (seen <= level)
            return false;
        seen = atomic_add32(value, -1);
        if (seen <= level)
            atomic_add32(value, 1);
        return seen == level + 1;
    }
    if (seen != UNREACHED && seen <= level)
        return false;
    int32_t parent = atomic_load32(&wave->parents[target]);
    while ((uint32_t)source < (uint32_t)parent) {
        int32_t expected = parent;
        parent = atomic_replace32(&wave->parents[target], expected, source);
        if (parent == expected)
            break;
    }
    return seen == UNREACHED && atomic_replace32(value, UNREACHED, level + 1) == UNREACHED;
}

typedef struct place_sources_args {
    const int32_t *nodes;
    int32_t *distances;
    int64_t count;
} place_sources_args;

PORTABLE void place_sources_row(const place_sources_args *args, int64_t row)
{
    if (args->nodes[row] != NO_NODE)
        atomic_store32(&args->distances[args->nodes[row]], 0);
}

#endif
