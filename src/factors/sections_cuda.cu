/* Sections on a card. One that is summed has a warp, and one that is ordered has a block.
 *
 * Ordering needs no sort, only how many values are below each and how many equal it. A sample of
 * the values cuts their range, and each piece is cut again into equal parts, after a bucket for the
 * values that equal its sample. So buckets hold a value or two whatever the distribution and the
 * ties. Their sizes give the count up to each bucket, and comparisons within it the rest. */
#include "core/cuda.cuh"
#include "factors/ops.h"
#include "primitives/block_sums.cuh"

enum { SUM_BLOCK = 64, MOST_THREADS = 512, MOST_SAMPLES = 512, PARTS = 16, CELLS_A_SAMPLE = 24 };
enum { NO_BUCKET = UINT16_MAX };
enum { ORDERING_BLOCKS = RESIDENT_BLOCKS(MOST_THREADS, 3) };

static __device__ __forceinline__ void clear_absent(const uint8_t *is_present, section cells,
                                                    float *out)
{
    EACH_OF_SECTION (cells)
        if (!is_present[place_in_section(cells, i)])
            out[place_in_section(cells, i)] = null_float();
}

template <bool REGRESSES>
static __global__ __launch_bounds__(SUM_BLOCK) void sum_sections_kernel(
    const __grid_constant__ cross_sections_args args)
{
    int64_t number = thread_row() / WARP;
    if (number >= args.sections.count)
        return;
    const factor_task task = args.tasks[blockIdx.y];
    const section cells = section_at(&args.sections, (int32_t)number);
    if (clear_if_ungrouped(cells, task.out, threadIdx.x % WARP, WARP))
        return;
    if (REGRESSES) {
        centred columns[MOST_REGRESSORS + 1];
        for (int j = 0; j < task.step_count; j++)
            columns[j].values = task.steps[j].array;
        columns[task.step_count].values = task.x;
        regress_section(cells, columns, task.step_count, task.out);
    } else {
        standardize_section(args.function, task.level, cells, task.x, task.out);
        if (args.is_present && args.function <= SECTION_STD)
            clear_absent(args.is_present, cells, task.out);
    }
}

/* A power of two. */
PORTABLE int count_samples(int32_t cells)
{
    return 1 << bit_length((uint64_t)MIN(cells / CELLS_A_SAMPLE, MOST_SAMPLES - 1));
}

#define EACH_OF_BLOCK(count) for (int32_t i = threadIdx.x; i < (count); i += blockDim.x)

/* `cuts` gets `samples` values in order, of which the first is the least, and then the greatest.
 * `unsorted` is scratch. */
static __device__ __forceinline__ void choose_cuts(section cells, const float *x, int samples,
                                                   float *unsorted, float *cuts)
{
    __shared__ float ends[2][MOST_THREADS / WARP];
    float least = null_float(), most = null_float();
#pragma unroll 4
    EACH_OF_BLOCK (cells.size) {
        float value = x[place_in_section(cells, i)];
        least = fminf(least, value);
        most = fmaxf(most, value);
    }
    least = fold_warp(least, [](float a, float b) { return fminf(a, b); });
    most = fold_warp(most, [](float a, float b) { return fmaxf(a, b); });
    if (threadIdx.x % WARP == 0) {
        ends[0][threadIdx.x / WARP] = least;
        ends[1][threadIdx.x / WARP] = most;
    }
    __syncthreads();
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
        least = fminf(least, ends[0][warp]);
        most = fmaxf(most, ends[1][warp]);
    }
    if (least != least) /* there is no value */
        least = most = 0;
    EACH_OF_BLOCK (samples)
        unsorted[i] =
            i ? fmaxf(x[place_in_section(cells, i * (cells.size / samples))], least) : least;
    __syncthreads();
    EACH_OF_BLOCK (samples) {
        float own = unsorted[i];
        int before = 0;
#pragma unroll 8
        for (int j = 0; j < samples; j++)
            before += j < i ? unsorted[j] <= own : unsorted[j] < own;
        cuts[before] = own;
    }
    if (threadIdx.x == 0)
        cuts[samples] = most;
    __syncthreads();
}

/* Never less for a greater value. With an infinite end, a piece is one part. */
static __device__ __forceinline__ int find_bucket(const float *cuts, int samples, float value)
{
    int piece = 0;
    for (int step = samples / 2; step > 0; step /= 2)
        piece += cuts[piece + step] <= value ? step : 0;
    float low = cuts[piece], high = cuts[piece + 1];
    if (value == low)
        return piece * PARTS;
    if (value == high) /* the greatest */
        return samples * PARTS;
    return piece * PARTS + 1 +
           (int)fminf((value - low) * __frcp_rn(high - low) * (PARTS - 1), PARTS - 2);
}

/* Shared memory has the cuts and the buckets' ends. If FITS, it also has the values by bucket and
 * each cell's bucket, which are otherwise in the task's `spare` and `out`. */
template <bool FITS>
static __global__ __launch_bounds__(MOST_THREADS, ORDERING_BLOCKS) void order_sections_kernel(
    const __grid_constant__ cross_sections_args args)
{
    extern __shared__ float cuts[];
    __shared__ float neighbours[2][2]; /* of each bound */
    const factor_task task = args.tasks[blockIdx.y];
    const section cells = section_at(&args.sections, (int32_t)blockIdx.x);
    if (clear_if_ungrouped(cells, task.out, threadIdx.x, blockDim.x))
        return;
    const int samples = count_samples(cells.size), buckets = samples * PARTS + 1;
    int32_t *ends = (int32_t *)(cuts + samples + 1) + 1; /* with a 0 before them */
    float *grouped = FITS ? (float *)(ends + buckets) : task.spare + cells.first;
    uint16_t *bucket_of = (uint16_t *)(grouped + cells.size);
#define BUCKET_OF(i, place) (FITS ? (int)bucket_of[i] : (int)task.out[place])

    choose_cuts(cells, task.x, samples, (float *)ends, cuts);
    EACH_OF_BLOCK (buckets + 1)
        ends[i - 1] = 0;
    __syncthreads();
#pragma unroll 2
    EACH_OF_BLOCK (cells.size) {
        int32_t place = place_in_section(cells, i);
        float value = task.x[place];
        int bucket = value == value ? find_bucket(cuts, samples, value) : NO_BUCKET;
        if (bucket != NO_BUCKET)
            atomicAdd(&ends[bucket], 1);
        if (FITS)
            bucket_of[i] = (uint16_t)bucket;
        else
            task.out[place] = (float)bucket;
    }
    __syncthreads();
    block_prefix_sums(ends, buckets);
#pragma unroll 2
    EACH_OF_BLOCK (cells.size) {
        int32_t place = place_in_section(cells, i);
        float value = task.x[place];
        if (value == value)
            grouped[atomicAdd(&ends[BUCKET_OF(i, place)], 1)] = value;
    }
    __syncthreads();

    const int32_t count = ends[buckets - 1];
    const quantile_place bounds[2] = {place_bound(task.level, 0, MAX(count, 1)),
                                      place_bound(task.level, 1, MAX(count, 1))};
    EACH_OF_BLOCK (cells.size) {
        int32_t place = place_in_section(cells, i);
        float value = task.x[place];
        if (value != value) {
            task.out[place] = null_float();
            continue;
        }
        int bucket = BUCKET_OF(i, place);
        int32_t begin = ends[bucket - 1], end = ends[bucket], below = begin, above = 0;
        if (bucket % PARTS != 0) {
#pragma unroll 1
            for (int32_t j = begin; j < end; j++) {
                below += grouped[j] < value;
                above += grouped[j] > value;
            }
        }
        int32_t equal = end - above - below;
        if (args.function == SECTION_RANK) {
            task.out[place] = section_rank(below, equal, count);
            continue;
        }
        UNROLL
        for (int k = 0; k < 4; k++)
            if ((uint32_t)(MIN((int32_t)bounds[k / 2].below + k % 2, count - 1) - below) <
                (uint32_t)equal)
                atomicExch(&neighbours[k / 2][k % 2], value + 0.0F);
    }
    if (args.function == SECTION_RANK || count == 0)
        return;
    __syncthreads();
    float low = finish_bound(bounds[0], neighbours[0][0], neighbours[0][1]);
    float high = finish_bound(bounds[1], neighbours[1][0], neighbours[1][1]);
    EACH_OF_BLOCK (cells.size) {
        int32_t place = place_in_section(cells, i);
        task.out[place] = args.function == SECTION_WINSORIZE
                              ? clip_float(task.x[place], low, high)
                              : settle_float(low, !args.is_present || args.is_present[place]);
    }
}

static risq_status order_sections(const executor *on, const cross_sections_args *args)
{
    const section_list *list = &args->sections;
    const int64_t fixed_bytes = 1024, cells_a_thread = 8;
    int64_t counting = (count_samples(list->longest) * (PARTS + 1) + 3) * (int64_t)sizeof(int32_t);
    int64_t whole = counting + list->longest * (int64_t)(sizeof(float) + sizeof(uint16_t));
    bool fits = whole + fixed_bytes <= on->shared_memory;
    auto kernel = fits ? order_sections_kernel<true> : order_sections_kernel<false>;
    int64_t usual = (list->cells / list->count + (int64_t)list->longest) / 2;
    int64_t threads = MIN(ceiling_division(usual, cells_a_thread * WARP) * WARP, MOST_THREADS);
    CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      (int)(on->shared_memory - fixed_bytes)));
    kernel<<<dim3((unsigned)list->count, (unsigned)args->task_count), (unsigned)threads,
             (size_t)(fits ? whole : counting), stream_of(on)>>>(*args);
    return RISQ_OK;
}

risq_status cross_sections_cuda(const executor *on, const cross_sections_args *args)
{
    if (IS_AMONG(args->function, SORTED_SECTIONS))
        return order_sections(on, args);
    dim3 grid((unsigned)ceiling_division(args->sections.count, SUM_BLOCK / WARP),
              (unsigned)args->task_count);
    auto kernel = args->regressors > 0 ? sum_sections_kernel<true> : sum_sections_kernel<false>;
    kernel<<<grid, SUM_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
