/* A block has 128 lines by 32 columns of the product. It widens and centres 32 steps of their depth
 * into shared memory, with neighbouring threads on neighbouring cells of the table, while it sums
 * the 32 before. A warp has 8 of the columns, whose factors it reads as broadcasts, and a lane 4 of
 * the lines. So a float32 table is read once, where cuBLAS would need a float64 copy. */
#include "core/cuda.cuh"
#include "embed/ops.h"

enum { HELD_LINES = 4, HELD_COLUMNS = 8, WARPS = 4, THREADS = WARPS * WARP };
enum { TILE_LINES = HELD_LINES * WARP, TILE_COLUMNS = HELD_COLUMNS * WARPS, STRETCH = WARP };
enum { CELLS = TILE_LINES * STRETCH / THREADS, FACTORS = TILE_COLUMNS * STRETCH / THREADS };

static_assert(THREADS == +TILE_LINES && WARP == +TILE_COLUMNS, "the loads rely on these");

/* A thread's cells are all in one column of the table. Cells past an end read as the last. */
template <typename Cell, bool is_transposed>
static __device__ __forceinline__ double read_cells(const multiply_dense_args &args,
                                                    int64_t first_line, int64_t first_step,
                                                    Cell (&cells)[CELLS])
{
    const real_matrix &table = args.table;
    int64_t column = is_transposed ? first_line + threadIdx.x : first_step + threadIdx.x % WARP;
    int64_t row =
        MIN(is_transposed ? first_step : first_line + threadIdx.x / WARP * CELLS, table.rows - 1);
    column = MIN(column, table.width - 1);
    const Cell *from = (const Cell *)table.values + row * table.width + column;
    int last = (int)MIN(table.rows - 1 - row, CELLS - 1);
    UNROLL
    for (int i = 0; i < CELLS; i++)
        cells[i] = from[MIN(i, last) * (int64_t)table.width];
    return args.centres[column];
}

template <typename Cell, bool is_transposed>
static __global__ __launch_bounds__(THREADS, 3) void multiply_dense_kernel(
    const __grid_constant__ multiply_dense_args args, unsigned across)
{
    __shared__ double tile[STRETCH][TILE_LINES + 1];
    __shared__ __align__(16) double factors[STRETCH][TILE_COLUMNS];
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, width = args.product.width;
    int64_t first_line = (int64_t)(blockIdx.x / across) * TILE_LINES;
    int first_column = (int)(blockIdx.x % across) * TILE_COLUMNS;
    int own_column = first_column + warp * HELD_COLUMNS;
    int64_t first = depth_before(&args, blockIdx.y), end = depth_before(&args, blockIdx.y + 1);
    double sums[HELD_LINES][HELD_COLUMNS] = {};
    Cell cells[CELLS];
    double centre = read_cells<Cell, is_transposed>(args, first_line, first, cells);
    for (; first < end; first += STRETCH) {
        __syncthreads();
        UNROLL
        for (int i = 0; i < FACTORS; i++)
            factors[warp * FACTORS + i][lane] =
                args.factors[MIN(first + warp * FACTORS + i, end - 1) * width +
                             MIN(first_column + lane, width - 1)];
        UNROLL
        for (int i = 0; i < CELLS; i++)
            (is_transposed ? tile[i][threadIdx.x] : tile[lane][warp * CELLS + i]) =
                cells[i] - centre;
        __syncthreads();
        if (first + STRETCH < end)
            centre = read_cells<Cell, is_transposed>(args, first_line, first + STRETCH, cells);
        int depth = own_column < width ? (int)MIN(end - first, STRETCH) : 0;
#pragma unroll 2
        for (int step = 0; step < depth; step++) {
            UNROLL
            for (int i = 0; i < HELD_LINES; i++) {
                UNROLL
                for (int j = 0; j < HELD_COLUMNS; j++)
                    sums[i][j] = fma(tile[step][i * WARP + lane],
                                     factors[step][warp * HELD_COLUMNS + j], sums[i][j]);
            }
        }
    }
    /* Through shared memory again, so that a warp writes one line's cells together. */
    __syncthreads();
    UNROLL
    for (int i = 0; i < HELD_LINES; i++) {
        UNROLL
        for (int j = 0; j < HELD_COLUMNS; j++)
            tile[warp * HELD_COLUMNS + j][i * WARP + lane] = sums[i][j];
    }
    __syncthreads();
    int lines =
        first_column + lane < width ? (int)MIN(lines_of(&args) - first_line, TILE_LINES) : 0;
    for (int line = warp; line < lines; line += WARPS)
        write_product(&args, blockIdx.y, first_line + line, first_column + lane, tile[lane][line]);
}

template <typename Cell> static void launch(const executor *on, const multiply_dense_args *args)
{
    unsigned across = (unsigned)ceiling_division(args->product.width, TILE_COLUMNS);
    dim3 grid((unsigned)ceiling_division(lines_of(args), TILE_LINES) * across,
              (unsigned)args->parts);
    if (args->is_transposed)
        multiply_dense_kernel<Cell, true><<<grid, THREADS, 0, stream_of(on)>>>(*args, across);
    else
        multiply_dense_kernel<Cell, false><<<grid, THREADS, 0, stream_of(on)>>>(*args, across);
}

risq_status multiply_dense_cuda(const executor *on, const multiply_dense_args *args)
{
    if (lines_of(args) > 0)
        (args->table.is_double ? launch<double> : launch<float>)(on, args);
    return RISQ_OK;
}
