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
        uint64_t total = sum[i] + addend[i];
        uint64_t next = (total < addend[i]) | (total + carry < carry);
        sum[i] = total + carry;
        carry = next;
    }
}

PORTABLE void wide_subtract(uint64_t *difference, const uint64_t *a, const uint64_t *b, int limbs)
{
    uint64_t borrow = 0;
    UNROLL
    for (int i = 0; i < limbs; i++) {
        uint64_t gap = a[i] - b[i];
        uint64_t next = (a[i] < b[i]) | (gap < borrow);
        difference[i] = gap - borrow;
        borrow = next;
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

/* Which limb leads varies from row to row, so a branch on it would often be mispredicted. */
PORTABLE uint64_t blend_bits(uint64_t mask, uint64_t chosen, uint64_t otherwise)
{
    return otherwise ^ ((chosen ^ otherwise) & mask);
}

PORTABLE wide_head wide_normalize(const uint64_t *value, int limbs)
{
    wide_head head = {value[0], 0, 0};
    uint64_t third = 0;
    uint64_t below = 0;
    UNROLL
    for (int i = 1; i < limbs; i++) {
        below |= i >= 3 ? value[i - 3] : 0;
        uint64_t takes = 0 - (uint64_t)(value[i] != 0);
        head.high = blend_bits(takes, value[i], head.high);
        head.low = blend_bits(takes, value[i - 1], head.low);
        head.exponent = (int)blend_bits(takes, 64 * (uint64_t)i, (uint64_t)head.exponent);
        third = blend_bits(takes, i >= 2 ? value[i - 2] | (below != 0) : 0, third);
    }
    int shift = 64 - bit_length(head.high | 1);
    head.high = head.high << shift | head.low >> 1 >> (63 - shift);
    head.low = head.low << shift | third >> 1 >> (63 - shift);
    head.low |= (third << shift) != 0;
    head.exponent -= shift;
    return head;
}

/* `bits`, which is 0 or has 63 or 64 of them, times 2^scale, correctly rounded. The last bit stands
 * for all later ones. Halving it first spares a processor that converts only signed integers a
 * branch on the top bit. */
PORTABLE double round_to_real(uint64_t bits, int scale)
{
    return (double)(int64_t)(bits >> 1 | (bits & 1)) * power_of_two(scale + 1);
}

/* An unsigned value times 2^scale, correctly rounded. The result must be a normal double or 0. */
PORTABLE double wide_to_real(const uint64_t *value, int limbs, int scale)
{
    wide_head head = wide_normalize(value, limbs);
    return round_to_real(head.high | (head.low != 0), head.exponent + scale);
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
    return round_to_real(((first << more) + second) | inexact, head.exponent - more + scale);
}

#endif
