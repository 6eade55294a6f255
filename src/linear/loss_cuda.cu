/* A block copies a tile of whole rows to shared memory, and uses it twice: along the rows for their
 * margins, and down the columns for the slopes. So the matrix is read once. Several blocks share a
 * multiprocessor, and one's copying hides behind the others' arithmetic.
 *
 * A block keeps to its own parts of the sums and takes its tiles in order, so nothing is atomic. */
#include <cuda_pipeline.h>
#include <stdio.h>

#include "core/cuda.cuh"
#include "linear/ops.h"

enum { TILE_BYTES = 40 << 10, BLOCKS_TOGETHER = 5, UNASKED_BYTES = 48 << 10 };
enum { OWN_BYTES = 2 * ROW_BLOCK * sizeof(double) }; /* of the kernel's arrays beside the tile */
enum { TEAM_ROWS = 4, MOST_STRANDS = 8, WIDE_COPY = 16 };

typedef struct tiling {
    int rows;
    int team;    /* lanes that share TEAM_ROWS rows; a power of two */
    int strands; /* parts of a block: with few sums, each gets several threads */
} tiling;

template <typename Cell> static __device__ void copy_tile(Cell *tile, const Cell *source, int cells)
{
    constexpr int AT_ONCE = WIDE_COPY / sizeof(Cell);
    int wide = (uintptr_t)source % WIDE_COPY ? 0 : cells / AT_ONCE * AT_ONCE;
    for (int at = threadIdx.x * AT_ONCE; at < wide; at += ROW_BLOCK * AT_ONCE)
        __pipeline_memcpy_async(tile + at, source + at, WIDE_COPY);
    for (int at = wide + threadIdx.x; at < cells; at += ROW_BLOCK)
        __pipeline_memcpy_async(tile + at, source + at, sizeof(Cell));
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

template <typename Cell>
static __device__ void find_margins(const measure_loss_args &args, int team, const Cell *tile,
                                    int rows, double *margins)
{
    const int width = args.matrix.width, outputs = args.loss.outputs, lane = threadIdx.x % team;
    /* Every lane of a warp takes part in the shuffles, so all go round equally often. */
    for (int done = 0; done < rows; done += ROW_BLOCK / team * TEAM_ROWS) {
        int first = done + threadIdx.x / team * TEAM_ROWS;
        for (int output = 0; output < outputs; output++) {
            const double *coefficients = args.coefficients + output * (width + 1);
            double sums[TEAM_ROWS] = {0};
            for (int term = lane; term < width && first < rows; term += team) {
                double coefficient = __ldg(coefficients + term),
                       centre = __ldg(args.centres + term);
                UNROLL
                for (int i = 0; i < TEAM_ROWS; i++)
                    sums[i] = fma(coefficient,
                                  tile[MIN(first + i, rows - 1) * width + term] - centre, sums[i]);
            }
            for (int distance = team / 2; distance > 0; distance /= 2) {
                UNROLL
                for (int i = 0; i < TEAM_ROWS; i++)
                    sums[i] += __shfl_xor_sync(FULL_WARP, sums[i], distance);
            }
            UNROLL
            for (int i = 0; i < TEAM_ROWS; i++)
                if (lane == 0 && first + i < rows)
                    margins[(first + i) * outputs + output] = coefficients[width] + sums[i];
        }
    }
}

template <typename Cell>
static __device__ void add_slopes(const measure_loss_args &args, int strands, const Cell *tile,
                                  int rows, const double *slopes, const double *losses)
{
    const int width = args.matrix.width, outputs = args.loss.outputs;
    const int count = (int)loss_sums(&args.matrix, outputs);
    double *own = args.sums + (int64_t)blockIdx.x * strands * count;
    for (int item = threadIdx.x; item < strands * count; item += ROW_BLOCK) {
        int place = item % count, output = place / (width + 1), term = place % (width + 1);
        bool is_loss = output == outputs, is_term = term < width && !is_loss;
        const double *factors = is_loss ? losses : slopes + output;
        int step = is_loss ? 1 : outputs;
        double before = own[item], centre = is_term ? __ldg(args.centres + term) : 0, sum = 0;
#pragma unroll 8
        for (int row = item / count; row < rows; row += strands)
            sum = fma(factors[row * step], is_term ? tile[row * width + term] - centre : 1, sum);
        own[item] = before + sum;
    }
}

template <typename Cell>
static __global__
__launch_bounds__(ROW_BLOCK, RESIDENT_BLOCKS(ROW_BLOCK, BLOCKS_TOGETHER)) void measure_loss_kernel(
    const __grid_constant__ measure_loss_args args, tiling plan)
{
    extern __shared__ __align__(WIDE_COPY) char memory[];
    __shared__ double few_margins[ROW_BLOCK], losses[ROW_BLOCK];
    Cell *tile = (Cell *)memory;
    const real_matrix &matrix = args.matrix;
    for (int64_t first = (int64_t)blockIdx.x * plan.rows; first < matrix.rows;
         first += (int64_t)gridDim.x * plan.rows) {
        int rows = (int)MIN(plan.rows, matrix.rows - first);
        int outputs = args.loss.outputs;
        double *margins =
            rows * outputs <= ROW_BLOCK ? few_margins : args.loss.margins + first * outputs;
        copy_tile(tile, (const Cell *)matrix.values + first * matrix.width, rows * matrix.width);
        __syncthreads();
        find_margins(args, plan.team, tile, rows, margins);
        __syncthreads();
        if (threadIdx.x < rows)
            losses[threadIdx.x] =
                find_row_loss(&args.loss, first + threadIdx.x, margins + threadIdx.x * outputs);
        __syncthreads();
        add_slopes(args, plan.strands, tile, rows, margins, losses);
        __syncthreads();
    }
}

template <typename Cell>
static risq_status launch(const executor *on, const measure_loss_args *args)
{
    const int width = args->matrix.width, row_bytes = width * (int)sizeof(Cell);
    if (row_bytes > on->shared_memory - OWN_BYTES) {
        snprintf(on->message, MESSAGE_SIZE,
                 "this card's shared memory holds a row of %d terms, and there are %d. Give it "
                 "fewer columns or float32 ones, or use device \"cpu\".",
                 (on->shared_memory - OWN_BYTES) / (int)sizeof(Cell), width);
        return RISQ_INVALID;
    }
    int fitting = MIN(TILE_BYTES / row_bytes, ROW_BLOCK);
    int64_t strands = ROW_BLOCK / loss_sums(&args->matrix, args->loss.outputs);
    tiling plan = {.rows = fitting < TEAM_ROWS ? MAX(fitting, 1) : fitting / TEAM_ROWS * TEAM_ROWS,
                   .team = MIN(1 << bit_length((uint64_t)(width - 1) / TEAM_ROWS), WARP),
                   .strands = (int)MAX(MIN(MIN(strands, MOST_STRANDS), args->parts), 1)};
    int64_t blocks = MIN(args->parts / plan.strands, BLOCKS_TOGETHER * on->multiprocessors);
    if (plan.rows * row_bytes > UNASKED_BYTES - OWN_BYTES)
        CUDA_TRY(on, cudaFuncSetAttribute(measure_loss_kernel<Cell>,
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          on->shared_memory - OWN_BYTES));
    measure_loss_kernel<Cell>
        <<<(unsigned)blocks, ROW_BLOCK, plan.rows * row_bytes, stream_of(on)>>>(*args, plan);
    return RISQ_OK;
}

risq_status measure_loss_cuda(const executor *on, const measure_loss_args *args)
{
    return args->matrix.is_double ? launch<double>(on, args) : launch<float>(on, args);
}
