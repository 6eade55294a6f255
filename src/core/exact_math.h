/* exp and log with the same bits on every processor, within 2 units in the last place.
 *
 * They use only the operations that IEEE 754 defines exactly, and risq is compiled without fused
 * multiply-adds. Results of released models depend on these formulas. */
#ifndef CORE_EXACT_MATH_H
#define CORE_EXACT_MATH_H

#include "core/portable.h"

/* log 2 in two parts. The first has 32 bits, so its product with an exponent is exact. */
#define LOG2_HIGH 0x1.62e42feep-1
#define LOG2_LOW 0x1.a39ef35793c76p-33

/* For exponents of normal doubles. */
PORTABLE double power_of_two(int exponent)
{
    return real_of((uint64_t)(exponent + 1023) << 52);
}

/* x = k log 2 + r with |r| <= 0.35, where Taylor's series to r^13 is exact to 2^-57. */
PORTABLE double exact_exp(double x)
{
    if (is_nan(x))
        return the_nan();
    x = MAX(MIN(x, 710.0), -746.0); /* already infinity and 0 */
    double k = floor(x * 0x1.71547652b82fep0 + 0.5);
    double r = (x - k * LOG2_HIGH) - k * LOG2_LOW;
    double tail = 1.0 / 6227020800;
    tail = tail * r + 1.0 / 479001600;
    tail = tail * r + 1.0 / 39916800;
    tail = tail * r + 1.0 / 3628800;
    tail = tail * r + 1.0 / 362880;
    tail = tail * r + 1.0 / 40320;
    tail = tail * r + 1.0 / 5040;
    tail = tail * r + 1.0 / 720;
    tail = tail * r + 1.0 / 120;
    tail = tail * r + 1.0 / 24;
    tail = tail * r + 1.0 / 6;
    tail = tail * r + 0.5;
    int half = (int)k / 2; /* 2^k itself may not be a normal double */
    return (1 + (r + r * r * tail)) * power_of_two(half) * power_of_two((int)k - half);
}

/* x = 2^k (1 + f) with 1 + f within a factor sqrt 2 of 1. With s = f / (2 + f),
 * log(1 + f) = 2 atanh s = 2s + s * tail, and 2s = f - s f keeps the leading term exact. */
PORTABLE double exact_log(double x)
{
    if (!(x > 0))
        return x == 0 ? -(double)INFINITY : the_nan();
    if (x == (double)INFINITY)
        return x;
    bool subnormal = x < 0x1p-1022;
    uint64_t bits = bits_of(subnormal ? x * 0x1p54 : x);
    int k = (int)(bits >> 52) - 1023 - (subnormal ? 54 : 0);
    double mantissa = real_of((bits & ((UINT64_C(1) << 52) - 1)) | bits_of(1.0));
    if (mantissa > 0x1.6a09e667f3bcdp0) {
        mantissa *= 0.5;
        k++;
    }
    double f = mantissa - 1;
    double s = f / (2 + f);
    double tail = 0;
    UNROLL
    for (int power = 23; power >= 3; power -= 2)
        tail = (tail + 2.0 / power) * (s * s);
    return k * LOG2_HIGH + (f - (s * (f - tail) - k * LOG2_LOW));
}

/* The second term puts back what rounding 1 + x lost. */
PORTABLE double exact_log1p(double x)
{
    double sum = 1 + x;
    if (!(sum > 0) || x > 0x1p53)
        return exact_log(sum);
    return exact_log(sum) + (x - (sum - 1)) / sum;
}

#endif
