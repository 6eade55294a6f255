/* What must be known of some values before they are summed: a reduction under fold_max. */
#ifndef AGGREGATE_SURVEY_H
#define AGGREGATE_SURVEY_H

#include "aggregate/moments.h"
#include "core/reduction.h"

/* "Not" is the complement, which makes a maximum find the least. */
enum { VALUES_HIGH_BIT, VALUES_NOT_LOW_BIT, VALUES_WORST_CLASS, VALUES_FIRST_TOO_LARGE };

/* For FAIL_AT_ROW. */
#define TOO_LARGE_TO_SUM                                                                    \
    "the value in row {row} is too large to sum exactly: the limit is 2^63, about 9.2e18. " \
    "Scale or clip it."

PORTABLE int bit_length128(uint128 value)
{
    return value >> 64 ? 64 + bit_length((uint64_t)(value >> 64)) : bit_length((uint64_t)value);
}

PORTABLE void survey_value(fixed_value value, int64_t row, uint64_t *lanes)
{
    lanes[VALUES_WORST_CLASS] = MAX(lanes[VALUES_WORST_CLASS], (uint64_t)value.kind);
    if (value.kind == VALUE_TOO_LARGE)
        note_faulty_row(&lanes[VALUES_FIRST_TOO_LARGE], row);
    if (value.magnitude) {
        uint64_t high = (uint64_t)bit_length128(value.magnitude);
        uint64_t low = (uint64_t)bit_length128(value.magnitude & (0 - value.magnitude)) - 1;
        lanes[VALUES_HIGH_BIT] = MAX(lanes[VALUES_HIGH_BIT], high);
        lanes[VALUES_NOT_LOW_BIT] = MAX(lanes[VALUES_NOT_LOW_BIT], ~low);
    }
}

PORTABLE moment_format surveyed_format(const uint64_t *lanes, int64_t count)
{
    int high = (int)lanes[VALUES_HIGH_BIT];
    return choose_moment_format(high ? (int)~lanes[VALUES_NOT_LOW_BIT] : 0, high, count);
}

#endif
