/* The one grower: from binned rows and their gradients to the splits of some trees. */
#ifndef TREES_GROW_H
#define TREES_GROW_H

#include "core/buffer.h"
#include "trees/frontier.h"

/* Writes the pairs of some of a page's rows, for one tree of one channel. */
typedef risq_status pair_source(risq_context *context, const void *state, int64_t first,
                                int64_t rows, gradient_pair *pairs, coarse_pair *coarse);

typedef struct grower_plan {
    bin_layout layout;
    bin_page page;
    /* These three are on the device, and may change from one growth to the next. */
    const coarse_pair *pairs; /* see pairs_offset */
    const uint64_t *largest;  /* what fixed their grid */
    /* The first tree's number in the whole model, which seeds the draws of features. */
    const int64_t *first_tree;

    /* May take the place of `pairs` for a lean page. */
    pair_source *derive;
    const void *derived_from;

    split_rules rules;
    feature_sample sample;
    constraints limits;
    int32_t trees; /* grown side by side; at most MOST_TREES */
    int32_t channels;
    int32_t parts;
    bool has_tally;     /* the last channel only counts rows, with a hessian of 1 for each */
    bool drops_rows;    /* leaves out rows whose pairs are all 0, which saves their work */
    bool keeps_sums;    /* fills the frontier's `sums` */
    int32_t max_depth;  /* 0 for no limit */
    int32_t max_leaves; /* of a tree; 0 for no limit */
    bool is_best_first; /* that limit keeps the splits that gain most, not the shallowest */

    /* These change the speed and never the trees. 0 is the usual choice. */
    int64_t histogram_bytes; /* a budget, exceeded only to hold one split a tree */
    int32_t small_rows;      /* see frontier.h; negative for no small splits */

    /* Replaces device integers by their sums over all workers. NULL for a worker alone. */
    risq_status (*all_reduce)(risq_context *context, int64_t *values, int64_t count);
    int64_t all_rows; /* of all workers */
} grower_plan;

typedef struct leaf_limit leaf_limit;
typedef struct run_counter run_counter;

typedef struct grower {
    grower_plan plan;
    frontier front;
    frontier sieve; /* the same, with a fixed batch of the splits that drop rows */
    int64_t *all_side_rows;
    pair_sum *totals;   /* for counting a sparse page */
    leaf_limit *limit;  /* NULL if the depth is the only one */
    run_counter *runs;  /* NULL unless the page is lean */
    int32_t most_nodes; /* of all the trees, which share one numbering */
    /* A batch holds any level, so the steps are known beforehand. */
    bool has_fixed_steps;
} grower;

/* Whether growing neither waits for the device nor allocates, and so may be recorded. */
static inline bool can_record(const grower *g)
{
    return g->has_fixed_steps && !g->plan.all_reduce && !g->runs;
}

/* The device memory that a grower takes; INT64_MAX for a plan that is too large. */
int64_t grower_bytes(const risq_context *context, const grower_plan *plan);

/* Its memory is in the scope. */
risq_status grower_create(risq_context *context, const grower_plan *plan, grower *created);

/* Leaves the trees in the frontier, perhaps among nodes that no root reaches. The caller can
 * cancel whenever it waits. */
risq_status grow_trees(risq_context *context, const grower *g);

/* The most nodes at one depth of all the trees. */
static inline int64_t most_nodes_at(const grower_plan *plan, int depth)
{
    return plan->trees * MIN(INT64_C(1) << MIN(depth, 32), plan->all_rows);
}

#endif
