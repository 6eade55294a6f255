/* One node of a graph and those within it, so that work on them costs nothing for all the rest. */
#ifndef EXPR_SUBGRAPH_H
#define EXPR_SUBGRAPH_H

#include "expr/graph.h"

typedef struct subgraph {
    /* It borrows all but its nodes from the whole. Its expressions are for messages alone, since
     * their roots are not renumbered, and no node can be added to it. */
    graph graph;
    int32_t root;
    int32_t *numbers; /* of its nodes in the whole, ascending */
} subgraph;

/* In the scope. Takes O(n log n) for its own n nodes. */
risq_status subgraph_create(risq_context *context, const graph *whole, int32_t root,
                            const subgraph **created);

/* Its number for a node of the whole, which it must have. */
int32_t subgraph_number(const subgraph *part, int32_t number);

#endif
