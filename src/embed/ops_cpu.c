#include "core/cpu.h"
#include "embed/ops.h"

PORTABLE void multiply_items(const multiply_sparse_args *args, int64_t begin, int64_t end,
                             bool are_runs)
{
    enum { STRETCH = 256 };
    double sums[STRETCH];
    for (int64_t item = begin; item < end; item++) {
        for (int64_t first = 0; first < args->product.width; first += STRETCH) {
            int64_t count = MIN(STRETCH, args->product.width - first);
            if (are_runs)
                multiply_run(args, item, first, count, sums);
            else
                multiply_line(args, item, first, count, sums);
        }
    }
}

VECTORIZED static void multiply_runs(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    multiply_items(args, begin, end, true);
}

VECTORIZED static void multiply_lines(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    multiply_items(args, begin, end, false);
}

risq_status multiply_runs_cpu(const executor *on, const multiply_runs_args *args)
{
    return cancellable_for(on, args->count / args->product.width, 16, multiply_runs, args);
}

risq_status multiply_sparse_cpu(const executor *on, const multiply_sparse_args *args)
{
    return cancellable_for(on, args->product.rows, 256, multiply_lines, args);
}

CPU_ROW_OP(flip_entries)
CPU_ROW_OP(share_variances)
CPU_ROW_OP(transpose_centred)
CPU_SLOW_ROW_OP(score_normal)
CPU_SLOW_ROW_OP(weigh_neighbors)
CPU_REDUCE_OP(join_links, fold_max)
CPU_ROW_OP(list_edges)
CPU_ROW_OP(join_islands)
CPU_SLOW_ROW_OP(sum_points)
CPU_ROW_OP(sum_degrees)
CPU_ROW_OP(draw_uniform)
CPU_ROW_OP(sum_runs)
CPU_SLOW_ROW_OP(walk_rows)
CPU_SLOW_ROW_OP(sum_pairs)
CPU_ROW_OP(turn_block)
CPU_ROW_OP(place_islands)
CPU_ROW_OP(take_steps)
CPU_ROW_OP(find_box)
CPU_ROW_OP(fill_box)
CPU_ROW_OP(start_new_rows)
CPU_ROW_OP(write_positions)
CPU_ROW_OP(narrow_positions)

DEFINE_CPU_OPS(embed, EMBED_OPS);
