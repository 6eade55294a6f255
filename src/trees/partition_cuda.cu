/* Partitioning on the card, in one pass. A block takes a tile of one split's rows and claims room
 * in both children with an atomic addition each. Each warp has a run of the tile and keeps its rows
 * in order, so that rows that were near each other in memory stay so. */
#include "core/cuda.cuh"
#include "trees/ops.h"

enum { WARPS = ROW_BLOCK / WARP, ROWS_PER_THREAD = PARTITION_TILE / ROW_BLOCK };

/* The last split of the batch that starts at or before this block's tile: the block looks at evenly
 * spaced ones, and then between two of those. */
static __device__ int split_of_block(const waiting_split *batch, int splits)
{
    int stride = (splits + ROW_BLOCK - 1) / ROW_BLOCK;
    int split = threadIdx.x * stride;
    int first =
        (__syncthreads_count(split < splits && batch[split].tiles_before <= blockIdx.x) - 1) *
        stride;
    if (stride == 1)
        return first;
    split = first + threadIdx.x;
    return first + __syncthreads_count(split < splits && batch[split].tiles_before <= blockIdx.x) -
           1;
}

template <bool PLAIN>
static __global__
__launch_bounds__(ROW_BLOCK) void partition_kernel(const __grid_constant__ partition_rows_args args)
{
    __shared__ int32_t places[2][WARPS]; /* by side and warp: a count, then the first place */
    const frontier *front = &args.front;
    const router source = specialised(args.rows, PLAIN);
    const frontier_sizes sizes = *front->sizes;
    if (blockIdx.x >= sizes.tiles)
        return;
    int index = split_of_block(front->batch, sizes.batch);
    const waiting_split parent = front->batch[index];
    const int32_t *order = row_order(front, &source.page, parent.rows.tree, parent.rows.depth);
    int lane = threadIdx.x % WARP;
    int warp = threadIdx.x / WARP;
    uint32_t begin = parent.rows.begin + (blockIdx.x - parent.tiles_before) * PARTITION_TILE +
                     warp * WARP * ROWS_PER_THREAD;
    uint32_t end = parent.rows.end;

    int32_t rows[ROWS_PER_THREAD];
    int bins[ROWS_PER_THREAD];
    unsigned rights[ROWS_PER_THREAD];
    int right_count = 0;
    UNROLL
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        uint32_t place = MIN(begin + i * WARP + lane, end - 1);
        rows[i] = order ? order[place] : place;
    }
    if (parent.rows.depth == ABOVE_ROOT) {
        UNROLL
        for (int i = 0; i < ROWS_PER_THREAD; i++)
            bins[i] = sieve_bin(front, &source.page, args.pairs, parent.rows.tree, rows[i]);
    } else if (source.page.sparse.spans) { /* apart, so that the dense loads go out together */
        UNROLL
        for (int i = 0; i < ROWS_PER_THREAD; i++)
            bins[i] = sparse_bin(&source.page.sparse, parent.split.feature, rows[i]);
    } else {
        UNROLL
        for (int i = 0; i < ROWS_PER_THREAD; i++)
            bins[i] = dense_bin(&source.page, parent.split.feature, rows[i]);
    }
    UNROLL
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        bool inside = begin + i * WARP + lane < end;
        rights[i] = __ballot_sync(
            FULL_WARP, inside && goes_right(&source, parent.rows.node, parent.split, bins[i]));
        right_count += __popc(rights[i]);
    }
    if (lane == 0) {
        places[0][warp] =
            (begin < end ? MIN(end - begin, WARP * ROWS_PER_THREAD) : 0) - right_count;
        places[1][warp] = right_count;
    }
    __syncthreads();

    if (threadIdx.x < 2) {
        int side = threadIdx.x;
        int count = 0;
        for (int i = 0; i < WARPS; i++)
            count += places[side][i];
        int32_t sent =
            (int32_t)atomicAdd((unsigned long long *)&front->side_rows[2 * index + side], count);
        int32_t place = side ? parent.rows.end - sent - count : parent.rows.begin + sent;
        for (int i = 0; i < WARPS; i++) {
            int32_t own = places[side][i];
            places[side][i] = place;
            place += own;
        }
    }
    __syncthreads();

    int32_t *next = row_order(front, &source.page, parent.rows.tree, parent.rows.depth + 1);
    uint32_t left = places[0][warp];
    uint32_t right = places[1][warp];
    UNROLL
    for (int i = 0; i < ROWS_PER_THREAD; i++) {
        int rights_before = __popc(rights[i] & ((1u << lane) - 1));
        if (begin + i * WARP + lane < end)
            next[rights[i] >> lane & 1 ? right + rights_before : left + lane - rights_before] =
                rows[i];
        right += __popc(rights[i]);
        left += WARP - __popc(rights[i]);
    }
}

risq_status partition_rows_cuda(const executor *on, const partition_rows_args *args)
{
    auto kernel = is_plain(&args->rows) ? partition_kernel<true> : partition_kernel<false>;
    kernel<<<(unsigned)args->most_tiles, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
