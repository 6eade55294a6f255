/* sum, mean, var and std.
 *
 * lift     a value is rounded once to a multiple of 2^-64; infinities are only counted
 * combine  wide_add of the sums and of the sums of squares
 * remove   wide_subtract, which leaves no trace of what has gone
 * finish   integer arithmetic up to the last rounding
 *
 * How wide the integers are is chosen from the data, and never shows in a result. */
#ifndef AGGREGATE_MOMENTS_H
#define AGGREGATE_MOMENTS_H

#include "column/view.h"
#include "expr/operation.h"
#include "primitives/wide.h"

/* The functions that are finished from sums, and those of them that take the squares too. */
enum {
    NEED_SQUARES = 1 << WINDOW_VAR | 1 << WINDOW_STD | 1 << WINDOW_SKEW | PAIRED_WINDOWS,
    NEED_SUMS = NEED_SQUARES | 1 << WINDOW_SUM | 1 << WINDOW_MEAN
};

typedef enum value_class {
    VALUE_FINITE,
    VALUE_MISSING,
    VALUE_PLUS_INFINITY,
    VALUE_MINUS_INFINITY,
    VALUE_TOO_LARGE /* a magnitude from 2^63 */
} value_class;

typedef struct fixed_value {
    uint128 magnitude; /* in units of 2^-64; 0 unless the value is finite */
    bool negative;
    value_class kind;
} fixed_value;

PORTABLE fixed_value fixed_of_real(double value)
{
    fixed_value fixed = {0, value < 0, VALUE_FINITE};
    double size = fabs(value);
    if (size >= 0x1p-12 && size < 0x1p63) { /* its last bit is a whole number of units */
        uint64_t bits = bits_of(size);
        fixed.magnitude = (uint128)((bits << 11 | SIGN_BIT) >> 11) << ((bits >> 52) - (1023 - 12));
    } else if (size < 0x1p-12) {
        fixed.magnitude = (uint64_t)(int64_t)rint(size * 0x1p64);
    } else if (size == (double)INFINITY) {
        fixed.kind = fixed.negative ? VALUE_MINUS_INFINITY : VALUE_PLUS_INFINITY;
    } else {
        fixed.kind = is_nan(value) ? VALUE_MISSING : VALUE_TOO_LARGE;
    }
    return fixed;
}

/* Integers are taken exactly, also beyond 2^53. */
PORTABLE fixed_value fixed_of_row(const column_view *values, int64_t row)
{
    if (type_is_real(values->type) || !view_is_valid(values, row))
        return fixed_of_real(view_real(values, row));
    uint64_t bits = (uint64_t)view_integer(values, row);
    fixed_value fixed = {0, values->type != RISQ_UINT64 && bits >= SIGN_BIT, VALUE_FINITE};
    uint64_t size = fixed.negative ? 0 - bits : bits;
    if (size < SIGN_BIT)
        fixed.magnitude = (uint128)size << 64;
    else
        fixed.kind = VALUE_TOO_LARGE;
    return fixed;
}

/* Sums drop the `shift` low bits, which are 0 in every magnitude, and have 1, 2 or 3 limbs. */
typedef struct moment_format {
    int shift;
    int limbs;
} moment_format;

PORTABLE int square_limbs(int limbs)
{
    return limbs == 3 ? MOST_LIMBS : limbs + 1;
}

/* The narrowest format for up to `count` values whose magnitudes have only bits [low, high). */
PORTABLE moment_format choose_moment_format(int low, int high, int64_t count)
{
    moment_format format = {MIN(low, high), 1};
    int bits = high - format.shift;
    int headroom = bit_length((uint64_t)count);
    while (bits + headroom >= 64 * format.limbs ||
           2 * bits + headroom > 64 * square_limbs(format.limbs))
        format.limbs++;
    return format;
}

PORTABLE void lift_moments(fixed_value value, int shift, int limbs, uint64_t *sum, uint64_t *square)
{
    uint128 units = value.magnitude >> shift;
    uint64_t lifted[3] = {(uint64_t)units, (uint64_t)(units >> 64), 0};
    wide_multiply(square, square_limbs(limbs), lifted, MIN(limbs, 2), lifted, MIN(limbs, 2));
    if (value.negative)
        wide_negate(lifted, limbs);
    UNROLL
    for (int i = 0; i < limbs; i++)
        sum[i] = lifted[i];
}

typedef struct moments {
    int32_t count; /* with the infinities */
    int32_t plus_infinities;
    int32_t minus_infinities;
    uint64_t sum[3];
    uint64_t squares[MOST_LIMBS];
} moments;

/* With no shift, this many limbs hold the sums of any values. */
enum { WIDEST_SUM = 3 };

/* Combines one value into totals of that format, or with `step` -1 removes it. One that is too
 * large counts as both infinities, which makes the result null. */
PORTABLE void step_moments(moments *total, fixed_value value, bool with_squares, int step)
{
    if (value.kind == VALUE_MISSING)
        return;
    total->count += step;
    if (value.kind != VALUE_FINITE) {
        total->plus_infinities += value.kind != VALUE_MINUS_INFINITY ? step : 0;
        total->minus_infinities += value.kind != VALUE_PLUS_INFINITY ? step : 0;
        return;
    }
    uint64_t sum[WIDEST_SUM];
    uint64_t square[MOST_LIMBS];
    value.negative ^= step < 0;
    lift_moments(value, 0, WIDEST_SUM, sum, square);
    wide_add(total->sum, sum, WIDEST_SUM);
    if (with_squares && step < 0)
        wide_subtract(total->squares, total->squares, square, MOST_LIMBS);
    else if (with_squares)
        wide_add(total->squares, square, MOST_LIMBS);
}

/* The sum or the mean, correctly rounded. NaN is null. */
PORTABLE double finish_sum(moments *total, int shift, int limbs, bool is_mean)
{
    if ((is_mean && total->count == 0) || (total->plus_infinities && total->minus_infinities))
        return the_nan();
    if (total->plus_infinities || total->minus_infinities)
        return total->plus_infinities ? (double)INFINITY : -(double)INFINITY;
    bool negative = wide_take_sign(total->sum, limbs);
    double size = !is_mean
                      ? wide_to_real(total->sum, limbs, shift - 64)
                      : wide_divide_to_real(total->sum, limbs, shift - 64, (uint32_t)total->count);
    return negative ? -size : size;
}

PORTABLE bool has_infinities(const moments *total)
{
    return total->plus_infinities || total->minus_infinities;
}

/* n * sum of squares - sum^2, which is exact until it is rounded. It leaves the sum's magnitude. */
PORTABLE double scatter_of(moments *total, int shift, int limbs)
{
    const int width = MIN(2 * limbs, MOST_LIMBS);
    uint64_t count = (uint32_t)total->count;
    uint64_t numerator[MOST_LIMBS];
    uint64_t sum_squared[MOST_LIMBS];
    wide_take_sign(total->sum, limbs);
    wide_multiply(numerator, width, &count, 1, total->squares, square_limbs(limbs));
    wide_multiply(sum_squared, width, total->sum, limbs, total->sum, limbs);
    wide_subtract(numerator, numerator, sum_squared, width);
    return wide_to_real(numerator, width, 2 * (shift - 64));
}

PORTABLE double finish_variance(moments *total, int shift, int limbs)
{
    if (total->count < 2 || has_infinities(total))
        return the_nan();
    int64_t count = total->count;
    return scatter_of(total, shift, limbs) / (double)(count * (count - 1));
}

PORTABLE bool needs_squares(window_function function)
{
    return function == WINDOW_VAR || function == WINDOW_STD;
}

PORTABLE double finish_moments(moments *total, window_function function, int shift, int limbs)
{
    if (!needs_squares(function))
        return finish_sum(total, shift, limbs, function == WINDOW_MEAN);
    double variance = finish_variance(total, shift, limbs);
    return function == WINDOW_STD && !is_nan(variance) ? sqrt(variance) : variance;
}

#endif
