#include "cluster/ops.h"
#include "primitives/pairs_cpu.h"

CPU_ROW_OP(copy_rows)
CPU_ROW_OP(mark_used)
CPU_ROW_OP(blank_values)
CPU_ROW_OP(key_rows)
CPU_ROW_OP(add_copies)
CPU_ROW_OP(fill_empty)
CPU_ROW_OP(measure_centres)
CPU_ROW_OP(list_potentials)
CPU_ROW_OP(draw_candidates)
CPU_ROW_OP(choose_candidate)
CPU_ROW_OP(flag_unlinked)
CPU_ROW_OP(flag_roots)
CPU_ROW_OP(label_cores)
CPU_ROW_OP(key_clusters)
CPU_REDUCE_OP(largest_product, fold_max)
CPU_REDUCE_OP(join_centre, fold_max)
CPU_REDUCE_OP(size_sets, fold_max)
CPU_REDUCE_OP(sum_products, fold_sum)
CPU_REDUCE_OP(settle_centres, fold_sum)
CPU_REDUCE_OP(lay_out_bands, fold_sum)
CPU_PAIR_OP(assign_rows)
CPU_PAIR_OP(try_candidates)
CPU_PAIR_OP(find_cores)
CPU_PAIR_OP(link_cores)
CPU_PAIR_OP(label_edges)

/* A thread has a copy of the sums to itself. */
VECTORIZED static void move_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    const move_rows_args args = *(const move_rows_args *)opaque;
    int64_t stride = args.sums.width + 1;
    for (int64_t row = begin; row < end; row++) {
        int32_t from = args.counted[row], to = args.labels[row];
        if (from == to)
            continue;
        double weight = relative_weight(&args.weights, row);
        int64_t *added = sums_of(&args.sums, thread, to);
        int64_t *taken = from < 0 ? NULL : sums_of(&args.sums, thread, from);
        for (int32_t column = 0; column < stride; column++) {
            double term = term_of(&args, row, weight, column);
            for (int64_t at = column; at < args.sums.limbs * stride; at += stride) {
                int64_t limb = take_limb(&term);
                added[at] += limb;
                if (taken)
                    taken[at] -= limb;
            }
        }
        args.counted[row] = to;
    }
}

risq_status move_rows_cpu(const executor *on, const move_rows_args *args)
{
    executor fewer = *on;
    fewer.threads = MIN(on->threads, args->sums.copies);
    return cancellable_for(&fewer, args->points.rows, ROW_GRAIN, move_range, args);
}

VECTORIZED static void score_band(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)end;
    (void)thread;
    const silhouettes own = *(const silhouettes *)args;
    score_places(&own, own.first + begin, BAND_PLACES);
}

risq_status find_silhouettes_cpu(const executor *on, const find_silhouettes_args *args)
{
    return cancellable_for(on, args->count, BAND_PLACES, score_band, args);
}

DEFINE_CPU_OPS(cluster, CLUSTER_OPS);
