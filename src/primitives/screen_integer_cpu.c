/* The screen in integers. On x86-64 this file is built for AVX-512 with VNNI, and called only where
 * the processor has it.
 *
 * VNNI multiplies 16-bit integers at twice the rate of floats. Each row x is scaled to the length
 * L and rounded, which moves it by at most h = sqrt(width) / 2. For two such rows p and q,
 *
 *     x.y <= (p.q + 2 L h + h^2) |x| |y| / L^2,
 *
 * so with that margin no score is lower than it would be in floats. No sum passes (L + h)^2. */
#define SCREEN_LANES 16
#include "primitives/screen_cpu.h"

#ifdef __x86_64__

static const float ROUNDED_LENGTH = 32000;

/* A tenth more than 2 L h, for h^2 and for the rounding of the floats on either side. */
static int32_t margin_for(int32_t width)
{
    return (int32_t)(1.1F * ROUNDED_LENGTH * sqrtf((float)width));
}

static float step_for(float square)
{
    return square > 0 ? sqrtf(square) / ROUNDED_LENGTH : 0x1p-60F;
}

/* In place: each float of a row then holds two columns. */
void round_queries(block *b, int64_t first, int count)
{
    int64_t width = padded_width(b->job);
    for (int i = 0; i < count; i++) {
        float *row = b->rows + i * width;
        b->query_steps[i] = step_for(b->job->queries.squares[first + i]);
        __m512 inverse = _mm512_set1_ps(1 / b->query_steps[i]);
        for (int64_t at = 0; at < width; at += SCREEN_LANES) {
            __m512i rounded = _mm512_cvtps_epi32(_mm512_loadu_ps(row + at) * inverse);
            _mm256_storeu_si256((__m256i *)(row + at / 2), _mm512_cvtepi32_epi16(rounded));
        }
    }
}

PORTABLE __m512i round_halves(__m512i halves, __m512 inverses)
{
    return _mm512_cvtps_epi32(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(halves)) * inverses);
}

/* As [two columns][place]. */
static void round_points(block *b, int64_t tile)
{
    enum { PLACE_BYTES = CHUNK_COLUMNS * sizeof(uint16_t) };
    const sketch *s = &b->job->points;
    const masks lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int place = 0; place < TILE_PLACES; place++)
        b->point_steps[place] = step_for(s->squares[tile * TILE_PLACES + place]);
    for (int64_t place = 0; place < TILE_PLACES; place += SCREEN_LANES) {
        __m512 inverses = 1 / _mm512_loadu_ps(b->point_steps + place);
        for (int32_t column = 0; column < s->set.matrix.width; column += 2) {
            const uint16_t *cells =
                sketch_chunk(s, tile * TILE_PLACES + place, column / CHUNK_COLUMNS);
            __m512i both = _mm512_i32gather_epi32((__m512i)(lanes * PLACE_BYTES),
                                                  cells + column % CHUNK_COLUMNS, 1);
            __m512i low = round_halves(both, inverses);
            __m512i high = round_halves(_mm512_srli_epi32(both, 16), inverses);
            _mm512_storeu_si512(b->columns + (int64_t)column / 2 * TILE_PLACES + place,
                                (low & _mm512_set1_epi32(0xFFFF)) | _mm512_slli_epi32(high, 16));
        }
    }
}

PORTABLE void score_in_integers(const block *b, const int16_t numbers[GROUP], int64_t tile,
                                floats scores[GROUP][VECTORS])
{
    int32_t width = b->job->points.set.matrix.width;
    const floats *starts = (const floats *)(b->job->points.starts + tile * TILE_PLACES);
    const floats *columns = (const floats *)b->columns, *steps = (const floats *)b->point_steps;
    const float *rows[GROUP];
    masks sums[GROUP * VECTORS];
    for (int i = 0; i < GROUP; i++)
        rows[i] = b->rows + numbers[i] * padded_width(b->job);
#pragma GCC unroll 12
    for (int i = 0; i < GROUP * VECTORS; i++)
        sums[i] = (masks)_mm512_set1_epi32(margin_for(width));
    for (int64_t pair = 0; pair < (width + 1) / 2; pair++) {
#pragma GCC unroll 12
        for (int i = 0; i < GROUP * VECTORS; i++) {
            int32_t cells;
            memcpy(&cells, rows[i / VECTORS] + pair, sizeof cells);
            sums[i] = (masks)_mm512_dpwssd_epi32((__m512i)sums[i], _mm512_set1_epi32(cells),
                                                 (__m512i)columns[pair * VECTORS + i % VECTORS]);
        }
    }
#pragma GCC unroll 12
    for (int i = 0; i < GROUP * VECTORS; i++)
        scores[i / VECTORS][i % VECTORS] =
            starts[i % VECTORS] + __builtin_convertvector(sums[i], floats) * steps[i % VECTORS] *
                                      b->query_steps[numbers[i / VECTORS]];
}

void screen_tile_in_integers(block *b, int64_t tile)
{
    const sketch *s = &b->job->points;
    round_points(b, tile);
    const uint16_t *next = sketch_chunk(s, MIN(tile + 1, tiles_of(s) - 1) * TILE_PLACES, 0);
    for (int64_t at = 0; at < (int64_t)s->chunks * CHUNK_CELLS; at += CACHE_LINE / sizeof *next)
        prefetch(next + at);
    screen_groups(b, tile, score_in_integers);
}

#endif
