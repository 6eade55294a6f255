/* The screen of a pair op on the CPU, for vectors of SCREEN_LANES floats. It widens a tile of
 * points as [column][place], and scores a group of queries against it in twelve vector registers.
 * Scores decide nothing, so the files that include this are built with fused multiply-adds. */
#ifndef PRIMITIVES_SCREEN_CPU_H
#define PRIMITIVES_SCREEN_CPU_H

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include "primitives/pairs_cpu.h"

enum { VECTORS = TILE_PLACES / SCREEN_LANES, GROUP = 12 / VECTORS };
enum { MOST_BLOCK_TILES = 15, MOST_BLOCK_PLACES = MOST_BLOCK_TILES * TILE_PLACES };

typedef float floats
    __attribute__((vector_size(SCREEN_LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t masks __attribute__((vector_size(SCREEN_LANES * sizeof(float))));

PORTABLE int64_t padded_width(const pair_job *job)
{
    return (int64_t)job->points.chunks * CHUNK_COLUMNS;
}

PORTABLE void widen_columns(const sketch *s, int64_t tile, float *columns)
{
    for (int32_t column = 0; column < s->set.matrix.width; column++, columns += TILE_PLACES) {
        const uint16_t *cells =
            sketch_chunk(s, tile * TILE_PLACES, column / CHUNK_COLUMNS) + column % CHUNK_COLUMNS;
        uint32_t halves[TILE_PLACES];
        for (int64_t place = 0; place < TILE_PLACES; place++)
            halves[place] = cells[place * CHUNK_COLUMNS];
        for (int place = 0; place < TILE_PLACES; place++)
            columns[place] = widen_half(halves[place]);
    }
}

typedef struct block {
    const pair_job *job;
    const walk_steps *steps;
    float *columns;
    float *rows;
    int open_count; /* of the walks that are not over */
    int16_t open[MOST_BLOCK_PLACES];
    pair_walk walks[MOST_BLOCK_PLACES];
    /* Of the screen in integers: what a step of a rounded row is worth. */
    float query_steps[MOST_BLOCK_PLACES];
    float point_steps[TILE_PLACES];
} block;

typedef void tile_screen(block *b, int64_t tile);

/* With AVX-512. */
tile_screen screen_tile_widely;

/* With its VNNI too. The screen is for rows that have been rounded. */
void round_queries(block *b, int64_t first, int count);
tile_screen screen_tile_in_integers;

/* Of the block's queries with those numbers. */
typedef void group_scoring(const block *b, const int16_t numbers[GROUP], int64_t tile,
                           floats scores[GROUP][VECTORS]);

PORTABLE void score_group(const block *b, const int16_t numbers[GROUP], int64_t tile,
                          bool is_manhattan, floats scores[GROUP][VECTORS])
{
    const float *rows[GROUP];
    for (int i = 0; i < GROUP; i++)
        rows[i] = b->rows + numbers[i] * padded_width(b->job);
    const floats *starts = (const floats *)(b->job->points.starts + tile * TILE_PLACES);
    const floats *columns = (const floats *)b->columns;
    floats sums[GROUP * VECTORS];
#pragma GCC unroll 12
    for (int i = 0; i < GROUP * VECTORS; i++)
        sums[i] = starts[i % VECTORS];
    for (int32_t column = 0; column < b->job->points.set.matrix.width; column++) {
#pragma GCC unroll 12
        for (int i = 0; i < GROUP * VECTORS; i++) {
            floats cells = columns[column * VECTORS + i / GROUP];
            float cell = rows[i % GROUP][column];
            floats *sum = &sums[i % GROUP * VECTORS + i / GROUP];
            if (is_manhattan)
                *sum -= (floats)((masks)(cells - cell) & INT32_MAX);
            else
                *sum += cells * cell;
        }
    }
#pragma GCC unroll 12
    for (int i = 0; i < GROUP * VECTORS; i++)
        scores[i / VECTORS][i % VECTORS] = sums[i];
}

PORTABLE void score_in_floats(const block *b, const int16_t numbers[GROUP], int64_t tile,
                              floats scores[GROUP][VECTORS])
{
    if (b->job->points.set.distance == RISQ_MANHATTAN)
        score_group(b, numbers, tile, true, scores);
    else
        score_group(b, numbers, tile, false, scores);
}

PORTABLE bool any_passes(const floats scores[VECTORS], float bar)
{
#ifdef __AVX512F__
    __m512 bars = _mm512_set1_ps(bar);
    return _mm512_cmp_ps_mask(scores[0], bars, _CMP_GE_OQ) |
           _mm512_cmp_ps_mask(scores[1], bars, _CMP_GE_OQ);
#else
    masks passed = scores[0] >= bar;
    for (int i = 1; i < VECTORS; i++)
        passed |= scores[i] >= bar;
    uint64_t words[sizeof passed / sizeof(uint64_t)];
    memcpy(words, &passed, sizeof words);
    return words[0] | words[1] | words[2] | words[3];
#endif
}

/* The tile is in `columns`. Also closes the list over the walks that end. */
PORTABLE void screen_groups(block *b, int64_t tile, group_scoring *score)
{
    int count = b->open_count, kept = 0;
    for (int first = 0; first < count; first += GROUP) {
        int16_t numbers[GROUP];
        floats scores[GROUP][VECTORS];
        for (int i = 0; i < GROUP; i++)
            numbers[i] = b->open[MIN(first + i, count - 1)];
        score(b, numbers, tile, scores);
        for (int i = 0; i < GROUP && first + i < count; i++) {
            pair_walk *walk = &b->walks[numbers[i]];
            if (any_passes(scores[i], walk->bar))
                b->steps->tile(b->job, walk, tile, (const float *)scores[i]);
            b->open[kept] = numbers[i];
            kept += walk->self.reach >= 0;
        }
    }
    b->open_count = kept;
}

PORTABLE void screen_tile(block *b, int64_t tile)
{
    widen_columns(&b->job->points, tile, b->columns);
    screen_groups(b, tile, score_in_floats);
}

#endif
