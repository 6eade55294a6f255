/* The layout's arithmetic. In an epoch, each edge takes part with a chance of its weight. It pulls
 * its head toward its tail, and pushes it from a few rows at random. All read the positions from
 * before the epoch, and their forces are added as integers, so that their order does not matter.
 *
 * What is random about an edge is a hash of its weight, its tail and its head's position, and never
 * of a row's number, so that a new row is placed the same in any batch. */
#ifndef EMBED_FORCE_MATH_H
#define EMBED_FORCE_MATH_H

#include "embed/fuzzy_math.h"
#include "risq/embed.h"

enum { MOST_PUSHES = 1000, FORCE_UNITS = 1 << 18 }; /* so that an edge's force fits an int32 */
enum { TURN_BITS = 24 };

#define GOLDEN_WORD UINT32_C(0x9E3779B9)

typedef struct sum_forces_args {
    fuzzy_edges edges;
    float turn_scale; /* 2^TURN_BITS over the greatest weight */
    uint32_t epoch;
    uint32_t key;
    const float *movers;  /* the heads' positions, [row][dimension] */
    const float *anchors; /* the tails' */
    uint32_t anchor_count;
    int32_t dimensions;
    int32_t pushes;
    float a;
    float b;
    float repulsion;
    uint64_t *forces; /* on the movers, in two's complement */
} sum_forces_args;

/* MurmurHash3's last step. */
PORTABLE uint32_t scramble(uint32_t word)
{
    word = (word ^ word >> 16) * UINT32_C(0x85EBCA6B);
    word = (word ^ word >> 13) * UINT32_C(0xC2B2AE35);
    return word ^ word >> 16;
}

/* An edge has a wheel that turns by its weight each epoch, and takes part when that comes round. */
PORTABLE bool takes_part(const sum_forces_args *args, float weight)
{
    uint32_t turn = (uint32_t)(int32_t)(weight * args->turn_scale);
    uint32_t angle = float_bits(weight) * GOLDEN_WORD + args->epoch * turn;
    return angle % (1u << TURN_BITS) < turn;
}

PORTABLE uint32_t edge_seed(const sum_forces_args *args, int32_t tail, float head_position)
{
    return scramble(float_bits(head_position) ^ args->key) + (uint32_t)tail * GOLDEN_WORD;
}

PORTABLE int32_t pushing_row(const sum_forces_args *args, uint32_t seed, int32_t push)
{
    uint32_t word = scramble(seed + (uint32_t)push * UINT32_C(0x632BE5AB));
    return (int32_t)((uint64_t)word * args->anchor_count >> 32);
}

/* base^exponent within 0.05%, held between 2^-60 and 2^60, for an exponent under 250, by
 * polynomials for log2 and exp2 that every processor rounds alike. */
PORTABLE float rough_power(float base, float exponent)
{
    uint32_t bits = float_bits(base);
    float x = float_of_bits((bits & 0x7fffff) | 0x3f800000) - 1;
    float logarithm = (float)((int32_t)(bits >> 23) - 127) +
                      x * (1.4380676f + x * (-0.6746666f + x * (0.3178979f - x * 0.0812989f)));
    int32_t fixed = (int32_t)(exponent * logarithm * 0x1p16f);
    fixed = MIN(MAX(fixed, -60 * 65536), 60 * 65536) + 127 * 65536;
    x = (float)(fixed & 0xffff) * 0x1p-16f;
    return float_of_bits((uint32_t)fixed >> 16 << 23) *
           (1 + x * (0.6951786f + x * (0.2261697f + x * 0.0786517f)));
}

/* The next two multiply a gap whose squared length is `square`. They are the slopes of the cross
 * entropy of the likeness 1 / (1 + a square^b). */
PORTABLE float pull_factor(const sum_forces_args *args, float square)
{
    float unlike = args->a * rough_power(square, args->b);
    return -2 * args->b * (unlike / (1 + unlike)) / (square + 1e-20f);
}

PORTABLE float push_factor(const sum_forces_args *args, float square)
{
    return 2 * args->b * args->repulsion /
           ((0.001f + square) * (1 + args->a * rough_power(square, args->b)));
}

PORTABLE float clip_force(float force)
{
    force = force < 4 ? force : 4;
    return force > -4 ? force : -4;
}

/* The reverse edge pulls this head as well, so a pull counts twice. */
enum { PULLS = 2 };

PORTABLE int64_t whole_force(float force)
{
    return (int32_t)(force * FORCE_UNITS);
}

/* A step of Adam (Kingma and Ba, ICLR 2015), which then clears the forces. A plain sum would throw
 * a row with many edges far past its place. */
typedef struct take_steps_args {
    uint64_t *forces;
    float *means;
    float *squares;
    float mean_share; /* of this epoch's force in each average */
    float square_share;
    float step;
    float *positions;
    int64_t count;
} take_steps_args;

PORTABLE void take_steps_row(const take_steps_args *args, int64_t cell)
{
    float force = (float)(int64_t)args->forces[cell] / FORCE_UNITS;
    float mean = args->means[cell] + args->mean_share * (force - args->means[cell]);
    float square = args->squares[cell] + args->square_share * (force * force - args->squares[cell]);
    args->positions[cell] += args->step * mean / (sqrtf(square) + 1e-3f);
    args->means[cell] = mean;
    args->squares[cell] = square;
    args->forces[cell] = 0;
}

#endif
