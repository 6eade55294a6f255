/* A sketch is rows in half precision, centred and scaled, with what rounding took from each. It
 * tells cheaply that two rows are surely further apart than some reach R.
 *
 * Let x and y be rounded rows, and e and f the lengths of their rounding errors. The true rows can
 * be within R only if |x - y| <= R + e + f, and so only if, for any d > 0,
 *
 *     |x - y|^2 <= (1 + d) (R + e)^2 + (1 + 1/d) f^2.
 *
 * That parts into x.y + start(y) >= bar(x, R): a matrix product and one comparison a pair. For the
 * Manhattan distance it is f - |x - y| >= -(R + e). Both sides are loosened by more than float32
 * sums can err, in any order. So a poor sketch costs time, and never changes a result. */
#ifndef PRIMITIVES_SKETCH_MATH_H
#define PRIMITIVES_SKETCH_MATH_H

#include "core/exact_math.h"
#include "primitives/gap_math.h"

/* Cells lie as [tile][chunk][place in the tile][column in the chunk], padded with zeros. */
enum { TILE_PLACES = 32, CHUNK_COLUMNS = 32, CHUNK_CELLS = TILE_PLACES * CHUNK_COLUMNS };

/* Sketches can be compared if they share one. */
typedef struct sketch_origin {
    const double *centre; /* a cell a column */
    const double *scale;  /* one power of two */
} sketch_origin;

/* Its arrays have an item for each place of its tiles. */
typedef struct sketch {
    point_set set;
    sketch_origin origin;
    int64_t count;
    int32_t chunks;
    int32_t *rows; /* -1 past the count */
    uint16_t *cells;
    float *starts;
    float *squares; /* |x|^2 */
    float *errors;
} sketch;

#define BAR_TRADE 0x1p-8 /* d */

/* Tensor cores cut off where others round, so this is four times the usual bound. */
PORTABLE double sum_slack(const sketch *s)
{
    return (s->chunks * CHUNK_COLUMNS + 8) * 0x1p-22;
}

PORTABLE int64_t tiles_of(const sketch *s)
{
    return ceiling_division(s->count, TILE_PLACES);
}

PORTABLE uint16_t *sketch_chunk(const sketch *s, int64_t place, int32_t chunk)
{
    return s->cells + (place / TILE_PLACES * s->chunks + chunk) * CHUNK_CELLS +
           place % TILE_PLACES * CHUNK_COLUMNS;
}

enum { HALF_SHIFT = 13, HALF_BIAS = 112 << 10, HALF_SIGN = 0x8000, LEAST_NORMAL_HALF = 1 << 10 };
#define LARGEST_HALF 65504.0

/* It saturates, and makes no subnormal number. */
PORTABLE uint32_t round_to_half(double value)
{
    uint32_t bits = float_bits((float)MAX(MIN(value, LARGEST_HALF), -LARGEST_HALF));
    int32_t size = (int32_t)((bits & ~FLOAT_SIGN_BIT) + (1 << (HALF_SHIFT - 1))) >> HALF_SHIFT;
    uint32_t half = (uint32_t)(size - HALF_BIAS) | (bits >> 16 & HALF_SIGN);
    return size - HALF_BIAS < LEAST_NORMAL_HALF ? 0 : half;
}

PORTABLE float widen_half(uint32_t half)
{
    uint32_t bits = (half & HALF_SIGN) << 16 | (half & (HALF_SIGN - 1)) << HALF_SHIFT;
    return float_of_bits(bits) * 0x1p112F;
}

/* A float that is no less. */
PORTABLE float loosen(double value)
{
    return (float)MIN(value + fabs(value) * 0x1p-22 + 0x1p-60, 0x1p120);
}

/* An error so great that the row passes every screen. */
#define LOST_ERROR 0x1p50

PORTABLE float bar_for(const sketch *queries, int64_t place, double reach)
{
    bool is_manhattan = queries->set.distance == RISQ_MANHATTAN;
    double slack = sum_slack(queries);
    double bound =
        (is_manhattan ? reach : sqrt(reach)) * *queries->origin.scale + queries->errors[place];
    if (bound >= LOST_ERROR)
        return -INFINITY;
    if (is_manhattan)
        return -loosen(bound * (1 + 4 * slack));
    return -loosen(((1 + BAR_TRADE) * bound * bound - (1 - 2 * slack) * queries->squares[place]) /
                   2);
}

PORTABLE float start_for(const sketch *points, double square, double error)
{
    double slack = sum_slack(points);
    if (error >= LOST_ERROR)
        return INFINITY;
    if (points->set.distance == RISQ_MANHATTAN)
        return loosen(error * (1 + 4 * slack));
    return loosen(
        ((1 + 1 / BAR_TRADE) * (1 + 4 * slack) * error * error - (1 - 2 * slack) * square) / 2);
}

/* Place i gets item (i * step) mod count of `rows`, or of all the rows for NULL. */
typedef struct draw_sketch_args {
    sketch made;
    const int32_t *rows;
    int64_t step;
    int64_t count; /* places, with the padding */
} draw_sketch_args;

enum { RUN_CELLS = 8, ROWS_AHEAD = 4 };

PORTABLE int32_t row_in_place(const draw_sketch_args *args, int64_t place)
{
    int64_t item = args->step > 1 ? place * args->step % args->made.count : place;
    return args->rows ? args->rows[item] : (int32_t)item;
}

PORTABLE void prefetch_row(const real_matrix *matrix, int64_t row)
{
    enum { MOST_BYTES = 8 * CACHE_LINE };
    int64_t size = bytes_in_row(matrix);
    for (int64_t at = 0; at < MIN(size + CACHE_LINE - 1, MOST_BYTES); at += CACHE_LINE)
        prefetch((const char *)matrix->values + row * size + MIN(at, size - 1));
}

typedef struct __attribute__((aligned(16))) half_run {
    uint16_t cells[RUN_CELLS];
} half_run;

/* Of a row, less the centre; 0 past `width`. The usual cases are apart, for vector instructions. */
PORTABLE void centre_run(const sketch *s, gap_side row, int32_t first, int32_t width,
                         double *values)
{
    const double *centre = s->origin.centre + first;
    if (first + RUN_CELLS > width) {
        for (int i = 0; i < RUN_CELLS; i++)
            values[i] = first + i < width ? side_cell(row, first + i) * row.factor - centre[i] : 0;
    } else if (row.is_double) {
        for (int i = 0; i < RUN_CELLS; i++)
            values[i] = ((const double *)row.cells + first)[i] * row.factor - centre[i];
    } else {
        for (int i = 0; i < RUN_CELLS; i++)
            values[i] = ((const float *)row.cells + first)[i] * row.factor - centre[i];
    }
}

PORTABLE void draw_sketch_row(const draw_sketch_args *args, int64_t place)
{
    const sketch *s = &args->made;
    bool is_there = place < s->count, is_manhattan = s->set.distance == RISQ_MANHATTAN;
    int32_t row = is_there ? row_in_place(args, place) : -1;
    int32_t width = is_there ? s->set.matrix.width : 0;
    gap_side side = side_of(&s->set, MAX(row, 0));
    if (args->step > 1)
        prefetch_row(&s->set.matrix, row_in_place(args, place + ROWS_AHEAD));
    double scale = *s->origin.scale, squares[RUN_CELLS] = {0}, errors[RUN_CELLS] = {0};
    for (int32_t first = 0; first < s->chunks * CHUNK_COLUMNS; first += RUN_CELLS) {
        half_run run = {{0}};
        double values[RUN_CELLS];
        uint32_t halves[RUN_CELLS];
        if (first < width) {
            centre_run(s, side, first, width, values);
            for (int i = 0; i < RUN_CELLS; i++) {
                halves[i] = round_to_half(values[i] * scale);
                double rounded = widen_half(halves[i]), lost = fabs(values[i] * scale - rounded);
                squares[i] += rounded * rounded;
                errors[i] += lost * (is_manhattan ? 1 : lost);
            }
            for (int i = 0; i < RUN_CELLS; i++)
                run.cells[i] = (uint16_t)halves[i];
        }
        *(half_run *)(sketch_chunk(s, place, first / CHUNK_COLUMNS) + first % CHUNK_COLUMNS) = run;
    }
    double square = 0, error = 0;
    for (int i = 0; i < RUN_CELLS; i++) {
        square += squares[i];
        error += errors[i];
    }
    error = is_manhattan ? error : sqrt(error);
    s->rows[place] = row;
    s->squares[place] = (float)square;
    s->errors[place] = loosen(error);
    s->starts[place] = is_there ? start_for(s, square, error) : -INFINITY;
}

/* The centre is the median of a few rows, and the scale suits most of those, so that an outlier
 * spoils only its own place. */
enum { ORIGIN_ROWS = 63 };

PORTABLE double sampled_cell(const point_set *set, int number, int32_t column)
{
    return point_cell(set, set->matrix.rows * (2 * number + 1) / 2 / ORIGIN_ROWS, column);
}

/* Whether values[i] is the one of that rank, ties going by place. */
PORTABLE bool has_rank(const double *values, int i, int rank)
{
    for (int other = 0; other < ORIGIN_ROWS; other++)
        rank -= values[other] < values[i] || (values[other] == values[i] && other < i);
    return rank == 0;
}

/* An item of each of these is a column's sampled row; the last three have one column. */
typedef struct sample_origin_args {
    point_set set;
    double *samples; /* [column][ORIGIN_ROWS] */
    double *centre;
    double *sizes; /* [ORIGIN_ROWS]: each row's furthest cell from the centre */
    double *scale;
    int64_t count;
} sample_origin_args;

typedef sample_origin_args choose_centre_args, size_samples_args, choose_scale_args;

PORTABLE void sample_origin_row(const sample_origin_args *args, int64_t item)
{
    args->samples[item] =
        sampled_cell(&args->set, (int)(item % ORIGIN_ROWS), (int32_t)(item / ORIGIN_ROWS));
}

PORTABLE void choose_centre_row(const choose_centre_args *args, int64_t item)
{
    int64_t column = item / ORIGIN_ROWS;
    if (has_rank(args->samples + column * ORIGIN_ROWS, (int)(item % ORIGIN_ROWS), ORIGIN_ROWS / 2))
        args->centre[column] = args->samples[item];
}

PORTABLE void size_samples_row(const size_samples_args *args, int64_t item)
{
    double size = 0;
    for (int64_t column = 0; column < args->set.matrix.width; column++)
        size = MAX(size, fabs(args->samples[column * ORIGIN_ROWS + item] - args->centre[column]));
    args->sizes[item] = size;
}

/* It takes the third largest size to about 2^5, which leaves room for 2^11 times as much. */
PORTABLE void choose_scale_row(const choose_scale_args *args, int64_t item)
{
    if (!has_rank(args->sizes, (int)item, ORIGIN_ROWS - 3))
        return;
    int exponent = (int)(bits_of(args->sizes[item]) >> 52) - 1023;
    *args->scale = args->sizes[item] > 0 ? power_of_two(4 - MAX(exponent, -400)) : 1;
}

#endif
