/* The frontier's lists on the card: one block, a thread for each node of a stretch, and prefix sums
 * for their places. */
#include <cub/block/block_scan.cuh>

#include "core/cuda.cuh"
#include "trees/ops.h"

enum { FEW_THREADS = 256, MANY_THREADS = 1024, BINS_CLEARED = 4 /* by a thread, at least */ };

/* The sum of the values of the threads before this one. Adds all of them to `total`. */
template <int THREADS, typename number>
static __device__ number place_after(number &total, number value)
{
    using scan = cub::BlockScan<number, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scan::TempStorage storage;
    number before;
    number added;
    scan(storage).ExclusiveSum(value, before, added);
    __syncthreads();
    before += total;
    total += added;
    return before;
}

template <int THREADS> static __device__ void list_open_nodes(const open_nodes_args &args)
{
    frontier_sizes sizes = opening_sizes(&args);
    for (int32_t first = 0; first < sizes.open; first += THREADS) {
        int32_t index = first + threadIdx.x;
        open_node node = {.counted = NOT_COUNTED};
        if (index < sizes.open)
            node = open_one(&args, &sizes, index);
        if (first < sizes.counted)
            node.work_before = place_after<THREADS>(sizes.work, counting_work(&node));
        if (index < sizes.open)
            args.front.open[index] = node;
    }
    sizes.tickets += sizes.counted;
    __syncthreads();
    if (threadIdx.x == 0)
        *args.front.sizes = sizes;
}

/* The other blocks clear the counts meanwhile. */
template <int THREADS>
static __global__
__launch_bounds__(THREADS) void open_kernel(const __grid_constant__ open_nodes_args args,
                                            int64_t cleared)
{
    if (blockIdx.x == 0) {
        list_open_nodes<THREADS>(args);
        return;
    }
    for (int64_t i = thread_row() - THREADS; i < cleared; i += (gridDim.x - 1) * THREADS)
        args.front.counts[i] = {0, 0};
}

risq_status open_nodes_cuda(const executor *on, const open_nodes_args *args)
{
    bool few = args->most_open <= FEW_THREADS;
    int threads = few ? FEW_THREADS : MANY_THREADS;
    auto kernel = few ? open_kernel<FEW_THREADS> : open_kernel<MANY_THREADS>;
    int64_t cleared = args->most_counted * histogram_size(&args->front);
    unsigned blocks = (unsigned)MIN(ceiling_division(cleared, threads * BINS_CLEARED),
                                    on->multiprocessors * MANY_THREADS / threads);
    kernel<<<1 + blocks, threads, 0, stream_of(on)>>>(*args, cleared);
    return RISQ_OK;
}

/* One scan counts three things, in 16 bits each: the splits that wait on each stack, and all. */
enum { FIELD_BITS = 16 };

static __device__ int32_t field(uint64_t counts, int index)
{
    return (uint16_t)(counts >> index * FIELD_BITS);
}

template <int THREADS>
static __device__ void close_nodes(const select_splits_args &args, frontier_sizes &sizes)
{
    const frontier *front = &args.front;
    const open_node *nodes = args.chosen ? args.chosen : front->open;
    int32_t count = args.chosen ? args.most_closed : sizes.open;
    uint64_t total = 0;
    for (int32_t index = threadIdx.x; index - (int32_t)threadIdx.x < count; index += THREADS) {
        open_node node = {};
        if (index < count)
            node = nodes[index];
        split_size size = size_of(front, &node.rows);
        uint64_t before = place_after<THREADS>(
            total, (uint64_t)will_wait(front, &node) << size * FIELD_BITS |
                       (uint64_t)key_splits(node.best) << SPLIT_SIZES * FIELD_BITS);
        int32_t waiting = size == LARGE ? sizes.waiting[LARGE] : sizes.waiting[SMALL];
        if (key_splits(node.best))
            close_node(front, &node, sizes.nodes + 2 * field(before, SPLIT_SIZES),
                       waiting + field(before, size));
    }
    sizes.nodes += 2 * field(total, SPLIT_SIZES);
    sizes.waiting[LARGE] += field(total, LARGE);
    sizes.waiting[SMALL] += field(total, SMALL);
}

template <int THREADS>
static __global__
__launch_bounds__(THREADS) void select_kernel(const __grid_constant__ select_splits_args args)
{
    const frontier *front = &args.front;
    frontier_sizes sizes = *front->sizes;
    close_nodes<THREADS>(args, sizes);
    size_batch(front, &sizes);
    __syncthreads();
    for (int32_t index = threadIdx.x; index - (int32_t)threadIdx.x < sizes.batch;
         index += THREADS) {
        waiting_split split = {};
        if (index < sizes.batch)
            split = *taken_split(front, &sizes, index);
        int32_t tiles = place_after<THREADS>(sizes.tiles, partition_tiles(&split.rows));
        if (index < sizes.batch)
            enter_batch(front, split, index, tiles);
    }
    if (threadIdx.x == 0)
        *front->sizes = sizes;
}

risq_status select_splits_cuda(const executor *on, const select_splits_args *args)
{
    if (args->most_closed <= FEW_THREADS)
        select_kernel<FEW_THREADS><<<1, FEW_THREADS, 0, stream_of(on)>>>(*args);
    else
        select_kernel<MANY_THREADS><<<1, MANY_THREADS, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
