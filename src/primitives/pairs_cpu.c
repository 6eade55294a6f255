/* The screen of a pair op on the CPU. A thread widens a block of queries to floats, and then each
 * tile of points, as [column][place]. It scores three queries against the tile at a time, in twelve
 * vector registers. Scores decide nothing, so this one file is built with fused multiply-adds. */
#include "primitives/pairs_cpu.h"

#include "primitives/ops.h"

enum { LANES = 8, VECTORS = TILE_PLACES / LANES, GROUP = 3 };
enum { MOST_BLOCK_TILES = 15, MOST_BLOCK_PLACES = MOST_BLOCK_TILES * TILE_PLACES };
enum { BLOCK_CELLS = 1 << 16 };

typedef float floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t masks __attribute__((vector_size(LANES * sizeof(float))));

static int64_t padded_width(const pair_job *job)
{
    return (int64_t)job->points.chunks * CHUNK_COLUMNS;
}

static int64_t most_block_tiles(const pair_job *job)
{
    return MIN(MAX(BLOCK_CELLS / TILE_PLACES / padded_width(job), 4), MOST_BLOCK_TILES);
}

/* For each thread: a tile of points, and a block of queries. */
static int64_t scratch_floats(const pair_job *job)
{
    return (1 + most_block_tiles(job)) * TILE_PLACES * padded_width(job);
}

risq_status plan_pairs_cpu(const executor *on, const plan_pairs_args *args)
{
    const double cells_a_second = 1e10;
    share_out_pairs(args, (int64_t)on->threads * 4 * TILE_PLACES, on->threads * cells_a_second);
    *args->scratch = on->threads * scratch_floats(args->job);
    return RISQ_OK;
}

VECTORIZED static void widen_rows(const sketch *s, int64_t first, int64_t count, float *rows)
{
    for (int64_t place = first; place < first + count; place++) {
        for (int32_t chunk = 0; chunk < s->chunks; chunk++, rows += CHUNK_COLUMNS) {
            const uint16_t *cells = sketch_chunk(s, place, chunk);
            for (int column = 0; column < CHUNK_COLUMNS; column++)
                rows[column] = widen_half(cells[column]);
        }
    }
}

VECTORIZED static void widen_columns(const sketch *s, int64_t tile, float *columns)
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
} block;

PORTABLE void score_group(const block *b, const float *const rows[GROUP], int64_t tile,
                          bool is_manhattan, floats scores[GROUP][VECTORS])
{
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

PORTABLE bool any_passes(const floats scores[VECTORS], float bar)
{
    masks passed = scores[0] >= bar;
    for (int i = 1; i < VECTORS; i++)
        passed |= scores[i] >= bar;
    uint64_t words[sizeof passed / sizeof(uint64_t)];
    memcpy(words, &passed, sizeof words);
    return words[0] | words[1] | words[2] | words[3];
}

/* Also closes the list over the walks that end. */
VECTORIZED static void screen_tile(block *b, int64_t tile)
{
    int count = b->open_count, kept = 0;
    for (int first = 0; first < count; first += GROUP) {
        const float *rows[GROUP];
        floats scores[GROUP][VECTORS];
        for (int i = 0; i < GROUP; i++)
            rows[i] = b->rows + b->open[MIN(first + i, count - 1)] * padded_width(b->job);
        if (b->job->points.set.distance == RISQ_MANHATTAN)
            score_group(b, rows, tile, true, scores);
        else
            score_group(b, rows, tile, false, scores);
        for (int i = 0; i < GROUP && first + i < count; i++) {
            int16_t number = b->open[first + i];
            pair_walk *walk = &b->walks[number];
            if (any_passes(scores[i], walk->bar))
                b->steps->tile(b->job, walk, tile, (const float *)scores[i]);
            b->open[kept] = number;
            kept += walk->self.reach >= 0;
        }
    }
    b->open_count = kept;
}

typedef struct run {
    const pair_job *job;
    const walk_steps *steps;
    int64_t block_tiles;
} run;

static void walk_block(const void *args, int64_t item, int64_t end, int thread)
{
    (void)end;
    const run *r = args;
    const pair_job *job = r->job;
    int32_t part = (int32_t)(item % job->parts);
    int64_t skipped = item / job->parts * r->block_tiles;
    int64_t first = (job->first + skipped) * TILE_PLACES;
    int count = (int)MIN(r->block_tiles, tiles_in_run(job) - skipped) * TILE_PLACES;
    block b;
    b.job = job;
    b.steps = r->steps;
    b.columns = job->scratch + thread * scratch_floats(job);
    b.rows = b.columns + TILE_PLACES * padded_width(job);
    b.open_count = 0;
    widen_rows(&job->queries, first, count, b.rows);
    for (int i = 0; i < count; i++) {
        b.steps->begin(job, &b.walks[i], first + i, part);
        if (b.walks[i].self.reach >= 0)
            b.open[b.open_count++] = (int16_t)i;
    }
    int64_t end_tile = first_tile_of_part(job, part + 1);
    for (int64_t tile = first_tile_of_part(job, part); tile < end_tile && b.open_count; tile++) {
        widen_columns(&job->points, tile, b.columns);
        screen_tile(&b, tile);
    }
    for (int i = 0; i < count; i++)
        b.steps->end(job, &b.walks[i]);
}

void walk_pairs(const executor *on, const void *args, const walk_steps *steps)
{
    const pair_job *job = args;
    int64_t tiles = tiles_in_run(job);
    /* Blocks as large as may be, in a number that the threads share evenly. */
    int64_t turns = ceiling_division(tiles * job->parts, most_block_tiles(job) * on->threads);
    int64_t even = ceiling_division(tiles * job->parts, MAX(turns, 1) * on->threads);
    run r = {job, steps, MAX(MIN(even, tiles), 1)};
    parallel_for(on, ceiling_division(tiles, r.block_tiles) * job->parts, 1, walk_block, &r);
}
