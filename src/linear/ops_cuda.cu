/* The matrix is row-major. In the sums over rows, a thread owns one term of one part, and a part is
 * every `parts`-th row: so at each step neighbouring threads read neighbouring cells, however
 * narrow the matrix, and no sum is shared. Each thread keeps several loads in flight. */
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
    const term_matrix &matrix = args.matrix;
    int64_t width = matrix.width, part = thread_row() / width, term = thread_row() % width;
    if (part >= args.parts)
        return;
    double shift = survey_shift(&matrix, is_double, (int32_t)term);
    double missing = 0, sum = 0, squares = 0;
#pragma unroll LOADS
    for (int64_t row = part; row < matrix.rows; row += args.parts)
        survey_value(term_cell(&matrix, is_double, row * width + term), shift, args.weights[row],
                     &missing, &sum, &squares);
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

/* A part's outputs are side by side, so all but one find its rows in a cache. */
template <bool is_double>
static __global__ __launch_bounds__(ROW_BLOCK) void weigh_terms_kernel(const weigh_terms_args args)
{
    const term_matrix &matrix = args.matrix;
    int64_t width = matrix.width, term = thread_row() % (width + 1);
    int64_t output = thread_row() / (width + 1) % args.outputs;
    int64_t part = thread_row() / (width + 1) / args.outputs;
    if (part >= args.parts)
        return;
    bool is_term = term < width;
    double centre = is_term ? args.centres[term] : 0, sum = 0;
#pragma unroll LOADS
    for (int64_t row = part; row < matrix.rows; row += args.parts) {
        double value = is_term ? term_cell(&matrix, is_double, row * width + term) : 1;
        sum = fma(args.factors[row * args.outputs + output], value - centre, sum);
    }
    args.sums[thread_row()] = sum;
}

risq_status weigh_terms_cuda(const executor *on, const weigh_terms_args *args)
{
    LAUNCH_FOR_TYPE(weigh_terms, args->parts * args->outputs * (args->matrix.width + 1), *args);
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

/* A team of lanes, a power of two, shares LOADS rows, and reads each coefficient once for them. */
template <bool is_double>
static __global__
__launch_bounds__(ROW_BLOCK) void multiply_terms_kernel(const multiply_terms_args args, int team)
{
    const term_matrix &matrix = args.matrix;
    int64_t width = matrix.width, first = thread_row() / team * LOADS;
    int lane = threadIdx.x % team;
    for (int32_t output = 0; output < args.outputs; output++) {
        const double *coefficients = args.coefficients + output * (width + 1);
        double sums[LOADS] = {0};
        for (int term = lane; term < width; term += team) {
            double coefficient = coefficients[term], centre = args.centres[term];
            UNROLL
            for (int i = 0; i < LOADS; i++) {
                int64_t at = MIN(first + i, matrix.rows - 1) * width + term;
                sums[i] = fma(coefficient, term_cell(&matrix, is_double, at) - centre, sums[i]);
            }
        }
        UNROLL
        for (int i = 0; i < LOADS; i++) {
            for (int distance = team / 2; distance > 0; distance /= 2)
                sums[i] += __shfl_xor_sync(FULL_WARP, sums[i], distance);
            if (lane == 0 && first + i < matrix.rows)
                args.margins[(first + i) * args.outputs + output] = coefficients[width] + sums[i];
        }
    }
}

risq_status multiply_terms_cuda(const executor *on, const multiply_terms_args *args)
{
    int team = MIN(1 << bit_length((uint64_t)args->matrix.width - 1), WARP);
    LAUNCH_FOR_TYPE(multiply_terms, ceiling_division(args->matrix.rows, LOADS) * team, *args, team);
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
        double value = term < width ? term_cell(&args.matrix, is_double, from.row * width + term)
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
CUDA_ROW_OP(find_errors)
CUDA_ROW_OP(mark_classes)
CUDA_ROW_OP(weigh_by_class)
CUDA_ROW_OP(find_log_losses)
CUDA_ROW_OP(weigh_class_pair)
CUDA_ROW_OP(evaluate_linear)

DEFINE_CUDA_OPS(linear, LINEAR_OPS);
