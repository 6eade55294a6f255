/* The ops that draw rows at random. */
#ifndef FRAME_SAMPLE_MATH_H
#define FRAME_SAMPLE_MATH_H

#include "core/random.h"

/* A sample without replacement is the rows with the lowest draws, in their order. */
PORTABLE uint64_t sample_draw(uint64_t seed, int64_t row, bool replaces)
{
    random_words words = random_draw(seed, RANDOM_FRAME_SAMPLE, (uint64_t)row, replaces);
    return (uint64_t)words.word[0] << 32 | words.word[1];
}

typedef struct flag_low_draws_args {
    uint64_t seed;
    uint64_t most;
    uint8_t *flags;
    int64_t count;
} flag_low_draws_args;

PORTABLE void flag_low_draws_row(const flag_low_draws_args *args, int64_t row)
{
    args->flags[row] = sample_draw(args->seed, row, false) <= args->most;
}

typedef struct draw_keys_args {
    uint64_t seed;
    const int32_t *rows;
    uint64_t *keys;
    int64_t count;
} draw_keys_args;

PORTABLE void draw_keys_row(const draw_keys_args *args, int64_t place)
{
    args->keys[place] = sample_draw(args->seed, args->rows[place], false);
}

/* With replacement. */
typedef struct draw_rows_args {
    uint64_t seed;
    uint64_t population;
    int32_t *rows;
    int64_t count;
} draw_rows_args;

PORTABLE void draw_rows_row(const draw_rows_args *args, int64_t place)
{
    unsigned __int128 draw = sample_draw(args->seed, place, true);
    args->rows[place] = (int32_t)(draw * args->population >> 64);
}

#endif
