/* The frontier's lists on the card: one block, a thread for each open node, and prefix sums for
 * their places. */
#include <cub/block/block_scan.cuh>

#include "core/cuda.cuh"
#include "trees/ops.h"

enum { LIST_THREADS = 2 * MOST_BATCH };

template <typename number>
using list_scan = cub::BlockScan<number, LIST_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

static __device__ void list_open_nodes(const open_nodes_args &args)
{
    __shared__ list_scan<int64_t>::TempStorage scan;
    const frontier *front = &args.front;
    frontier_sizes sizes = {front->trees};
    if (args.all_side_rows)
        sizes = *front->sizes;
    sizes.open = args.all_side_rows ? 2 * sizes.batch : front->trees;
    bool has_node = threadIdx.x < sizes.open;
    open_node node;
    if (has_node)
        node = args.all_side_rows ? make_child(front, args.all_side_rows, threadIdx.x)
                                  : make_root(threadIdx.x, args.root_rows);
    list_scan<int64_t>(scan).ExclusiveSum(has_node ? counting_work(&node) : 0, node.work_before,
                                          sizes.work);
    if (has_node)
        front->open[threadIdx.x] = node;
    sizes.tickets += sizes.open;
    __syncthreads();
    if (threadIdx.x == 0)
        *front->sizes = sizes;
}

/* The other blocks clear the counts meanwhile. */
static __global__
__launch_bounds__(LIST_THREADS) void open_kernel(const __grid_constant__ open_nodes_args args,
                                                 int64_t cleared)
{
    if (blockIdx.x == 0) {
        list_open_nodes(args);
        return;
    }
    for (int64_t i = thread_row() - LIST_THREADS; i < cleared; i += (gridDim.x - 1) * LIST_THREADS)
        args.front.counts[i] = {0, 0};
}

risq_status open_nodes_cuda(const executor *on, const open_nodes_args *args)
{
    int64_t cleared = args->most_counted * histogram_size(&args->front);
    unsigned blocks = (unsigned)MIN(ceiling_division(cleared, LIST_THREADS), on->multiprocessors);
    open_kernel<<<1 + blocks, LIST_THREADS, 0, stream_of(on)>>>(*args, cleared);
    return RISQ_OK;
}

static __global__
__launch_bounds__(LIST_THREADS) void select_kernel(const __grid_constant__ frontier front)
{
    __shared__ list_scan<int32_t>::TempStorage scan;
    frontier_sizes sizes = *front.sizes;
    open_node node = {};
    if (threadIdx.x < sizes.open)
        node = front.open[threadIdx.x];

    /* One scan counts the nodes that split in its low half, and those that wait in its high half.
     */
    int32_t before;
    int32_t total;
    list_scan<int32_t>(scan).ExclusiveSum((node.best != 0) | will_wait(&front, &node) << 16, before,
                                          total);
    if (threadIdx.x < sizes.open)
        close_node(&front, &node, sizes.nodes + 2 * (before & 0xffff),
                   sizes.waiting + (before >> 16));
    sizes.nodes += 2 * (total & 0xffff);
    sizes.waiting += total >> 16;
    sizes.batch = MIN(sizes.waiting, front.most_batch);
    sizes.waiting -= sizes.batch;
    __syncthreads();

    waiting_split *split =
        threadIdx.x < sizes.batch ? &front.waiting[sizes.waiting + threadIdx.x] : NULL;
    list_scan<int32_t>(scan).ExclusiveSum(split ? partition_tiles(&split->rows) : 0, before,
                                          sizes.tiles);
    if (split)
        split->tiles_before = before;
    if (threadIdx.x < 2 * sizes.batch)
        front.side_rows[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        *front.sizes = sizes;
}

risq_status select_splits_cuda(const executor *on, const select_splits_args *args)
{
    select_kernel<<<1, LIST_THREADS, 0, stream_of(on)>>>(args->front);
    return RISQ_OK;
}
