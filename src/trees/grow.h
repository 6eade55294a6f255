/* The one grower: from binned rows and their gradients to the splits of some trees. */
#ifndef TREES_GROW_H
#define TREES_GROW_H

#include "core/buffer.h"
#include "trees/frontier.h"

typedef struct grower_plan {
    bin_layout layout;
    bin_page page;
    const coarse_pair *pairs; /* see pairs_offset */
    const uint64_t *largest;  /* what fixed their grid, on the device */
    split_rules rules;
    int32_t trees; /* grown side by side; at most MOST_BATCH */
    int32_t channels;
    int32_t parts;
    int32_t max_depth;
    int64_t histogram_bytes; /* a budget, exceeded only to hold one split a tree */
    /* Replaces device integers by their sums over all workers. NULL for a worker alone. */
    risq_status (*all_reduce)(risq_context *context, int64_t *values, int64_t count);
    int64_t all_rows; /* of all workers */
} grower_plan;

typedef struct grower {
    grower_plan plan;
    frontier front;
    int64_t *all_side_rows;
    int32_t most_nodes;
    /* A batch holds any level, so the steps are known beforehand: growing never waits for the
     * device, and may be recorded. */
    bool has_fixed_steps;
} grower;

/* Its memory is in the scope. */
risq_status grower_create(risq_context *context, const grower_plan *plan, grower *created);

/* Leaves the trees in the frontier's branches and gains. */
risq_status grow_trees(risq_context *context, const grower *g);

#endif
