/* The ops of grid.h on the CPU. A thread takes a range of rows, a tile of one column at a time. In
 * a row-major matrix it takes that tile of every column before it goes on, while the rows are still
 * in the cache. */
#ifndef PREP_GRID_CPU_H
#define PREP_GRID_CPU_H

#include "core/cpu.h"
#include "prep/grid.h"

enum { TILE_ROWS = 128, BAND_COLUMNS = 512 };

typedef struct tile {
    int64_t column, first;
    int count;
} tile;

/* The columns that are walked side by side. */
static inline int64_t band_of(const cell_grid *grid)
{
    return grid->is_row_major ? BAND_COLUMNS : 1;
}

/* Runs a statement for each tile, `at`, of the band of columns that starts at `band`. */
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name
#define FOR_EACH_TILE(at, grid, band, begin, end)                                             \
    for (tile at = {.first = (begin)};                                                        \
         at.count = (int)MIN((end)-at.first, TILE_ROWS), at.count > 0; at.first += TILE_ROWS) \
        for (at.column = (band); at.column < MIN((band) + band_of(grid), (grid)->width);      \
             at.column++)
// NOLINTEND(bugprone-macro-parentheses)

void read_tile(const column_view *view, int64_t first, int count, double *restrict values);
void write_tile(const cell_target *target, int64_t first, int count, const double *restrict values);

/* Scaled, and 1 if there are none. */
void read_weights(const row_weights *weights, int64_t first, int count, double *values);

/* Folds a band's lanes into the result, and clears them. */
void fold_band(const cell_grid *grid, int64_t band, uint64_t (*lanes)[FOLD_LANES],
               uint64_t *result);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define CPU_GRID_LAUNCHER(name)                                                     \
    risq_status name##_cpu(const executor *on, const name##_args *args)             \
    {                                                                               \
        return cancellable_for(on, args->grid.rows, ROW_GRAIN, name##_range, args); \
    }

#define CPU_MAP_OP(name)                                                                           \
    VECTORIZED static void name##_range(const void *given, int64_t begin, int64_t end, int thread) \
    {                                                                                              \
        (void)thread;                                                                              \
        const name##_args *args = given;                                                           \
        const cell_grid *grid = &args->grid;                                                       \
        double values[TILE_ROWS];                                                                  \
        for (int64_t band = 0; band < grid->width; band += band_of(grid))                          \
            FOR_EACH_TILE(at, grid, band, begin, end)                                              \
            {                                                                                      \
                const name##_rule rule = args->rules ? args->rules[at.column] : (name##_rule){0};  \
                read_tile(&grid->views[at.column], at.first, at.count, values);                    \
                for (int i = 0; i < at.count; i++)                                                 \
                    values[i] = name##_value(&rule, values[i]);                                    \
                write_tile(&grid->targets[at.column], at.first, at.count, values);                 \
            }                                                                                      \
    }                                                                                              \
    CPU_GRID_LAUNCHER(name)

#define CPU_FOLD_OP(name)                                                                          \
    VECTORIZED static void name##_range(const void *given, int64_t begin, int64_t end, int thread) \
    {                                                                                              \
        (void)thread;                                                                              \
        const name##_args *args = given;                                                           \
        const cell_grid *grid = &args->grid;                                                       \
        double values[TILE_ROWS], weights[ROW_GRAIN];                                              \
        uint64_t lanes[BAND_COLUMNS][FOLD_LANES] = {0};                                            \
        for (; begin < end; begin += ROW_GRAIN) {                                                  \
            int64_t stop = MIN(begin + ROW_GRAIN, end);                                            \
            read_weights(&args->weights, begin, (int)(stop - begin), weights);                     \
            for (int64_t band = 0; band < grid->width; band += band_of(grid)) {                    \
                FOR_EACH_TILE(at, grid, band, begin, stop)                                         \
                {                                                                                  \
                    const name##_rule rule =                                                       \
                        args->rules ? args->rules[at.column] : (name##_rule){0};                   \
                    uint64_t own[FOLD_LANES];                                                      \
                    memcpy(own, lanes[at.column - band], sizeof own);                              \
                    read_tile(&grid->views[at.column], at.first, at.count, values);                \
                    for (int i = 0; i < at.count; i++)                                             \
                        name##_fold(&rule, values[i], weights[at.first - begin + i], own);         \
                    memcpy(lanes[at.column - band], own, sizeof own);                              \
                }                                                                                  \
                fold_band(grid, band, lanes, args->lanes);                                         \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    CPU_GRID_LAUNCHER(name)

#define CPU_CELL_OP(name)                                                               \
    static void name##_range(const void *given, int64_t begin, int64_t end, int thread) \
    {                                                                                   \
        (void)thread;                                                                   \
        const name##_args *args = given;                                                \
        const cell_grid *grid = &args->grid;                                            \
        for (int64_t band = 0; band < grid->width; band += band_of(grid))               \
            FOR_EACH_TILE(at, grid, band, begin, end)                                   \
            {                                                                           \
                const name##_rule rule = args->rules[at.column];                        \
                const column_view view = grid->views[at.column];                        \
                const cell_target target = grid->targets[at.column];                    \
                for (int64_t row = at.first; row < at.first + at.count; row++)          \
                    name##_cell(&rule, &view, &target, row);                            \
            }                                                                           \
    }                                                                                   \
    CPU_GRID_LAUNCHER(name)
// NOLINTEND(bugprone-macro-parentheses)

#endif
