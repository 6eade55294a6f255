/* Pair ops on the CPU. A thread takes a block of queries, widened to floats, through the points. */
#define SCREEN_LANES 8
#include "primitives/ops.h"
#include "primitives/screen_cpu.h"

enum { BLOCK_CELLS = 1 << 16 };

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

VECTORIZED static void screen_tile_narrowly(block *b, int64_t tile)
{
    screen_tile(b, tile);
}

/* Takes in the queries from place `first`, and returns the fastest screen for them. */
static tile_screen *prepare_screen(block *b, int64_t first, int count)
{
    widen_rows(&b->job->queries, first, count, b->rows);
#ifdef __x86_64__
    /* Narrow rows gain little, and their neighbours are often nearer than the margin. */
    enum { LEAST_ROUNDED_WIDTH = 16 };
    const point_set *set = &b->job->points.set;
    if (__builtin_cpu_supports("avx512vnni") && set->distance != RISQ_MANHATTAN &&
        set->matrix.width >= LEAST_ROUNDED_WIDTH) {
        round_queries(b, first, count);
        return screen_tile_in_integers;
    }
    if (__builtin_cpu_supports("avx512f"))
        return screen_tile_widely;
#endif
    return screen_tile_narrowly;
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
    tile_screen *screen = prepare_screen(&b, first, count);
    for (int i = 0; i < count; i++) {
        b.steps->begin(job, &b.walks[i], first + i, part);
        if (b.walks[i].self.reach >= 0)
            b.open[b.open_count++] = (int16_t)i;
    }
    int64_t end_tile = first_tile_of_part(job, part + 1);
    for (int64_t tile = first_tile_of_part(job, part); tile < end_tile && b.open_count; tile++)
        screen(&b, tile);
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
