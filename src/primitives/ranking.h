/* Putting a few items in order on the host. */
#ifndef PRIMITIVES_RANKING_H
#define PRIMITIVES_RANKING_H

#include "core/portable.h"

/* Items are sorted by these fields in turn, ascending. The key is not NaN. */
typedef struct ranked_item {
    double key;
    uint64_t tie;
    int64_t item;
} ranked_item;

/* Sorts by descending score, with NaN last. */
ranked_item highest_first(double score, int64_t item);

void sort_items(ranked_item *items, int64_t count);

#endif
