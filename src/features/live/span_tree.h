/* What cannot be removed from a total, for any span of a track in O(log rows): its min or max, and
 * its runs of equal values.
 *
 * Each whole block of entries is a leaf of a binary tree: with n blocks, block b is node n + b and
 * node i covers nodes 2i and 2i + 1. Appending touches the tree once a block. */
#ifndef FEATURES_LIVE_SPAN_TREE_H
#define FEATURES_LIVE_SPAN_TREE_H

#include "features/live/track.h"

enum { TREE_BLOCK = 16 };

static inline int64_t tree_nodes(int64_t capacity)
{
    return 2 * (capacity / TREE_BLOCK);
}

/* After the entries [first, end) have changed. */
void refresh_trees(const live_ledger *ledger, track *rows, int32_t first, int32_t end);

/* Lifted, as in aggregate/extremes.h. */
uint64_t tree_extreme(const live_ledger *ledger, const track *rows, int32_t tree, span window);

/* Its words are held only by the entries. */
value_runs tree_runs(const live_ledger *ledger, const track *rows, int32_t tree, span window);

#endif
