/* Counting on the card: one launch for all the open nodes.
 *
 * A block takes a tile of features and an equal share of the step's rows, whichever nodes they are
 * in. It sums in shared memory, in 32 bits, laid out [bin][gradient or hessian][feature]: in a tile
 * of 32 features each owns a bank. A thread loads 8 bytes of a row and goes through them in an
 * order of its own, so that at any moment a warp's threads are all at different features. Its
 * atomic additions then never conflict, whatever the data. The sums are added to the node's 64-bit
 * counts before they can overflow. */
#include "core/cuda.cuh"
#include "trees/ops.h"

enum {
    COUNT_THREADS = 1024,
    ROWS_IN_FLIGHT = 4, /* for each thread */
    LEAST_SHARE = NODE_WORK,
    LEAST_SHARES = 8,
    FLUSH_FEATURES = 4 /* at once by a warp: fewer conflict more in the banks, more scatter more */
};

template <typename bin_type, int WIDTH> struct tile_counter {
    static constexpr int THREAD_FEATURES = sizeof(uint2) / sizeof(bin_type);
    static constexpr int ROW_THREADS = WIDTH / THREAD_FEATURES;
    static constexpr int BLOCK_ROWS = COUNT_THREADS / ROW_THREADS;

    const count_histograms_args &args;
    uint32_t *table;
    int first_feature;

    __device__ void clear() const
    {
        for (int i = threadIdx.x; i < args.front.layout.most_bins * WIDTH / 2; i += COUNT_THREADS)
            ((uint4 *)table)[i] = {};
        __syncthreads();
    }

    __device__ void add_row(uint2 bins, coarse_pair pair) const
    {
        UNROLL
        for (int step = 0; step < THREAD_FEATURES; step++) {
            unsigned item = (step + threadIdx.x / ROW_THREADS) % THREAD_FEATURES;
            unsigned bytes = sizeof(bin_type) == 1 ? item : 0x22 * item + 0x10;
            unsigned bin = (bin_type)__byte_perm(bins.x, bins.y, bytes);
            uint32_t *sums =
                table + bin * 2 * WIDTH + threadIdx.x % ROW_THREADS * THREAD_FEATURES + item;
            atomicAdd(sums, (uint32_t)coarse_gradient(pair));
            atomicAdd(sums + WIDTH, coarse_hessian(pair));
        }
    }

    /* -1 past the end. */
    static __device__ int32_t row_at(const int32_t *order, uint32_t place, uint32_t end)
    {
        return place >= end ? -1 : order ? __ldg(order + place) : (int32_t)place;
    }

    /* Row numbers are fetched a turn ahead, so that a turn waits for memory only once. */
    __device__ void count(const int32_t *order, const coarse_pair *pairs, uint32_t begin,
                          uint32_t end) const
    {
        int feature = first_feature + threadIdx.x % ROW_THREADS * THREAD_FEATURES;
        const bin_type *column = (const bin_type *)args.page.by_row + feature;
        uint32_t place =
            feature < args.front.layout.features ? begin + threadIdx.x / ROW_THREADS : end;
        int32_t rows[ROWS_IN_FLIGHT];
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            rows[i] = row_at(order, place + i * BLOCK_ROWS, end);
        while (place < end) {
            uint2 bins[ROWS_IN_FLIGHT];
            coarse_pair pair[ROWS_IN_FLIGHT] = {};
            place += ROWS_IN_FLIGHT * BLOCK_ROWS;
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
                if (rows[i] >= 0) {
                    bins[i] =
                        __ldg((const uint2 *)(column + (int64_t)rows[i] * args.page.row_stride));
                    pair[i] = __ldg(pairs + rows[i]);
                }
                rows[i] = row_at(order, place + i * BLOCK_ROWS, end);
            }
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++)
                if (pair[i])
                    add_row(bins[i], pair[i]);
        }
        __syncthreads();
    }

    __device__ void flush(pair_sum *counts, int64_t unit) const
    {
        constexpr int WARP_BINS = WARP / 2 / FLUSH_FEATURES;
        constexpr int WARPS_ACROSS = WIDTH / FLUSH_FEATURES;
        const bin_layout *layout = &args.front.layout;
        int lane = threadIdx.x % WARP;
        int warp = threadIdx.x / WARP;
        int is_hessian = lane % 2;
        int item = warp % WARPS_ACROSS * FLUSH_FEATURES + lane / (2 * WARP_BINS);
        if (first_feature + item < layout->features) {
            unsigned long long *sums =
                (unsigned long long *)(counts + layout->offsets[first_feature + item]) + is_hessian;
            int bins = feature_bins(layout, first_feature + item);
            for (int bin = warp / WARPS_ACROSS * WARP_BINS + lane / 2 % WARP_BINS; bin < bins;
                 bin += COUNT_THREADS / 2 / WIDTH) {
                uint32_t sum = table[(2 * bin + is_hessian) * WIDTH + item];
                if (sum)
                    atomicAdd(sums + 2 * bin,
                              unit * (is_hessian ? (int64_t)sum : (int64_t)(int32_t)sum));
            }
        }
        __syncthreads();
    }
};

/* The grid is tiles by shares by the parts of all channels. */
template <typename bin_type, int WIDTH>
static __global__
__launch_bounds__(COUNT_THREADS,
                  1) void count_kernel(const __grid_constant__ count_histograms_args args)
{
    extern __shared__ uint4 shared[];
    const tile_counter<bin_type, WIDTH> counter = {args, (uint32_t *)shared,
                                                   (int)blockIdx.x * WIDTH};
    const frontier *front = &args.front;
    int channel = blockIdx.z / front->parts;
    int part = blockIdx.z % front->parts;
    int open = front->sizes->counted;
    int64_t share = MAX(ceiling_division(front->sizes->work, gridDim.y), LEAST_SHARE);
    int64_t first_work = blockIdx.y * share;
    int first = __syncthreads_count(threadIdx.x < open &&
                                    front->open[threadIdx.x].work_before <= first_work);
    for (int i = MAX(first - 1, 0); i < open; i++) {
        const open_node node = front->open[i];
        if (node.work_before >= first_work + share)
            break;
        if (!counting_work(&node))
            continue;
        const int32_t *order = row_order(front, &args.page, node.rows.tree, node.rows.depth);
        const coarse_pair *pairs =
            args.pairs + pairs_offset(front, &args.page, node.rows.tree, channel, part);
        int64_t histogram = (int64_t)node.counted * front->channels + channel;
        uint32_t end = place_of_work(&node, first_work + share);
        for (uint32_t begin = place_of_work(&node, first_work); begin < end;
             begin += ROWS_PER_FLUSH) {
            counter.clear();
            counter.count(order, pairs, begin, MIN(begin + ROWS_PER_FLUSH, end));
            counter.flush(front->counts + histogram * front->layout.total_bins, part_unit(part));
        }
    }
}

static int table_bytes(const count_histograms_args *args, int width)
{
    return args->front.layout.most_bins * width * 2 * (int)sizeof(uint32_t);
}

/* Few tiles share one wave of blocks, which then read the same rows at the same time. */
template <typename bin_type, int WIDTH>
static risq_status launch_count(const executor *on, const count_histograms_args *args)
{
    auto kernel = count_kernel<bin_type, WIDTH>;
    int tiles = (int)ceiling_division(args->front.layout.features, WIDTH);
    int layers = args->front.channels * args->front.parts;
    int shares = MAX(on->multiprocessors / (tiles * layers), LEAST_SHARES);
    CUDA_TRY(on, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      on->shared_memory));
    kernel<<<dim3(tiles, shares, layers), COUNT_THREADS, table_bytes(args, WIDTH), stream_of(on)>>>(
        *args);
    return RISQ_OK;
}

/* Every supported card has the 64 KiB that the first and the last of these need. */
risq_status count_histograms_cuda(const executor *on, const count_histograms_args *args)
{
    if (!args->page.wide)
        return launch_count<uint8_t, 32>(on, args);
    if (table_bytes(args, 32) <= on->shared_memory)
        return launch_count<uint16_t, 32>(on, args);
    if (table_bytes(args, 16) <= on->shared_memory)
        return launch_count<uint16_t, 16>(on, args);
    return launch_count<uint16_t, 8>(on, args);
}
