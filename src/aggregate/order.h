/* quantile and rank. They are finished from the values' order, so an engine keeps whatever finds
 * the k-th least value, or counts those below one. Values are ordered by ordered_bits. */
#ifndef AGGREGATE_ORDER_H
#define AGGREGATE_ORDER_H

#include "core/portable.h"

/* A quantile lies `fraction` of the way from the value that has `below` others before it to the
 * next, which need not exist if that is 0. */
typedef struct quantile_place {
    int64_t below;
    double fraction;
} quantile_place;

/* `count` is at least 1. */
PORTABLE quantile_place place_quantile(double level, int64_t count)
{
    double exact = level * (double)(count - 1);
    quantile_place place = {(int64_t)exact, exact - floor(exact)};
    return place;
}

/* Between infinities of both signs it is null. */
PORTABLE double finish_quantile(double lower, double upper, double fraction)
{
    if (fraction == 0 || lower == upper)
        return lower;
    double gap = upper - lower;
    if (fraction != 0.5 && gap != (double)INFINITY)
        return lower + gap * fraction;
    double mean = lower * (1 - fraction) + upper * fraction;
    return is_nan(mean) ? the_nan() : mean;
}

/* The rank from 1 among other values, with ties sharing the mean of their places. */
PORTABLE double finish_rank(int64_t others_below, int64_t others_equal)
{
    return 1 + (double)others_below + (double)others_equal / 2;
}

#endif
