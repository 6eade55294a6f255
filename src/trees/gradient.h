/* Gradients as integers, whose sums do not depend on the order of the rows.
 *
 * A round's largest gradient and hessian fix two grids. Splits are chosen on a coarse one of 16
 * bits, to which rows are rounded at random so that sums stay unbiased. Leaf values come from a
 * fine one that uses all of a 64-bit sum. */
#ifndef TREES_GRADIENT_H
#define TREES_GRADIENT_H

#include "core/exact_math.h"

typedef struct __attribute__((aligned(8))) gradient_pair {
    float gradient;
    float hessian; /* never negative */
} gradient_pair;

/* A signed gradient in the upper half and a hessian in the lower, on the coarse grid. */
typedef uint32_t coarse_pair;

typedef struct __attribute__((aligned(16))) pair_sum {
    int64_t gradient;
    int64_t hessian;
} pair_sum;

typedef struct real_pair {
    double gradient;
    double hessian;
} real_pair;

enum {
    COARSE_BITS = 16,
    ROWS_PER_FLUSH = 1 << (32 - COARSE_BITS) /* coarse pairs that 32-bit sums can hold */
};

/* The lanes of a reduction that hold the bits of the largest magnitudes, as doubles. */
enum { LARGEST_GRADIENT, LARGEST_HESSIAN };

/* The step, a power of two, on which magnitudes up to the double with the bits `largest` are below
 * 2^bits; or with `sign` -1, its inverse. */
PORTABLE double grid_step(uint64_t largest, int bits, int sign)
{
    int exponent = (int)(largest >> 52) - 1022;
    return power_of_two(sign * (MAX(exponent, -900) - bits));
}

PORTABLE real_pair coarse_steps(const uint64_t *largest, int sign)
{
    real_pair steps = {grid_step(largest[LARGEST_GRADIENT], COARSE_BITS - 1, sign),
                       grid_step(largest[LARGEST_HESSIAN], COARSE_BITS, sign)};
    return steps;
}

/* The bits that each of `rows` addends may have. */
PORTABLE int fine_bits(int64_t rows)
{
    return 62 - bit_length((uint64_t)rows);
}

PORTABLE real_pair fine_steps(const uint64_t *largest, int bits, int sign)
{
    real_pair steps = {grid_step(largest[LARGEST_GRADIENT], bits, sign),
                       grid_step(largest[LARGEST_HESSIAN], bits, sign)};
    return steps;
}

/* Rounds up with a probability equal to the fraction. `noise` is uniform below 2^16. */
PORTABLE int32_t round_at_random(double value, uint32_t noise, int32_t most)
{
    int32_t rounded = (int32_t)(((int64_t)(value * 65536) + noise) >> 16);
    return MIN(rounded, most);
}

PORTABLE coarse_pair to_coarse(gradient_pair pair, real_pair inverse_steps, uint32_t noise)
{
    int32_t gradient =
        round_at_random(pair.gradient * inverse_steps.gradient, noise >> 16, INT16_MAX);
    int32_t hessian =
        round_at_random(pair.hessian * inverse_steps.hessian, noise & 0xffff, UINT16_MAX);
    return (uint32_t)gradient << COARSE_BITS | (uint32_t)hessian;
}

PORTABLE int32_t coarse_gradient(coarse_pair pair)
{
    return (int32_t)pair >> COARSE_BITS;
}

PORTABLE uint32_t coarse_hessian(coarse_pair pair)
{
    return pair & UINT16_MAX;
}

PORTABLE pair_sum to_fine(gradient_pair pair, real_pair inverse_steps)
{
    pair_sum fine = {(int64_t)(pair.gradient * inverse_steps.gradient),
                     (int64_t)(pair.hessian * inverse_steps.hessian)};
    return fine;
}

PORTABLE real_pair to_real(pair_sum sum, real_pair steps)
{
    real_pair real = {(double)sum.gradient * steps.gradient, (double)sum.hessian * steps.hessian};
    return real;
}

PORTABLE pair_sum add_pairs(pair_sum a, pair_sum b)
{
    pair_sum sum = {a.gradient + b.gradient, a.hessian + b.hessian};
    return sum;
}

PORTABLE pair_sum subtract_pairs(pair_sum a, pair_sum b)
{
    pair_sum difference = {a.gradient - b.gradient, a.hessian - b.hessian};
    return difference;
}

#endif
