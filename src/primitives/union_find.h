/* Disjoint sets that many threads join at once. `parents[i]` starts as i and is never more, so a
 * set's root is its least item, in whatever order the joins were made. */
#ifndef PRIMITIVES_UNION_FIND_H
#define PRIMITIVES_UNION_FIND_H

#include "core/portable.h"

/* Halves the path on the way. Another thread may undo that, but only with another ancestor: to
 * flatten the sets, write the roots to a second array. */
PORTABLE int32_t find_set_root(int32_t *parents, int32_t item)
{
    for (;;) {
        int32_t parent = atomic_load32(&parents[item]);
        if (parent == item)
            return item;
        int32_t grandparent = atomic_load32(&parents[parent]);
        if (grandparent == parent)
            return parent;
        atomic_store32(&parents[item], grandparent);
        item = grandparent;
    }
}

PORTABLE void join_sets(int32_t *parents, int32_t a, int32_t b)
{
    for (;;) {
        a = find_set_root(parents, a);
        b = find_set_root(parents, b);
        int32_t high = MAX(a, b);
        if (a == b || atomic_replace32(&parents[high], high, MIN(a, b)) == high)
            return;
    }
}

#endif
