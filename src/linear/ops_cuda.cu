/* The matrix is row-major. In the survey, a thread owns one term of one part, and a part is every
 * `parts`-th row: so at each step neighbouring threads read neighbouring cells, however narrow the
 * matrix, and no sum is shared. Each thread keeps several loads in flight. */
#include "core/cuda.cuh"
#include "linear/ops.h"

enum { LOADS = 8 };

#define LAUNCH_FOR_TYPE(name, items, ...) \
    (args->matrix.is_double               \
         ? name##_kernel<true>            \
         : name##_kernel<false>)<<<row_blocks(items), ROW_BLOCK, 0, stream_of(on)>>>(__VA_ARGS__)

template <bool is_double>
static __global__
__launch_bounds__(ROW_BLOCK) void survey_terms_kernel(const survey_terms_args args)
{
    const real_matrix &matrix = args.matrix;
    int64_t width = matrix.width, part = thread_row() / width, term = thread_row() % width;
    if (part >= args.parts)
        return;
    double shift = survey_shift(&matrix, is_double, (int32_t)term);
    double missing = 0, sum = 0, squares = 0;
    for (int64_t first = part; first < matrix.rows; first += LOADS * args.parts) {
        double values[LOADS], weights[LOADS];
        UNROLL
        for (int i = 0; i < LOADS; i++) {
            int64_t row = first + i * args.parts;
            values[i] =
                row < matrix.rows ? matrix_cell(&matrix, is_double, row * width + term) : shift;
            weights[i] = row < matrix.rows ? args.weights[row] : 0;
        }
        UNROLL
        for (int i = 0; i < LOADS; i++)
            survey_value(values[i], shift, weights[i], &missing, &sum, &squares);
    }
    double *sums = args.sums + part * SURVEY_SUMS * width + term;
    sums[MISSING_WEIGHT * width] = missing;
    sums[SHIFTED_SUM * width] = sum;
    sums[SHIFTED_SQUARES * width] = squares;
    sums[SHIFT * width] = part == 0 ? shift : 0;
}

risq_status survey_terms_cuda(const executor *on, const survey_terms_args *args)
{
    LAUNCH_FOR_TYPE(survey_terms, args->parts * args->matrix.width, *args);
    return RISQ_OK;
}

/* A block has 32 totals, and each of its warps some of their parts. */
static __global__ __launch_bounds__(WARP *WARP) void add_parts_kernel(const add_parts_args args)
{
    __shared__ double by_warp[WARP][WARP];
    int64_t place = (int64_t)blockIdx.x * WARP + threadIdx.x;
    double sum = 0;
    if (place < args.count) {
#pragma unroll LOADS
        for (int64_t part = threadIdx.y; part < args.parts; part += blockDim.y)
            sum += args.sums[part * args.count + place];
    }
    by_warp[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0 || place >= args.count)
        return;
    for (int warp = 1; warp < blockDim.y; warp++)
        sum += by_warp[warp][threadIdx.x];
    args.totals[place] = sum;
}

risq_status add_parts_cuda(const executor *on, const add_parts_args *args)
{
    dim3 block(WARP, (unsigned)MIN(ceiling_division(args->parts, LOADS), WARP));
    add_parts_kernel<<<(unsigned)ceiling_division(args->count, WARP), block, 0, stream_of(on)>>>(
        *args);
    return RISQ_OK;
}

/* A thread has one column of LOADS rows. */
template <bool is_double>
static __global__ __launch_bounds__(ROW_BLOCK) void scale_terms_kernel(const scale_terms_args args)
{
    int64_t width = args.matrix.width, term = thread_row() % args.pitch;
    int64_t first = thread_row() / args.pitch * LOADS;
    double centre = term < width ? args.centres[term] : 0, values[LOADS];
    UNROLL
    for (int i = 0; i < LOADS; i++) {
        rooted_row from = args.rows[MIN(first + i, args.count - 1)];
        double value = term < width ? matrix_cell(&args.matrix, is_double, from.row * width + term)
                                    : term == width;
        values[i] = from.root * (value - centre);
    }
    UNROLL
    for (int i = 0; i < LOADS; i++)
        if (first + i < args.count)
            args.scaled[(first + i) * args.pitch + term] = values[i];
}

risq_status scale_terms_cuda(const executor *on, const scale_terms_args *args)
{
    LAUNCH_FOR_TYPE(scale_terms, ceiling_division(args->count, LOADS) * args->pitch, *args);
    return RISQ_OK;
}

CUDA_REDUCE_OP(find_bad_number, fold_max)
CUDA_ROW_OP(read_row_weights)
CUDA_ROW_OP(fill_terms)
CUDA_ROW_OP(pick_rooted_rows)
CUDA_ROW_OP(add_square)
CUDA_ROW_OP(mark_classes)
CUDA_ROW_OP(weigh_by_class)
CUDA_ROW_OP(weigh_class_pair)
CUDA_ROW_OP(evaluate_linear)

DEFINE_CUDA_OPS(linear, LINEAR_OPS);
