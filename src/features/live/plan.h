/* What the live engine keeps for a set of features, and for how long.
 *
 *     stage       windows that read only those of earlier stages
 *       ledger      a `by`, a `where` and an `of`: each key has a track of the rows that it keeps
 *         view        an extent: a span of the track, which slides
 *           total       one aggregate of one argument over that span
 *
 * The *floor* is the earliest time that an event may still have. A ledger needs its rows whole for
 * its `memory` before that. Older ones are *settled*: dropped, or folded into the totals of
 * over=all, or kept as one of the last few that a number of rows can reach. */
#ifndef FEATURES_LIVE_PLAN_H
#define FEATURES_LIVE_PLAN_H

#include "expr/binding.h"
#include "features/bounds.h"
#include "features/live/words.h"

/* Longer than any two times are apart. */
#define FOREVER ((duration)1 << 65)

/* The node of a key, a condition or an argument, and the type of its words. */
typedef struct operand {
    int32_t node;
    risq_type type;
    risq_type given; /* the node's own, which differs if it is matched with another */
} operand;

typedef struct live_view {
    window_extent extent;
    reach limits;
    bool is_all;
    int32_t first_total; /* NO_TOTAL if it has none */
    int32_t last_total;
} live_view;

typedef enum total_kind {
    TOTAL_COUNT,
    TOTAL_MOMENTS,
    TOTAL_LEAST,
    TOTAL_GREATEST,
    TOTAL_DISTINCT,
    TOTAL_RUNS,  /* for changes, first and last */
    TOTAL_ORDER, /* for quantiles and ranks */
    TOTAL_SKEW,
    TOTAL_PAIR
} total_kind;

typedef struct live_total {
    total_kind kind;
    int32_t view;
    int32_t argument;
    int32_t second; /* of a pair, its other argument; else `argument` again */
    int32_t offset; /* in words, among a track's totals */
    int32_t shared; /* its shared_part, which serves that argument in every view */
    int32_t user;   /* its number among those of that part */
    int32_t next;   /* of the same view, or NO_TOTAL */
    bool has_squares;
} live_total;

/* A tree over spans, a set of values, or a tree of them in order. */
typedef struct shared_part {
    total_kind kind;
    int32_t argument;
    int32_t users;
    int32_t offset; /* of a tree over spans: the words of a node in each of those before it */
} shared_part;

enum { NO_TOTAL = -1 };

typedef struct live_window {
    int32_t node;
    window_shape shape;
    risq_type type; /* of its words */
    int32_t view;
    int32_t argument; /* among the ledger's, or NO_OPERAND */
    int32_t total;    /* NO_TOTAL if the entries are enough */
    operand probe;    /* the asking row's own value; its node may be NO_OPERAND */
} live_window;

typedef struct live_ledger {
    int32_t stage;
    int32_t key_list;   /* a node */
    int32_t asked_list; /* the node of `of`, or NO_OPERAND */
    operand where;      /* its node may be NO_OPERAND */
    operand *keys;
    operand *asked; /* as many as the keys; NULL if a row asks for its own key */
    operand *arguments;
    live_view *views;
    live_total *totals;
    shared_part *trees;
    shared_part *sets;
    shared_part *orders;
    live_window *windows;
    int32_t key_count;
    int32_t argument_count;
    int32_t view_count;
    int32_t total_count;
    int32_t tree_count;
    int32_t set_count;
    int32_t order_count;
    int32_t window_count;
    int32_t total_words;
    int32_t tree_words; /* of one node in each tree over spans */

    duration memory;
    int64_t most_rows;
    bool is_unbounded; /* it has over=all or a number of rows, so its keys never go */

    /* A late fact changes the windows of the later rows that ask for its key. If a later stage
     * reads those, the rows are computed again. `roll` is the ledger that lists them: by the key
     * that they ask for, with no `where`. */
    bool is_read;
    int32_t roll;
    duration least_delay; /* of a roll: rows nearer than this after the fact cannot see it */
    bool has_moving_keys; /* its `by` reads a window or an outcome */
} live_ledger;

typedef struct live_plan {
    const graph *graph;
    live_ledger *ledgers; /* by stage */
    int32_t ledger_count;
    int32_t stage_count;
    duration memory; /* the longest */
    bool is_unbounded;
} live_plan;

/* For each node, whether some window reads it. In the scope. */
risq_status find_window_inputs(risq_context *context, const graph *parsed, bool **is_read);

/* `is_outcome` is by node. Everything is in the scope. */
risq_status plan_live(risq_context *context, const binding *bound, const bool *is_outcome,
                      live_plan *plan);

/* `values` is by node. */
static inline int64_t operand_word(const operand *wanted, const int64_t *values)
{
    return matching_word(values[wanted->node], wanted->given, wanted->type);
}

/* Rows before this time are settled. */
static inline int64_t horizon_of(int64_t floor, duration memory)
{
    return (int64_t)MAX(floor - memory, INT64_MIN);
}

#endif
