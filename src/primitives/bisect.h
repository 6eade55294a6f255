/* Binary searches: for an item by the prefix sums of the items' sizes, and for a key. */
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

/* The same in 32 bits: the last place from `low` to `high` whose offset is at most `item`. That of
 * `low` is. */
PORTABLE int32_t run_of_item(const int32_t *offsets, int32_t low, int32_t high, int64_t item)
{
    for (int32_t left = high - low + 1; left > 1; left -= left / 2)
        low += offsets[low + left / 2] <= item ? left / 2 : 0;
    return low;
}

/* The first of the ascending keys in [begin, end) that is at least `wanted`, or `end`. They are
 * unsigned, of `width` bytes: 4 or 8. */
PORTABLE int64_t first_at_least(const void *keys, int width, int64_t begin, int64_t end,
                                uint64_t wanted)
{
    while (begin < end) {
        int64_t middle = (begin + end) / 2;
        if ((width == 8 ? ((const uint64_t *)keys)[middle] : ((const uint32_t *)keys)[middle]) <
            wanted)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

#endif
