/* min and max.
 *
 * lift     a value becomes an integer that is greater the more extreme it is, and 0 if missing
 * combine  the greater integer; nothing can be removed
 * finish   back to the value */
#ifndef AGGREGATE_EXTREMES_H
#define AGGREGATE_EXTREMES_H

#include "core/portable.h"

PORTABLE uint64_t lift_extreme(double value, bool is_min)
{
    if (is_nan(value))
        return 0;
    return is_min ? ~ordered_bits(value) : ordered_bits(value);
}

PORTABLE uint64_t combine_extremes(uint64_t a, uint64_t b)
{
    return MAX(a, b);
}

PORTABLE double finish_extreme(uint64_t extreme, bool is_min)
{
    return extreme ? real_of_ordered(is_min ? ~extreme : extreme) : the_nan();
}

#endif
