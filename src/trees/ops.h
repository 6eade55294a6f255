/* The ops behind grow.h, leaves.h and shelves.h. A field named `most_...` bounds, for the size of a
 * launch, a number that only the device knows. */
#ifndef TREES_OPS_H
#define TREES_OPS_H

#include "core/backend.h"
#include "trees/list_math.h"
#include "trees/run_math.h"
#include "trees/search_math.h"
#include "trees/shelf_math.h"
#include "trees/sparse_math.h"

RISQ_BEGIN

/* Moves the rows of the batch's splits to the next depth's order: each left child's from the front
 * of its parent's range, each right child's from the back. Within a child their order is arbitrary,
 * as integer sums allow. */
typedef struct partition_rows_args {
    frontier front;
    router rows;
    const coarse_pair *pairs;
    int64_t most_tiles;
} partition_rows_args;

/* Adds a page's rows to the counts of the open nodes that are counted. */
typedef struct count_histograms_args {
    frontier front;
    bin_page page;
    const coarse_pair *pairs; /* see pairs_offset */
} count_histograms_args;

/* Completes the histogram of each open node, and finds the best split of its own features. */
typedef search_args search_splits_args;

/* For each open node: looks further if it should, then writes its split's sums and set. */
typedef search_args settle_splits_args;

/* Finds each row's leaf in each tree. With `pairs`, adds them to the leaves' sums. */
typedef struct reach_leaves_args {
    const frontier_sizes *sizes;
    const branch *branches;
    int32_t trees;
    int32_t max_depth;
    int32_t most_nodes;
    router rows;
    int64_t tree_stride; /* of the next two */
    int32_t *leaves;
    const gradient_pair *pairs;
    const uint64_t *largest;
    int fine_bits;
    pair_sum *sums;
} reach_leaves_args;

// clang-format off
#define TREES_OPS(OP)                                                                   \
    OP(partition_rows) OP(open_nodes) OP(count_histograms) OP(search_splits)            \
    OP(count_entries) OP(fill_absent_bins)                                              \
    OP(place_open_nodes) OP(seek_open_nodes) OP(bound_run_nodes) OP(mark_small_nodes)   \
    OP(settle_splits) OP(select_splits) OP(prune_nodes) OP(reach_leaves) OP(shelve_nodes)
// clang-format on
DECLARE_OPS(trees, TREES_OPS)

RISQ_END

#endif
