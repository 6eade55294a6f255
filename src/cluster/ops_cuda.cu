#include "cluster/ops.h"
#include "primitives/pairs_cuda.cuh"

CUDA_ROW_OP(copy_rows)
CUDA_ROW_OP(mark_used)
CUDA_ROW_OP(blank_values)
CUDA_ROW_OP(key_rows)
CUDA_ROW_OP(add_copies)
CUDA_ROW_OP(fill_empty)
CUDA_ROW_OP(measure_centres)
CUDA_ROW_OP(list_potentials)
CUDA_ROW_OP(draw_candidates)
CUDA_ROW_OP(choose_candidate)
CUDA_ROW_OP(flag_unlinked)
CUDA_ROW_OP(flag_roots)
CUDA_ROW_OP(label_cores)
CUDA_ROW_OP(key_clusters)
CUDA_ROW_OP(find_silhouettes)
CUDA_REDUCE_OP(largest_product, fold_max)
CUDA_REDUCE_OP(join_centre, fold_max)
CUDA_REDUCE_OP(size_sets, fold_max)
CUDA_REDUCE_OP(sum_products, fold_sum)
CUDA_REDUCE_OP(settle_centres, fold_sum)
CUDA_REDUCE_OP(lay_out_bands, fold_sum)
CUDA_PAIR_OP(assign_rows)
CUDA_PAIR_OP(try_candidates)
CUDA_PAIR_OP(find_cores)
CUDA_PAIR_OP(link_cores)
CUDA_PAIR_OP(label_edges)

/* A warp finds which of its 32 rows have moved, and takes each with a lane a column. */
static __global__
__launch_bounds__(ROW_BLOCK) void move_rows_kernel(const __grid_constant__ move_rows_args args)
{
    int64_t own = thread_row(), copy = own / WARP % args.sums.copies;
    int lane = threadIdx.x % WARP, stride = args.sums.width + 1;
    int32_t own_from = own < args.points.rows ? args.counted[own] : 0;
    int32_t own_to = own < args.points.rows ? args.labels[own] : 0;
    if (own_from != own_to)
        args.counted[own] = own_to;
    for (uint32_t moved = __ballot_sync(FULL_WARP, own_from != own_to); moved; moved &= moved - 1) {
        int owner = __ffs(moved) - 1;
        int32_t from = __shfl_sync(FULL_WARP, own_from, owner);
        int32_t to = __shfl_sync(FULL_WARP, own_to, owner);
        int64_t row = own - lane + owner;
        double weight = relative_weight(&args.weights, row);
        uint64_t *added = (uint64_t *)sums_of(&args.sums, copy, to);
        uint64_t *taken = from < 0 ? NULL : (uint64_t *)sums_of(&args.sums, copy, from);
        for (int32_t column = lane; column < stride; column += WARP) {
            double term = term_of(&args, row, weight, column);
            for (int at = column; at < args.sums.limbs * stride && term != 0; at += stride) {
                int64_t limb = take_limb(&term);
                atomic_add64(added + at, limb);
                if (taken)
                    atomic_add64(taken + at, -limb);
            }
        }
    }
}

risq_status move_rows_cuda(const executor *on, const move_rows_args *args)
{
    if (args->points.rows > 0)
        move_rows_kernel<<<row_blocks(args->points.rows), ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

DEFINE_CUDA_OPS(cluster, CLUSTER_OPS);
