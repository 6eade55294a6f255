/* skew: the moments of moments.h, and the sum of the cubes too. */
#ifndef AGGREGATE_SKEW_H
#define AGGREGATE_SKEW_H

#include "aggregate/moments.h"

enum { WIDEST_CUBES = MOST_SCANNED_LIMBS };

/* With WIDEST_SUM limbs in the sum, whatever the shift. */
typedef struct skew_moments {
    moments low;
    uint64_t cubes[WIDEST_CUBES];
} skew_moments;

PORTABLE void lift_cube(fixed_value value, int shift, uint64_t cube[WIDEST_CUBES])
{
    uint128 units = value.magnitude >> shift;
    uint64_t lifted[2] = {(uint64_t)units, (uint64_t)(units >> 64)};
    uint64_t square[4];
    wide_multiply(square, 4, lifted, 2, lifted, 2);
    wide_multiply(cube, WIDEST_CUBES, lifted, 2, square, 4);
    if (value.negative)
        wide_negate(cube, WIDEST_CUBES);
}

/* As step_moments. */
PORTABLE void step_skew(skew_moments *total, fixed_value value, int step)
{
    uint64_t cube[WIDEST_CUBES];
    step_moments(&total->low, value, true, step);
    value.negative ^= step < 0;
    lift_cube(value, 0, cube);
    wide_add(total->cubes, cube, WIDEST_CUBES);
}

/* n^2 * cubes - 3n * sum * squares + 2 * sum^3, as n^2 * cubes - sum * (3n * squares - 2 * sum^2),
 * whose bracket is never negative. */
PORTABLE double third_scatter_of(const skew_moments *total, int shift)
{
    enum { BRACKET = MOST_LIMBS + 1, WIDTH = WIDEST_CUBES + 1 };
    uint64_t count = (uint64_t)total->low.count;
    uint64_t factors[2] = {3 * count, count * count};
    uint64_t sum[WIDEST_SUM];
    uint64_t bracket[BRACKET];
    uint64_t first[WIDTH];
    uint64_t second[WIDTH];
    wide_extend(sum, WIDEST_SUM, total->low.sum, WIDEST_SUM);
    bool negative = wide_take_sign(sum, WIDEST_SUM);
    wide_multiply(bracket, BRACKET, &factors[0], 1, total->low.squares, MOST_LIMBS);
    wide_multiply(second, BRACKET, sum, WIDEST_SUM, sum, WIDEST_SUM);
    wide_subtract(bracket, bracket, second, BRACKET);
    wide_subtract(bracket, bracket, second, BRACKET);
    wide_extend(second, WIDTH, total->cubes, WIDEST_CUBES);
    wide_multiply(first, WIDTH, &factors[1], 1, second, WIDTH);
    wide_multiply(second, WIDTH, sum, WIDEST_SUM, bracket, BRACKET);
    if (negative)
        wide_add(first, second, WIDTH);
    else
        wide_subtract(first, first, second, WIDTH);
    return signed_wide_to_real(first, WIDTH, 3 * (shift - 64));
}

/* The adjusted sample skewness, G1 of Joanes and Gill (1998). Null under three values, and if they
 * are all equal. It spoils `total`. */
PORTABLE double finish_skew(skew_moments *total, int shift)
{
    int64_t count = total->low.count;
    if (count < 3 || has_infinities(&total->low))
        return the_nan();
    double third = third_scatter_of(total, shift);
    double second = scatter_of(&total->low, shift, WIDEST_SUM);
    if (second == 0)
        return the_nan();
    return third / (second * sqrt(second)) * sqrt((double)(count * (count - 1))) /
           (double)(count - 2);
}

#endif
