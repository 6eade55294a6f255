/* The values of one argument of a track in their order, for quantiles and ranks.
 *
 * It is an AVL tree with a node for each distinct value. A node counts the value, and its whole
 * subtree, once for each view that uses the tree. So sliding a view changes counts and never the
 * shape, and needs no memory. Every step but making room is O(log values). */
#ifndef FEATURES_LIVE_VALUE_TREE_H
#define FEATURES_LIVE_VALUE_TREE_H

#include "core/heap.h"

/* Empty when it is zeroed but for `users`. Nodes are numbered from 1, and node 0 stands for none.
 */
typedef struct value_tree {
    int64_t *nodes;
    int32_t users;
    int32_t root;
    int32_t count;
    int32_t capacity;
    int32_t used; /* nodes above it have never held a value */
    int32_t first_free;
} value_tree;

/* For `more` new values. It also gives back room that has long been unused. */
risq_status values_make_room(risq_context *context, heap *memory, value_tree *tree, int64_t more);
void values_free(heap *memory, value_tree *tree);

/* Notes an entry that has the value, for which there must be room. */
void values_hold(value_tree *tree, uint64_t value);

/* The reverse. The value stays while a user counts it. */
void values_drop(value_tree *tree, uint64_t value);

/* Changes by `step` how often a user counts a value that is in the tree. */
void values_count(value_tree *tree, int32_t user, uint64_t value, int32_t step);

/* Where a value lies among those that a user counts. */
typedef struct value_place {
    uint64_t value;
    int64_t below;
    int64_t equal;
} value_place;

int64_t values_size(const value_tree *tree, int32_t user);
value_place values_find(const value_tree *tree, int32_t user, uint64_t value);

/* The value that has `before` others before it, which is less than their number. */
value_place values_select(const value_tree *tree, int32_t user, int64_t before);

#endif
