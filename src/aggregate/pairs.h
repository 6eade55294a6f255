/* cov, corr and slope: the moments of moments.h for two values, over the rows that have both, and
 * the sum of their products. */
#ifndef AGGREGATE_PAIRS_H
#define AGGREGATE_PAIRS_H

#include "aggregate/moments.h"

/* With WIDEST_SUM limbs in each sum, whatever the shifts. */
typedef struct pair_moments {
    moments sides[2];
    uint64_t products[MOST_LIMBS];
} pair_moments;

PORTABLE void lift_product(const fixed_value pair[2], const int shifts[2],
                           uint64_t product[MOST_LIMBS])
{
    uint128 a = pair[0].magnitude >> shifts[0];
    uint128 b = pair[1].magnitude >> shifts[1];
    uint64_t lifted[4] = {(uint64_t)a, (uint64_t)(a >> 64), (uint64_t)b, (uint64_t)(b >> 64)};
    wide_multiply(product, MOST_LIMBS, lifted, 2, lifted + 2, 2);
    if (pair[0].negative != pair[1].negative)
        wide_negate(product, MOST_LIMBS);
}

/* As step_moments. */
PORTABLE void step_pair(pair_moments *total, fixed_value first, fixed_value second, int step)
{
    if (first.kind == VALUE_MISSING || second.kind == VALUE_MISSING)
        return;
    const int no_shifts[2] = {0, 0};
    fixed_value pair[2] = {first, second};
    uint64_t product[MOST_LIMBS];
    step_moments(&total->sides[0], first, true, step);
    step_moments(&total->sides[1], second, true, step);
    pair[0].negative ^= step < 0;
    lift_product(pair, no_shifts, product);
    wide_add(total->products, product, MOST_LIMBS);
}

/* n * sum of products - product of the sums, which is exact until it is rounded. */
PORTABLE double joint_scatter_of(const pair_moments *total, const int shifts[2])
{
    uint64_t count = (uint64_t)total->sides[0].count;
    uint64_t sums[2][MOST_LIMBS];
    uint64_t first[MOST_LIMBS];
    uint64_t second[MOST_LIMBS];
    wide_extend(sums[0], MOST_LIMBS, total->sides[0].sum, WIDEST_SUM);
    wide_extend(sums[1], MOST_LIMBS, total->sides[1].sum, WIDEST_SUM);
    wide_multiply(first, MOST_LIMBS, &count, 1, total->products, MOST_LIMBS);
    wide_multiply(second, MOST_LIMBS, sums[0], MOST_LIMBS, sums[1], MOST_LIMBS);
    wide_subtract(first, first, second, MOST_LIMBS);
    return signed_wide_to_real(first, MOST_LIMBS, shifts[0] + shifts[1] - 128);
}

/* The sample covariance, Pearson's correlation, or the least-squares slope of the first value on
 * the second. Null under two rows, and where it would divide by a constant value's variance. It
 * spoils `total`. */
PORTABLE double finish_pair(pair_moments *total, window_function function, const int shifts[2])
{
    int64_t count = total->sides[0].count;
    if (count < 2 || has_infinities(&total->sides[0]) || has_infinities(&total->sides[1]))
        return the_nan();
    double joint = joint_scatter_of(total, shifts);
    if (function == WINDOW_COV)
        return joint / (double)(count * (count - 1));
    double divisor = scatter_of(&total->sides[1], shifts[1], WIDEST_SUM);
    if (function == WINDOW_CORR)
        divisor = sqrt(divisor * scatter_of(&total->sides[0], shifts[0], WIDEST_SUM));
    if (divisor == 0)
        return the_nan();
    return function == WINDOW_CORR ? MAX(MIN(joint / divisor, 1.0), -1.0) : joint / divisor;
}

#endif
