/* Growing under a limit on leaves. The tree is the one that splitting a node at a time would give,
 * the best or the shallowest first. But a step splits every node that may yet prove to be in that
 * tree, so there are about as many steps as levels, and the wrong guesses are pruned at the end.
 * The host does the choosing. */
#ifndef TREES_LEAF_LIMIT_H
#define TREES_LEAF_LIMIT_H

#include "trees/grow.h"

/* Of all the trees, with wrong guesses. */
int64_t most_limited_nodes(const grower_plan *plan);

/* For a grower that has its sizes. It is in the scope. */
risq_status leaf_limit_create(risq_context *context, const grower *g, leaf_limit **created);

/* Before each growth. */
void forget_nodes(const grower *g);

/* Learns the splits of the `count` open nodes. Waits. */
risq_status note_open_nodes(risq_context *context, const grower *g, int32_t count);

typedef struct limited_step {
    int32_t closed; /* 0 when the trees are complete */
    int32_t splits; /* the batch: those of them whose children can split */
    int32_t large_splits;
} limited_step;

risq_status close_promising_nodes(risq_context *context, const grower *g, limited_step *step);

risq_status prune_to_limit(risq_context *context, const grower *g);

#endif
