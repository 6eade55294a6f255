/* Integers of several 64-bit limbs, least significant first, in two's complement. They make sums
 * exact, and so independent of order. Call these with a constant `limbs`, so that they unroll. */
#ifndef PRIMITIVES_WIDE_H
#define PRIMITIVES_WIDE_H

#include "core/exact_math.h"

enum { MOST_LIMBS = 5 };         /* for sums of squares */
enum { MOST_SCANNED_LIMBS = 7 }; /* for sums of cubes */

typedef unsigned __int128 uint128;

PORTABLE void wide_add(uint64_t *sum, const uint64_t *addend, int limbs)
{
    uint64_t carry = 0;
    UNROLL
    for (int i = 0; i < limbs; i++) {
        uint128 total = (uint128)sum[i] + addend[i] + carry;
        sum[i] = (uint64_t)total;
        carry = (uint64_t)(total >> 64);
    }
}

PORTABLE void wide_subtract(uint64_t *difference, const uint64_t *a, const uint64_t *b, int limbs)
{
    uint64_t borrow = 0;
    UNROLL
    for (int i = 0; i < limbs; i++) {
        uint128 total = (uint128)a[i] - b[i] - borrow;
        difference[i] = (uint64_t)total;
        borrow = (uint64_t)(total >> 64) & 1;
    }
}

PORTABLE void wide_negate(uint64_t *value, int limbs)
{
    const uint64_t zero[MOST_SCANNED_LIMBS + 1] = {0};
    wide_subtract(value, zero, value, limbs);
}

/* Replaces a value by its magnitude. Returns whether it was negative. */
PORTABLE bool wide_take_sign(uint64_t *value, int limbs)
{
    bool negative = value[limbs - 1] >> 63;
    if (negative)
        wide_negate(value, limbs);
    return negative;
}

/* The same signed value in more limbs. */
PORTABLE void wide_extend(uint64_t *wider, int limbs, const uint64_t *value, int value_limbs)
{
    uint64_t sign = value[value_limbs - 1] >> 63 ? UINT64_MAX : 0;
    UNROLL
    for (int i = 0; i < limbs; i++)
        wider[i] = i < value_limbs ? value[i] : sign;
}

/* The low `limbs` of the product of two unsigned values, or of signed ones that are no narrower. */
PORTABLE void wide_multiply(uint64_t *product, int limbs, const uint64_t *a, int a_limbs,
                            const uint64_t *b, int b_limbs)
{
    UNROLL
    for (int i = 0; i < limbs; i++)
        product[i] = 0;
    UNROLL
    for (int i = 0; i < a_limbs; i++) {
        uint64_t carry = 0;
        UNROLL
        for (int j = 0; j <= b_limbs; j++) {
            if (i + j < limbs) {
                uint128 total = (uint128)a[i] * (j < b_limbs ? b[j] : 0) + product[i + j] + carry;
                product[i + j] = (uint64_t)total;
                carry = (uint64_t)(total >> 64);
            }
        }
    }
}

/* The leading 128 bits of an unsigned value: it is `high`.`low` times 2^exponent, where the top bit
 * of `high` is set unless the value is 0, and the last bit of `low` stands for all later ones. */
typedef struct wide_head {
    uint64_t high;
    uint64_t low;
    int exponent;
} wide_head;

PORTABLE wide_head wide_normalize(const uint64_t *value, int limbs)
{
    wide_head head = {value[0], 0, 0};
    uint64_t third = 0;
    uint64_t below = 0;
    UNROLL
    for (int i = 1; i < limbs; i++) {
        below |= i >= 3 ? value[i - 3] : 0;
        if (value[i]) {
            head.high = value[i];
            head.low = value[i - 1];
            head.exponent = 64 * i;
            third = i >= 2 ? value[i - 2] | (below != 0) : 0;
        }
    }
    int shift = (64 - bit_length(head.high)) & 63;
    if (shift) {
        head.high = head.high << shift | head.low >> (64 - shift);
        head.low = head.low << shift | third >> (64 - shift);
    }
    head.low |= (third << shift) != 0;
    head.exponent -= shift;
    return head;
}

/* An unsigned value times 2^scale, correctly rounded. The result must be a normal double or 0. */
PORTABLE double wide_to_real(const uint64_t *value, int limbs, int scale)
{
    wide_head head = wide_normalize(value, limbs);
    return (double)(head.high | (head.low != 0)) * power_of_two(head.exponent + scale);
}

/* The same for a signed value, which is left as its magnitude. */
PORTABLE double signed_wide_to_real(uint64_t *value, int limbs, int scale)
{
    bool negative = wide_take_sign(value, limbs);
    double size = wide_to_real(value, limbs, scale);
    return negative ? -size : size;
}

/* As wide_to_real, divided by a positive `divisor` before the one rounding. */
PORTABLE double wide_divide_to_real(const uint64_t *value, int limbs, int scale, uint32_t divisor)
{
    wide_head head = wide_normalize(value, limbs);
    /* Long division in two steps. The second takes as many bits as the first left room for, which
     * gives a quotient of 63 or 64 bits. */
    int more = bit_length(divisor) - 1;
    uint64_t first = head.high / divisor;
    uint64_t rest = (head.high - first * divisor) << more | head.low >> 1 >> (63 - more);
    uint64_t second = rest / divisor;
    bool inexact = rest != second * divisor || head.low << more != 0;
    return (double)(((first << more) + second) | inexact) *
           power_of_two(head.exponent - more + scale);
}

#endif
