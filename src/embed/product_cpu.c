/* A task is a tile of the product. It widens and centres a stretch of its lines into the cache, and
 * then sums a few lines by a few columns at a time in registers. BLAS would need a float64 copy of
 * the table, and its bits depend on the processor and on a row's place in the batch. */
#include "core/cpu.h"
#include "embed/ops.h"

enum { LANES = 4 };
enum { HELD_LINES = 6, HELD_COLUMNS = 8, TILE_LINES = 48, TILE_COLUMNS = 64, STRETCH = 64 };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

typedef struct tile {
    int64_t first_line;
    int32_t first_column;
    int lines;
    int columns;
    _Alignas(CACHE_LINE) double cells[TILE_LINES][STRETCH];
    double factors[TILE_COLUMNS / HELD_COLUMNS][STRETCH][HELD_COLUMNS];
    lanes sums[TILE_LINES][TILE_COLUMNS / LANES];
} tile;

PORTABLE void read_cells(const multiply_dense_args *args, bool is_double, int64_t first, int depth,
                         tile *t)
{
    const real_matrix *table = &args->table;
    if (args->is_transposed) {
        for (int step = 0; step < depth; step++)
            for (int64_t line = 0, column = t->first_line; line < t->lines; line++, column++)
                t->cells[line][step] =
                    matrix_cell(table, is_double, (first + step) * table->width + column) -
                    args->centres[column];
    } else {
        for (int line = 0; line < t->lines; line++) {
            int64_t start = (t->first_line + line) * table->width + first;
#pragma omp simd
            for (int step = 0; step < depth; step++)
                t->cells[line][step] =
                    matrix_cell(table, is_double, start + step) - args->centres[first + step];
        }
    }
    for (int line = t->lines; line % HELD_LINES; line++)
        memset(t->cells[line], 0, sizeof t->cells[line]);
}

PORTABLE void read_factors(const multiply_dense_args *args, int64_t first, int depth, tile *t)
{
    for (int step = 0; step < depth; step++) {
        const double *row = args->factors + (first + step) * args->product.width + t->first_column;
        int column = 0;
        for (; column + HELD_COLUMNS <= t->columns; column += HELD_COLUMNS)
            memcpy(t->factors[column / HELD_COLUMNS][step], row + column, sizeof t->factors[0][0]);
        for (int i = 0; column < t->columns && i < HELD_COLUMNS; i++)
            t->factors[column / HELD_COLUMNS][step][i] =
                column + i < t->columns ? row[column + i] : 0;
    }
}

/* Spelled out, since GCC keeps the sums in registers only as whole vectors. */
PORTABLE void add_product(lanes *sum, double cell, const lanes *factors)
{
    const lanes a = *factors, b = *sum;
    *sum = (lanes){fma(cell, a[0], b[0]), fma(cell, a[1], b[1]), fma(cell, a[2], b[2]),
                   fma(cell, a[3], b[3])};
}

PORTABLE void add_stretch(tile *t, int line, int column, int depth)
{
    lanes sums[HELD_LINES][HELD_COLUMNS / LANES];
    UNROLL
    for (int i = 0; i < HELD_LINES; i++)
        for (int j = 0; j < HELD_COLUMNS / LANES; j++)
            sums[i][j] = t->sums[line + i][column / LANES + j];
    for (int step = 0; step < depth; step++) {
        lanes factors[HELD_COLUMNS / LANES];
        UNROLL
        for (int j = 0; j < HELD_COLUMNS / LANES; j++)
            memcpy(&factors[j], &t->factors[column / HELD_COLUMNS][step][(int64_t)j * LANES],
                   sizeof(lanes));
        UNROLL
        for (int i = 0; i < HELD_LINES; i++) {
            UNROLL
            for (int j = 0; j < HELD_COLUMNS / LANES; j++)
                add_product(&sums[i][j], t->cells[line + i][step], &factors[j]);
        }
    }
    UNROLL
    for (int i = 0; i < HELD_LINES; i++)
        for (int j = 0; j < HELD_COLUMNS / LANES; j++)
            t->sums[line + i][column / LANES + j] = sums[i][j];
}

VECTORIZED static void multiply_tiles(const void *untyped, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const multiply_dense_args args = *(const multiply_dense_args *)untyped;
    int64_t across = ceiling_division(args.product.width, TILE_COLUMNS);
    int64_t down = ceiling_division(lines_of(&args), TILE_LINES);
    tile t;
    for (int64_t task = begin; task < end; task++) {
        int64_t part = task / across / down, last = depth_before(&args, part + 1);
        t.first_line = task / across % down * TILE_LINES;
        t.first_column = (int32_t)(task % across) * TILE_COLUMNS;
        t.lines = (int)MIN(TILE_LINES, lines_of(&args) - t.first_line);
        t.columns = MIN(TILE_COLUMNS, args.product.width - t.first_column);
        memset(t.sums, 0, sizeof t.sums);
        for (int64_t first = depth_before(&args, part); first < last; first += STRETCH) {
            int depth = (int)MIN(STRETCH, last - first);
            if (args.table.is_double)
                read_cells(&args, true, first, depth, &t);
            else
                read_cells(&args, false, first, depth, &t);
            read_factors(&args, first, depth, &t);
            for (int column = 0; column < t.columns; column += HELD_COLUMNS)
                for (int line = 0; line < t.lines; line += HELD_LINES)
                    add_stretch(&t, line, column, depth);
        }
        for (int line = 0; line < t.lines; line++)
            for (int column = 0; column < t.columns; column++)
                write_product(&args, part, t.first_line + line, t.first_column + column,
                              t.sums[line][column / LANES][column % LANES]);
    }
}

risq_status multiply_dense_cpu(const executor *on, const multiply_dense_args *args)
{
    enum { LEAST_TASKS = 4 };
    int64_t tasks = args->parts * ceiling_division(lines_of(args), TILE_LINES) *
                    ceiling_division(args->product.width, TILE_COLUMNS);
    return cancellable_for(on, tasks, even_grain(on, tasks, LEAST_TASKS), multiply_tiles, args);
}
