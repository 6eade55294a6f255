/* Summing leaves on the card. Rows are taken in their own order and sent down the tree again, which
 * is cheaper than scattering leaf numbers from the partition, and spares its last level.
 *
 * A block sums the first nodes in shared memory, which has no fast 64-bit addition: a sum is two
 * words and a carry. There are as many copies of the sums as fit, since most rows may be in one
 * leaf. Further nodes are too many to be fought over, and are summed in place. */
#include "core/cuda.cuh"
#include "trees/ops.h"

enum {
    LEAF_THREADS = 512,
    BLOCKS_PER_MULTIPROCESSOR = 2,
    ROWS_IN_FLIGHT = 8, /* for each thread */
    SHARED_SUMS = 2048
};

typedef struct split_sum {
    uint32_t low[SHARED_SUMS];
    uint32_t high[SHARED_SUMS];
} split_sum;

static __device__ void add_to(split_sum *sums, int index, int64_t value)
{
    uint32_t low = (uint32_t)value;
    uint32_t carry = atomicAdd(&sums->low[index], low) + low < low;
    atomicAdd(&sums->high[index], (uint32_t)(value >> 32) + carry);
}

static __device__ void add_in_place(int64_t *target, int64_t value)
{
    if (value)
        atomic_add64((uint64_t *)target, value);
}

static __device__ int64_t total_of(const split_sum *sums, int node, int copies)
{
    uint64_t total = 0;
    for (int copy = 0; copy < copies; copy++) {
        int index = node * copies + (copy + node) % copies;
        total += (uint64_t)sums->high[index] << 32 | sums->low[index];
    }
    return (int64_t)total;
}

template <bool PLAIN>
static __device__ void descend(const reach_leaves_args &args, const uint32_t *rows, int32_t *nodes)
{
    const router source = specialised(args.rows, PLAIN);
    UNROLL
    for (int i = 0; i < ROWS_IN_FLIGHT; i++)
        nodes[i] = blockIdx.y;
    for (int depth = 0, moved = 1; moved && depth < args.max_depth; depth++) {
        branch splits[ROWS_IN_FLIGHT];
        int bins[ROWS_IN_FLIGHT];
        moved = 0;
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            splits[i] = args.branches[nodes[i]];
        if (source.page.sparse.spans) { /* apart, so that the dense loads go out together */
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++)
                bins[i] = sparse_bin(&source.page.sparse, splits[i].feature, rows[i]);
        } else {
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++)
                bins[i] = dense_bin(&source.page, splits[i].feature, rows[i]);
        }
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
            nodes[i] = splits[i].left
                           ? splits[i].left + goes_right(&source, nodes[i], splits[i], bins[i])
                           : nodes[i];
            moved |= splits[i].left;
        }
    }
}

/* The grid is shares of the rows by trees. */
template <bool PLAIN, bool SUMS>
static __global__ __launch_bounds__(LEAF_THREADS, BLOCKS_PER_MULTIPROCESSOR) void leaves_kernel(
    const __grid_constant__ reach_leaves_args args, int copies)
{
    __shared__ split_sum gradients;
    __shared__ split_sum hessians;
    for (int i = threadIdx.x; SUMS && i < SHARED_SUMS; i += LEAF_THREADS)
        gradients.low[i] = gradients.high[i] = hessians.low[i] = hessians.high[i] = 0;
    __syncthreads();

    real_pair inverse_steps = fine_steps(args.largest, args.fine_bits, -1);
    int64_t tree_start = blockIdx.y * args.tree_stride;
    uint32_t end = (uint32_t)args.rows.page.rows;
    for (uint32_t first = blockIdx.x * LEAF_THREADS * ROWS_IN_FLIGHT + threadIdx.x; first < end;
         first += gridDim.x * LEAF_THREADS * ROWS_IN_FLIGHT) {
        uint32_t rows[ROWS_IN_FLIGHT];
        int32_t leaves[ROWS_IN_FLIGHT];
        gradient_pair pairs[ROWS_IN_FLIGHT];
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            rows[i] = MIN(first + i * LEAF_THREADS, end - 1);
        descend<PLAIN>(args, rows, leaves);
        UNROLL
        for (int i = 0; SUMS && i < ROWS_IN_FLIGHT; i++)
            pairs[i] = args.pairs[tree_start + rows[i]];
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
            if (first + i * LEAF_THREADS >= end)
                break;
            args.leaves[tree_start + rows[i]] = leaves[i];
            if (!SUMS)
                continue;
            pair_sum fine = to_fine(pairs[i], inverse_steps);
            if (leaves[i] < SHARED_SUMS) {
                int index = leaves[i] * copies + (threadIdx.x & (copies - 1));
                add_to(&gradients, index, fine.gradient);
                add_to(&hessians, index, fine.hessian);
            } else {
                add_in_place(&args.sums[leaves[i]].gradient, fine.gradient);
                add_in_place(&args.sums[leaves[i]].hessian, fine.hessian);
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; SUMS && i < 2 * MIN(args.most_nodes, SHARED_SUMS); i += LEAF_THREADS)
        add_in_place((int64_t *)args.sums + i,
                     total_of(i % 2 ? &hessians : &gradients, i / 2, copies));
}

template <bool PLAIN> static auto kernel_for(const reach_leaves_args *args)
{
    return args->pairs ? leaves_kernel<PLAIN, true> : leaves_kernel<PLAIN, false>;
}

risq_status reach_leaves_cuda(const executor *on, const reach_leaves_args *args)
{
    int copies = WARP;
    while (copies > 1 && args->most_nodes > SHARED_SUMS / copies)
        copies /= 2;
    int64_t blocks = MIN(ceiling_division(args->rows.page.rows, LEAF_THREADS * ROWS_IN_FLIGHT),
                         MAX(BLOCKS_PER_MULTIPROCESSOR * on->multiprocessors / args->trees, 1));
    auto kernel = is_plain(&args->rows) ? kernel_for<true>(args) : kernel_for<false>(args);
    kernel<<<dim3((unsigned)blocks, args->trees), LEAF_THREADS, 0, stream_of(on)>>>(*args, copies);
    return RISQ_OK;
}
