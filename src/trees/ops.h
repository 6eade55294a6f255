/* The ops behind grow.h, boost.h and ensemble.h. A field named `most_...` bounds, for the size of a
 * launch, a number that only the device knows. */
#ifndef TREES_OPS_H
#define TREES_OPS_H

#include "core/backend.h"
#include "trees/frontier.h"

RISQ_BEGIN

/* Moves the rows of the batch's splits to the next depth's order: each left child's from the front
 * of its parent's range, each right child's from the back. Within a child their order is arbitrary,
 * as integer sums allow. */
typedef struct partition_rows_args {
    frontier front;
    bin_page page;
    int32_t most_splits;
} partition_rows_args;

/* Lists the open nodes, and clears the first `most_counted` histograms of the counts. */
typedef struct open_nodes_args {
    frontier front;
    const int64_t *all_side_rows; /* to open the batch's children; NULL to start with the roots */
    int64_t root_rows;
    int32_t most_counted;
} open_nodes_args;

/* Adds a page's rows to the counts of the open nodes that are counted. */
typedef struct count_histograms_args {
    frontier front;
    bin_page page;
    const coarse_pair *pairs; /* see pairs_offset */
} count_histograms_args;

/* Completes the histogram of each open node, and finds its best split. */
typedef struct search_splits_args {
    frontier front;
    split_rules rules;
    const uint64_t *largest;
    int32_t most_open;
} search_splits_args;

/* Closes the open nodes, and takes the next batch from the waiting splits. */
typedef struct select_splits_args {
    frontier front;
} select_splits_args;

/* Finds each row's leaf in one tree, and adds one channel of its gradients to the leaf's sums. */
typedef struct sum_leaves_args {
    frontier front;
    bin_page page;
    int32_t tree;
    const gradient_pair *pairs;
    const uint64_t *largest;
    int fine_bits;
    int32_t most_nodes;
    int32_t *leaves;
    pair_sum *sums;
} sum_leaves_args;

// clang-format off
#define TREES_OPS(OP)                                                                   \
    OP(partition_rows) OP(open_nodes) OP(count_histograms) OP(search_splits)            \
    OP(select_splits) OP(sum_leaves)
// clang-format on
DECLARE_OPS(trees, TREES_OPS)

RISQ_END

#endif
