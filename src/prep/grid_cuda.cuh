/* The ops of grid.h on the card. A thread keeps to one column, so that its rule and its lanes stay
 * in registers, and strides down the rows. Neighbouring threads take neighbouring columns of a
 * row-major matrix, and otherwise a warp takes 32 rows of one column: either way a warp reads and
 * writes one stretch of memory. A narrow matrix goes the second way, where the cache serves the
 * other columns, since the first would leave too many threads adding to the same few lanes. */
#ifndef PREP_GRID_CUDA_CUH
#define PREP_GRID_CUDA_CUH

#include "core/cuda.cuh"
#include "prep/grid.h"

typedef struct grid_layout {
    int32_t together; /* neighbouring threads that share a column: 1 or WARP */
    int64_t step;     /* all threads that do; a multiple of `together` */
} grid_layout;

typedef struct grid_place {
    int64_t column, first;
} grid_place;

/* `waves` is how many times over the threads would fill the card. */
static inline grid_layout lay_out(const executor *on, const cell_grid *grid, int waves)
{
    enum { THREADS_A_MULTIPROCESSOR = 2048, FEWEST_ROWS = 4 };
    int32_t together = grid->is_row_major && grid->width >= WARP ? 1 : WARP;
    int64_t threads = (int64_t)waves * on->multiprocessors * THREADS_A_MULTIPROCESSOR;
    int64_t step = MIN(threads / grid->width, grid->rows / FEWEST_ROWS);
    return grid_layout{together, MAX(step / together, 1) * together};
}

/* A thread with `first` from layout.step on has no work. */
static __device__ __forceinline__ grid_place place_thread(const cell_grid &grid, grid_layout layout)
{
    int64_t group = thread_row() / layout.together;
    return grid_place{group % grid.width,
                      group / grid.width * layout.together + thread_row() % layout.together};
}

/* Several loads are in flight before the first is used. Returns the row that it stopped at. */
template <typename item, typename function>
static __device__ __forceinline__ int64_t visit_plain(const column_view &view, int64_t row,
                                                      int64_t step, int64_t rows, function visit)
{
    enum { AHEAD = 4 };
    for (; row + (AHEAD - 1) * step < rows; row += AHEAD * step) {
        item items[AHEAD];
        UNROLL
        for (int i = 0; i < AHEAD; i++)
            items[i] = __ldg((const item *)view.values + (row + i * step) * view.stride);
        UNROLL
        for (int i = 0; i < AHEAD; i++)
            visit(row + i * step,
                  view_is_valid(&view, row + i * step) ? (double)items[i] : the_nan());
    }
    return row;
}

template <typename function>
static __device__ __forceinline__ void visit_values(const column_view view, int64_t row,
                                                    int64_t step, int64_t rows, function visit)
{
    if (view.type == RISQ_FLOAT32)
        row = visit_plain<float>(view, row, step, rows, visit);
    else if (view.type == RISQ_FLOAT64)
        row = visit_plain<double>(view, row, step, rows, visit);
    for (; row < rows; row += step)
        visit(row, view_real(&view, row));
}

static __device__ __forceinline__ void fold_thread(grid_layout layout, const uint64_t *lanes,
                                                   uint64_t *result)
{
    UNROLL
    for (int lane = 0; lane < FOLD_LANES; lane++) {
        unsigned long long value = lanes[lane];
        for (int distance = layout.together / 2; distance > 0; distance /= 2) {
            uint64_t other = __shfl_down_sync(FULL_WARP, value, distance);
            value = lane < FOLD_MAXIMA ? fold_max(value, other) : fold_sum(value, other);
        }
        if (value == 0 || threadIdx.x % layout.together)
            continue;
        if (lane < FOLD_MAXIMA)
            atomicMax((unsigned long long *)&result[lane], value);
        else
            atomic_add64(&result[lane], value);
    }
}

/* Defines op NAME around a body that has `args`, `grid`, `layout`, `at` and `rule`. */
#define CUDA_GRID_OP(name, waves, ...)                                               \
    static __global__ __launch_bounds__(ROW_BLOCK) void name##_kernel(               \
        const __grid_constant__ name##_args args, const grid_layout layout)          \
    {                                                                                \
        const cell_grid &grid = args.grid;                                           \
        const grid_place at = place_thread(grid, layout);                            \
        if (at.first >= layout.step)                                                 \
            return;                                                                  \
        const name##_rule rule = args.rules ? args.rules[at.column] : name##_rule{}; \
        __VA_ARGS__                                                                  \
    }                                                                                \
    risq_status name##_cuda(const executor *on, const name##_args *args)             \
    {                                                                                \
        if (args->grid.width == 0 || args->grid.rows == 0)                           \
            return RISQ_OK;                                                          \
        grid_layout layout = lay_out(on, &args->grid, waves);                        \
        name##_kernel<<<row_blocks(layout.step * args->grid.width), ROW_BLOCK, 0,    \
                        stream_of(on)>>>(*args, layout);                             \
        return RISQ_OK;                                                              \
    }

#define CUDA_MAP_OP(name)                                                                \
    CUDA_GRID_OP(name, 8, const cell_target target = grid.targets[at.column];            \
                 visit_values(grid.views[at.column], at.first, layout.step, grid.rows,   \
                              [&](int64_t row, double value) {                           \
                                  store_value(&target, row, name##_value(&rule, value)); \
                              });)

#define CUDA_FOLD_OP(name)                                                                    \
    CUDA_GRID_OP(name, 2, uint64_t lanes[FOLD_LANES] = {0}; visit_values(                     \
                     grid.views[at.column], at.first, layout.step, grid.rows,                 \
                     [&](int64_t row, double value) {                                         \
                         name##_fold(&rule, value, weight_of_row(&args.weights, row), lanes); \
                     });                                                                      \
                 fold_thread(layout, lanes, args.lanes + at.column * FOLD_LANES);)

#define CUDA_CELL_OP(name)                                                         \
    CUDA_GRID_OP(name, 8, const column_view view = grid.views[at.column];          \
                 const cell_target target = grid.targets[at.column];               \
                 for (int64_t row = at.first; row < grid.rows; row += layout.step) \
                     name##_cell(&rule, &view, &target, row);)

#endif
