/* Windows on the CPU. A piece of work is a tile: a stretch of time for neighbouring symbols, which
 * advance a row at a time in the lanes of vectors. */
#include "core/cpu.h"
#include "factors/ops.h"

/* Rows of a whole page, which the processor fetches ahead by itself. */
enum { LANES = 1024, LINE = CACHE_LINE / sizeof(float) };
enum { SPACED_LANES = LANES + LINE }; /* so that arrays fall in different sets of the cache */

typedef struct tile {
    factor_task task;
    int64_t symbols;
    int64_t first; /* symbol */
    int width;
    int32_t begin; /* times */
    int32_t end;
    int32_t born[LANES];
    int32_t gone[LANES];
    float nulls[LANES];
} tile;

PORTABLE int64_t place_in(const tile *at, int32_t time)
{
    return time * at->symbols + at->first;
}

PORTABLE bool is_lane_alive(const tile *at, int lane, int32_t time)
{
    return is_alive((lifetime){at->born[lane], at->gone[lane]}, time);
}

/* The fields of slid_sums, by lane. The compiler drops those that a function leaves alone. */
typedef struct lane_sums {
    _Alignas(CACHE_LINE) double sums[2][SPACED_LANES], masses[2][SPACED_LANES],
        peaks[2][SPACED_LANES], joints[SPACED_LANES];
    float pivots[2][SPACED_LANES];
    int32_t counts[SPACED_LANES], highs[SPACED_LANES], lows[SPACED_LANES];
} lane_sums;

PORTABLE slid_sums load_lane(const lane_sums *all, int lane)
{
    return (slid_sums){
        {all->sums[0][lane], all->masses[0][lane], all->peaks[0][lane], all->pivots[0][lane]},
        {all->sums[1][lane], all->masses[1][lane], all->peaks[1][lane], all->pivots[1][lane]},
        all->joints[lane],
        all->counts[lane],
        all->highs[lane],
        all->lows[lane]};
}

PORTABLE void store_side(lane_sums *all, int side, int lane, const slid_side *own)
{
    all->sums[side][lane] = own->sum;
    all->masses[side][lane] = own->mass;
    all->peaks[side][lane] = own->peak;
    all->pivots[side][lane] = own->pivot;
}

PORTABLE void store_lane(lane_sums *all, int lane, const slid_sums *own)
{
    store_side(all, 0, lane, &own->x);
    store_side(all, 1, lane, &own->y);
    all->joints[lane] = own->joint;
    all->counts[lane] = own->count;
    all->highs[lane] = own->highs;
    all->lows[lane] = own->lows;
}

/* No lane reads what another writes. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define EACH_LANE(at) INDEPENDENT for (int lane = 0, lanes = (at)->width; lane < lanes; lane++)

/* A row of each lane. */
typedef struct lane_rows {
    const float *x;
    const float *y;
} lane_rows;

PORTABLE void slide_lanes(window_function function, const tile *at, lane_sums *all, lane_rows in,
                          lane_rows out)
{
    const double level = at->task.level;
    EACH_LANE (at) {
        slid_sums sums = load_lane(all, lane);
        slide(function, &sums, level, read_slid_row(function, in.x, in.y, lane),
              read_slid_row(function, out.x, out.y, lane));
        store_lane(all, lane, &sums);
    }
}

/* Returns whether some lane's sums are worn. */
PORTABLE bool finish_lanes(window_function function, const tile *at, const lane_sums *all,
                           int32_t time)
{
    const int32_t least = at->task.least;
    float *out = at->task.out + place_in(at, time);
    int32_t is_any_worn = 0;
    EACH_LANE (at) {
        slid_sums sums = load_lane(all, lane);
        is_any_worn |= is_worn(function, &sums);
        out[lane] = finish_slid(function, &sums, least, is_lane_alive(at, lane, time));
    }
    return is_any_worn;
}

/* Functions with the same sums share a loop. */
WIDELY_VECTORIZED static void slide_row(window_function function, const tile *at, lane_sums *all,
                                        lane_rows in, lane_rows out)
{
    if (function == WINDOW_COUNT)
        slide_lanes(WINDOW_COUNT, at, all, in, out);
    else if (function == WINDOW_EMA)
        slide_lanes(WINDOW_EMA, at, all, in, out);
    else if (function == WINDOW_DECAY)
        slide_lanes(WINDOW_DECAY, at, all, in, out);
    else if (function == WINDOW_SKEW)
        slide_lanes(WINDOW_SKEW, at, all, in, out);
    else if (IS_AMONG(function, LINEAR_WINDOWS))
        slide_lanes(WINDOW_SUM, at, all, in, out);
    else if (IS_AMONG(function, PAIRED_WINDOWS))
        slide_lanes(WINDOW_COV, at, all, in, out);
    else
        slide_lanes(WINDOW_VAR, at, all, in, out);
}

WIDELY_VECTORIZED static bool finish_row(window_function function, const tile *at,
                                         const lane_sums *all, int32_t time)
{
#define FINISH(name) \
    case name:       \
        return finish_lanes(name, at, all, time);
    switch (function) {
        SLID_WINDOWS(FINISH)
    default:
        return false;
    }
#undef FINISH
}

static void renew_worn_lanes(window_function function, const tile *at, lane_sums *all, int32_t time)
{
    for (int lane = 0; lane < at->width; lane++) {
        slid_sums sums = load_lane(all, lane);
        if (!is_worn(function, &sums))
            continue;
        sums = sum_afresh(function, &at->task, at->symbols, at->first + lane, time);
        store_lane(all, lane, &sums);
        at->task.out[place_in(at, time) + lane] =
            finish_slid(function, &sums, at->task.least, is_lane_alive(at, lane, time));
    }
}

static lane_rows rows_at(const tile *at, int32_t time, bool is_there)
{
    const factor_task *task = &at->task;
    if (!is_there)
        return (lane_rows){at->nulls, at->nulls};
    return (lane_rows){task->x + place_in(at, time),
                       (task->y ? task->y : task->x) + place_in(at, time)};
}

static void slide_tile(window_function function, const tile *at)
{
    const factor_task *task = &at->task;
    const int32_t start = MAX(at->begin - task->rows + 1, 0);
    lane_sums all;
    EACH_LANE (at)
        store_lane(&all, lane, &(slid_sums){.count = 0});
    for (int32_t time = start; time < at->end; time++) {
        slide_row(function, at, &all, rows_at(at, time, true),
                  rows_at(at, time - task->rows, time - task->rows >= start));
        if (time < at->begin)
            continue;
        if (finish_row(function, at, &all, time))
            renew_worn_lanes(function, at, &all, time);
    }
}

/* The block of the window's length that starts at `begin`. */
PORTABLE void pick_block(bool places, float sign, const tile *at, int32_t begin, int32_t end)
{
    const factor_task task = at->task;
    _Alignas(CACHE_LINE) float values[SPACED_LANES], times[SPACED_LANES];
    _Alignas(CACHE_LINE) int32_t counts[LANES];
    EACH_LANE (at)
        values[lane] = null_float(), times[lane] = 0, counts[lane] = 0;
    for (int32_t back = 1; back < task.rows && begin > 0; back++) {
        const float *x = task.x + place_in(at, begin - back);
        EACH_LANE (at) {
            extreme found = join_extremes((extreme){sign * x[lane], (float)-back},
                                          (extreme){values[lane], times[lane]});
            values[lane] = found.value;
            times[lane] = found.time;
            counts[lane] += x[lane] == x[lane];
        }
        int64_t reader = (int64_t)begin - back + task.rows - 1; /* whose window starts here */
        if (reader >= end)
            continue;
        memcpy(task.out + place_in(at, (int32_t)reader), values,
               (size_t)at->width * sizeof *values);
        if (places)
            memcpy(task.spare + place_in(at, (int32_t)reader), times,
                   (size_t)at->width * sizeof *times);
    }
    EACH_LANE (at)
        values[lane] = null_float();
    for (int32_t time = begin; time < end; time++) {
        const float *x = task.x + place_in(at, time), now = (float)(time - begin);
        float *out = task.out + place_in(at, time);
        bool looks_back = begin > 0 && time - begin < task.rows - 1;
        const float *earlier = looks_back ? out : at->nulls;
        const float *then = looks_back && places ? task.spare + place_in(at, time) : at->nulls;
        const float *leaving = looks_back ? x - (task.rows - 1) * at->symbols : at->nulls;
        EACH_LANE (at) {
            extreme found =
                join_extremes((extreme){values[lane], times[lane]}, (extreme){sign * x[lane], now});
            values[lane] = found.value;
            times[lane] = found.time;
            int32_t count = counts[lane] + (x[lane] == x[lane]);
            counts[lane] = count - (leaving[lane] == leaving[lane]);
            found = join_extremes((extreme){earlier[lane], then[lane]}, found);
            out[lane] = finish_extreme(places, sign, found, now,
                                       is_lane_alive(at, lane, time) & (count >= task.least));
        }
    }
}

WIDELY_VECTORIZED static void pick_tile(window_function function, const tile *at)
{
    for (int64_t begin = at->begin; begin < at->end; begin += at->task.rows) {
        int32_t end = (int32_t)MIN(begin + at->task.rows, at->end);
        float sign = extreme_sign(function);
        if (IS_AMONG(function, PLACING_WINDOWS))
            pick_block(true, sign, at, (int32_t)begin, end);
        else
            pick_block(false, sign, at, (int32_t)begin, end);
    }
}

WIDELY_VECTORIZED static void rank_tile(const tile *at)
{
    enum { ROWS = 4 }; /* taken in one sweep of the lanes */
    const factor_task task = at->task;
    _Alignas(CACHE_LINE) float points[SPACED_LANES];
    _Alignas(CACHE_LINE) int32_t counts[LANES];
    for (int32_t time = at->begin; time < at->end; time++) {
        const float *own = task.x + place_in(at, time);
        float *out = task.out + place_in(at, time);
        EACH_LANE (at)
            points[lane] = 0, counts[lane] = 0;
        for (int32_t t = MAX(time - task.rows + 1, 0); t <= time; t += ROWS) {
            const float *rows[ROWS];
            for (int i = 0; i < ROWS; i++)
                rows[i] = i <= time - t ? task.x + place_in(at, t + i) : at->nulls;
            EACH_LANE (at) {
                UNROLL
                for (int i = 0; i < ROWS; i++) {
                    points[lane] += rank_points(rows[i][lane], own[lane]);
                    counts[lane] += rows[i][lane] == rows[i][lane];
                }
            }
        }
        EACH_LANE (at)
            out[lane] = finish_window_rank(points[lane], own[lane], counts[lane] >= task.least);
    }
}

typedef struct tiling {
    const roll_windows_args *args;
    int64_t width;
    int64_t columns; /* of tiles */
} tiling;

/* A thread's tiles follow one another in time, so each starts on rows that the last has just read.
 */
static void roll_tiles(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const tiling *plan = given;
    const roll_windows_args *args = plan->args;
    tile at = {.symbols = args->symbols, .first = -1};
    for (int lane = 0; lane < plan->width; lane++)
        at.nulls[lane] = null_float();
    for (int64_t number = begin; number < end; number++) {
        at.task = args->tasks[number / args->stretches / plan->columns];
        int64_t length = stretch_length(args->function, at.task.rows);
        int64_t start = number % args->stretches * length;
        int64_t first = number / args->stretches % plan->columns * plan->width;
        if (start >= args->times)
            continue;
        at.begin = (int32_t)start;
        at.end = (int32_t)MIN(start + length, args->times);
        at.width = (int)MIN(plan->width, args->symbols - first);
        for (int lane = 0; lane < at.width && first != at.first; lane++) {
            lifetime life = lifetime_of(args, first + lane);
            at.born[lane] = life.begin;
            at.gone[lane] = life.end;
        }
        at.first = first;
        if (args->function == WINDOW_RANK)
            rank_tile(&at);
        else if (IS_AMONG(args->function, PICKING_EXTREMES))
            pick_tile(args->function, &at);
        else
            slide_tile(args->function, &at);
    }
}

risq_status roll_windows_cpu(const executor *on, const roll_windows_args *args)
{
    int64_t rows_of_tiles = args->task_count * args->stretches;
    int64_t columns = MAX(ceiling_division(args->symbols, LANES),
                          ceiling_division(INT64_C(2) * on->threads, rows_of_tiles));
    tiling plan = {args, ceiling_division(args->symbols, columns * LINE) * LINE, 0};
    plan.columns = ceiling_division(args->symbols, plan.width);
    int64_t tiles = rows_of_tiles * plan.columns;
    return cancellable_for(on, tiles, even_grain(on, tiles, 1), roll_tiles, &plan);
}
