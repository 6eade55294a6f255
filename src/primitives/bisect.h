/* Finding an item from the prefix sums of the items' sizes. */
#ifndef PRIMITIVES_BISECT_H
#define PRIMITIVES_BISECT_H

#include "core/portable.h"

/* Of `count` sums that start at 0, the place of the last that is no more than `target`. */
PORTABLE int64_t last_at_most(const uint64_t *sums, int64_t count, uint64_t target)
{
    int64_t low = 0, high = count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (sums[middle] <= target)
            low = middle;
        else
            high = middle;
    }
    return low;
}

#endif
