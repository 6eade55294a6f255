/* Gradients as integers, whose sums do not depend on the order of the rows.
 *
 * A round's largest gradient and hessian fix two grids. Leaf values come from a fine one that uses
 * all of a 64-bit sum. Splits are chosen on a coarse one, to which rows are rounded at random so
 * that sums stay unbiased. It has 16 bits; or, where a few rows would drown the others in rounding
 * noise, 31 bits in two parts that are counted one after the other. */
#ifndef TREES_GRADIENT_H
#define TREES_GRADIENT_H

#include "core/exact_math.h"

typedef struct __attribute__((aligned(8))) gradient_pair {
    float gradient;
    float hessian; /* never negative */
} gradient_pair;

/* A signed gradient in the upper half and a hessian in the lower: one part of a row's pair. */
typedef uint32_t coarse_pair;

typedef struct __attribute__((aligned(16))) pair_sum {
    int64_t gradient;
    int64_t hessian;
} pair_sum;

PORTABLE void add_atomically(pair_sum *sum, pair_sum addend)
{
    atomic_add64((uint64_t *)&sum->gradient, (uint64_t)addend.gradient);
    atomic_add64((uint64_t *)&sum->hessian, (uint64_t)addend.hessian);
}

typedef struct real_pair {
    double gradient;
    double hessian;
} real_pair;

enum {
    COARSE_BITS = 16,
    MOST_PARTS = 2,
    PART_BITS = 15, /* a part counts 2^15 times as much as the one before it */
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

PORTABLE real_pair coarse_steps(const uint64_t *largest, int parts, int sign)
{
    int bits = COARSE_BITS + (parts - 1) * PART_BITS;
    real_pair steps = {grid_step(largest[LARGEST_GRADIENT], bits - 1, sign),
                       grid_step(largest[LARGEST_HESSIAN], bits, sign)};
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
PORTABLE int64_t round_at_random(double value, uint32_t noise)
{
    return ((int64_t)(value * 65536) + noise) >> 16;
}

PORTABLE coarse_pair pack_pair(int64_t gradient, int64_t hessian)
{
    return (uint32_t)MIN(gradient, INT16_MAX) << COARSE_BITS | (uint32_t)MIN(hessian, UINT16_MAX);
}

/* Writes the parts of a pair that is on the coarse grid, `stride` apart. */
PORTABLE void store_pair(coarse_pair *target, int64_t stride, int parts, int64_t gradient,
                         int64_t hessian)
{
    if (parts == MOST_PARTS) {
        int64_t mask = (1 << PART_BITS) - 1;
        target[stride] = pack_pair(gradient >> PART_BITS, hessian >> PART_BITS);
        gradient &= mask;
        hessian &= mask;
    }
    target[0] = pack_pair(gradient, hessian);
}

/* The same for one that must first be rounded to it. */
PORTABLE void to_coarse(gradient_pair pair, real_pair inverse_steps, uint32_t noise, int parts,
                        coarse_pair *target, int64_t stride)
{
    store_pair(target, stride, parts,
               round_at_random(pair.gradient * inverse_steps.gradient, noise >> 16),
               round_at_random(pair.hessian * inverse_steps.hessian, noise & 0xffff));
}

/* What 1 in a part is worth. */
PORTABLE int64_t part_unit(int part)
{
    return INT64_C(1) << part * PART_BITS;
}

PORTABLE int32_t coarse_gradient(coarse_pair pair)
{
    return (int32_t)pair >> COARSE_BITS;
}

PORTABLE uint32_t coarse_hessian(coarse_pair pair)
{
    return pair & UINT16_MAX;
}

PORTABLE pair_sum part_sum(coarse_pair pair, int part)
{
    pair_sum sum = {part_unit(part) * coarse_gradient(pair),
                    part_unit(part) * coarse_hessian(pair)};
    return sum;
}

PORTABLE bool pair_is_zero(pair_sum sum)
{
    return (sum.gradient | sum.hessian) == 0;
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
