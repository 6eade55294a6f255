/* Prefix sums over the source, whose difference is a span's count or moments in O(1). They may wrap
 * around, since only differences are used. */
#ifndef FEATURES_SUM_TABLE_H
#define FEATURES_SUM_TABLE_H

#include "aggregate/survey.h"
#include "features/bounds.h"

/* An array is NULL if no window needs it, or, for the tallies, if it would be all zeros. */
typedef struct sum_table {
    moment_format format;
    int bits; /* that the magnitudes have, less the format's shift */
    int32_t *missing;
    int32_t *plus_infinities;
    int32_t *minus_infinities;
    uint64_t *sums;
    uint64_t *squares;
} sum_table;

typedef struct survey_values_args {
    column_view values;
    const int32_t *rows; /* the input row of each value */
    uint64_t *result;
    int64_t count;
} survey_values_args;

PORTABLE void survey_values_row(const survey_values_args *args, int64_t at, uint64_t *lanes)
{
    fixed_value value = fixed_of_row(&args->values, at);
    survey_value(value, value.kind == VALUE_TOO_LARGE ? args->rows[at] : 0, lanes);
}

typedef struct lift_values_args {
    column_view values;
    sum_table table;
    int64_t count;
} lift_values_args;

PORTABLE void lift_into(const sum_table *table, fixed_value value, int64_t at, int limbs)
{
    uint64_t square[MOST_LIMBS];
    lift_moments(value, table->format.shift, limbs, table->sums + at * limbs, square);
    UNROLL
    for (int i = 0; i < square_limbs(limbs); i++)
        if (table->squares)
            table->squares[at * square_limbs(limbs) + i] = square[i];
}

PORTABLE void lift_values_row(const lift_values_args *args, int64_t at)
{
    const sum_table *table = &args->table;
    fixed_value value = fixed_of_row(&args->values, at);
    if (table->missing)
        table->missing[at] = value.kind == VALUE_MISSING;
    if (table->plus_infinities) {
        table->plus_infinities[at] = value.kind == VALUE_PLUS_INFINITY;
        table->minus_infinities[at] = value.kind == VALUE_MINUS_INFINITY;
    }
    if (!table->sums)
        return;
    if (table->format.limbs == 1)
        lift_into(table, value, at, 1);
    else if (table->format.limbs == 2)
        lift_into(table, value, at, 2);
    else
        lift_into(table, value, at, 3);
}

PORTABLE int32_t tally(const int32_t *before, span window)
{
    return before ? before[window.end] - before[window.start] : 0;
}

PORTABLE int32_t span_count(const sum_table *table, span window)
{
    return window.end - window.start - tally(table->missing, window);
}

PORTABLE void span_total(uint64_t *total, const uint64_t *before, span window, int limbs)
{
    wide_subtract(total, before + (int64_t)window.end * limbs,
                  before + (int64_t)window.start * limbs, limbs);
}

PORTABLE void span_tallies(moments *total, const sum_table *table, span window)
{
    total->count = span_count(table, window);
    total->plus_infinities = tally(table->plus_infinities, window);
    total->minus_infinities = tally(table->minus_infinities, window);
}

#endif
