/* Counting sparse rows on the card. A block takes one channel of an equal share of the step's rows,
 * whichever nodes they are in, and a few neighbouring threads take the entries of one row. With so
 * many features, each seldom met, a table in shared memory would be mostly empty: the sums go
 * straight to the node's counts. */
#include "core/cuda.cuh"
#include "trees/ops.h"

enum { ROW_THREADS = 8, BLOCKS_PER_MULTIPROCESSOR = 8, LEAST_SHARE = ROW_BLOCK / ROW_THREADS };

/* Called by the whole block. */
static __device__ void count_places(const count_entries_args &args, const open_node &node,
                                    int channel, int64_t begin, int64_t end)
{
    const frontier *front = &args.front;
    const sparse_bins &sparse = args.page.sparse;
    const int32_t *order = row_order(front, &args.page, node.rows.tree, node.rows.depth);
    const coarse_pair *pairs =
        args.pairs + pairs_offset(front, &args.page, node.rows.tree, channel, 0);
    int64_t histogram = (int64_t)node.counted * front->channels + channel;
    pair_sum *counts = front->counts + histogram * front->layout.total_bins;
    pair_sum total = {0, 0};
    for (int64_t place = begin + threadIdx.x / ROW_THREADS; place < end;
         place += ROW_BLOCK / ROW_THREADS) {
        int32_t row = order ? order[place] : (int32_t)place;
        pair_sum pair = whole_pair(&args, pairs, row);
        entry_span span = sparse.spans[row];
        total = add_pairs(total, pair);
        for (int64_t at = (int64_t)span.begin + threadIdx.x % ROW_THREADS; at < span.end;
             at += ROW_THREADS) {
            binned_entry entry = sparse.entries[at];
            pair_sum *bins = counts + front->layout.offsets[entry.feature];
            add_atomically(bins + entry.bin, pair);
            add_atomically(bins + sparse.absent[entry.feature], {-pair.gradient, -pair.hessian});
        }
    }
    for (int distance = WARP / 2; distance >= ROW_THREADS; distance /= 2) {
        total.gradient += __shfl_down_sync(FULL_WARP, total.gradient, distance);
        total.hessian += __shfl_down_sync(FULL_WARP, total.hessian, distance);
    }
    if (threadIdx.x % WARP == 0)
        add_atomically(&args.totals[histogram], total);
}

/* The grid is shares by channels. */
static __global__ __launch_bounds__(ROW_BLOCK) void count_entries_kernel(
    const __grid_constant__ count_entries_args args)
{
    const frontier *front = &args.front;
    int64_t share = MAX(ceiling_division(front->sizes->work, gridDim.x), LEAST_SHARE);
    int64_t first_work = blockIdx.x * share;
    for (int i = 0, open = front->sizes->counted; i < open; i++) {
        const open_node &node = front->open[i];
        int32_t begin = place_of_work(&node, first_work);
        int32_t end = place_of_work(&node, first_work + share);
        if (counting_work(&node) && begin < end)
            count_places(args, node, blockIdx.y, begin, end);
    }
}

risq_status count_entries_cuda(const executor *on, const count_entries_args *args)
{
    dim3 blocks(BLOCKS_PER_MULTIPROCESSOR * on->multiprocessors, args->front.channels);
    count_entries_kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
