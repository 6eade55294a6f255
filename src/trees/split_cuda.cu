/* Searching for splits on the card. A block takes one feature of one node, and a thread one bin,
 * whose running sum comes from a scan. Each warp offers its best key to the node. */
#include "core/cuda.cuh"
#include "trees/ops.h"

static __device__ pair_sum warp_running_sum(pair_sum sum)
{
    UNROLL
    for (int distance = 1; distance < WARP; distance *= 2) {
        pair_sum below = {__shfl_up_sync(FULL_WARP, sum.gradient, distance),
                          __shfl_up_sync(FULL_WARP, sum.hessian, distance)};
        if (threadIdx.x % WARP >= distance)
            sum = add_pairs(sum, below);
    }
    return sum;
}

static __global__
__launch_bounds__(MOST_BINS) void search_kernel(const __grid_constant__ search_splits_args args)
{
    __shared__ pair_sum warp_sums[MOST_BINS / WARP];
    __shared__ pair_sum missing;
    const frontier *front = &args.front;
    int feature = blockIdx.x;
    int bin = threadIdx.x;
    int bins = feature_bins(&front->layout, feature);
    if (blockIdx.y >= front->sizes->open)
        return;
    open_node *node = &front->open[blockIdx.y];
    real_pair steps = coarse_steps(args.largest, front->parts, 1);
    candidate splits = {};
    double parent_score = 0;
    for (int channel = 0; channel < front->channels; channel++) {
        histogram_source source = source_of(front, node, channel, feature);
        pair_sum through = warp_running_sum(bin < bins ? take_bin(&source, bin) : pair_sum{0, 0});
        if (channel > 0)
            __syncthreads();
        if (bin == MISSING_BIN)
            missing = through;
        if (bin % WARP == WARP - 1)
            warp_sums[bin / WARP] = through;
        __syncthreads();
        if (bin + 1 >= bins)
            continue;
        pair_sum total = {0, 0};
        for (int warp = 0; warp * WARP < bins; warp++) {
            if (warp == bin / WARP)
                through = add_pairs(through, total);
            total = add_pairs(total, warp_sums[warp]);
        }
        parent_score += leaf_score(&args.rules, to_real(total, steps));
        add_to_candidate(&splits, &args.rules, steps, missing, through, total);
    }
    unsigned long long best =
        candidate_key(&splits, &args.rules, steps, parent_score, feature, bin);
    UNROLL
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        best = fold_max(best, __shfl_down_sync(FULL_WARP, best, distance));
    if (bin % WARP == 0 && best)
        atomicMax((unsigned long long *)&node->best, best);
}

risq_status search_splits_cuda(const executor *on, const search_splits_args *args)
{
    const bin_layout *layout = &args->front.layout;
    unsigned threads = (unsigned)ceiling_division(layout->most_bins, WARP) * WARP;
    search_kernel<<<dim3(layout->features, args->most_open), threads, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
