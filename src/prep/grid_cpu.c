#include "prep/grid_cpu.h"

/* The hardware does not foresee a walk down a row-major matrix. The columns that share cache lines
 * take turns to ask for those of the next tile, which spreads the requests evenly. */
PORTABLE void prefetch_next_tile(const void *items, int64_t step, int64_t size)
{
    int64_t sharers = CACHE_LINE / size;
    uintptr_t first = (uintptr_t)items;
    for (int64_t row = (int64_t)(first / (uintptr_t)size) % sharers;
         step >= sharers && row < TILE_ROWS; row += sharers)
        prefetch((const char *)items + (TILE_ROWS + row) * step * size);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define READ_ITEMS(type)                                               \
    do {                                                               \
        const type *items = (const type *)view->values + first * step; \
        prefetch_next_tile(items, step, sizeof *items);                \
        if (step == 1)                                                 \
            for (int i = 0; i < count; i++)                            \
                values[i] = (double)items[i];                          \
        else                                                           \
            for (int i = 0; i < count; i++)                            \
                values[i] = (double)items[i * step];                   \
    } while (0)

/* Converting apart from the scattered stores lets that run on vectors. */
#define WRITE_ITEMS(type, convert)                                                 \
    do {                                                                           \
        type *items = (type *)target->values + first * step, converted[TILE_ROWS]; \
        type *dense = step == 1 ? items : converted;                               \
        prefetch_next_tile(items, step, sizeof *items);                            \
        for (int i = 0; i < count; i++)                                            \
            dense[i] = convert(values[i]);                                         \
        for (int i = 0; step != 1 && i < count; i++)                               \
            items[i * step] = converted[i];                                        \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

PORTABLE double with_one_nan(double value)
{
    return is_nan(value) ? the_nan() : value;
}

VECTORIZED void read_tile(const column_view *view, int64_t first, int count,
                          double *restrict values)
{
    int64_t step = view->stride;
    if (view->type == RISQ_FLOAT32)
        READ_ITEMS(float);
    else if (view->type == RISQ_FLOAT64)
        READ_ITEMS(double);
    else if (view->type == RISQ_INT32 || view->type == RISQ_TEXT)
        READ_ITEMS(int32_t);
    else if (view->type == RISQ_INT64)
        READ_ITEMS(int64_t);
    else
        for (int i = 0; i < count; i++)
            values[i] = view_real(view, first + i);
    for (int i = 0; view->validity && i < count; i++)
        values[i] =
            real_of(bits_of(values[i]) | (view_is_valid(view, first + i) ? 0 : bits_of(the_nan())));
}

VECTORIZED void write_tile(const cell_target *target, int64_t first, int count,
                           const double *restrict values)
{
    int64_t step = target->stride;
    if (target->type == RISQ_FLOAT32)
        WRITE_ITEMS(float, narrow_real);
    else if (target->type == RISQ_FLOAT64)
        WRITE_ITEMS(double, with_one_nan);
    else
        for (int i = 0; i < count; i++)
            store_value(target, first + i, values[i]);
}

void read_weights(const row_weights *weights, int64_t first, int count, double *values)
{
    for (int i = 0; i < count; i++)
        values[i] = weight_of_row(weights, first + i);
}

void fold_band(const cell_grid *grid, int64_t band, uint64_t (*lanes)[FOLD_LANES], uint64_t *result)
{
    for (int64_t i = 0; i < MIN(band_of(grid), grid->width - band); i++)
        for (int lane = 0; lane < FOLD_LANES; lane++) {
            if (lanes[i][lane])
                fold_atomically(&result[(band + i) * FOLD_LANES + lane], lanes[i][lane],
                                lane < FOLD_MAXIMA ? fold_max : fold_sum);
            lanes[i][lane] = 0;
        }
}
