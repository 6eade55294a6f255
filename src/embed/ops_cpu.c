#include "core/cpu.h"
#include "embed/ops.h"

/* As CPU_ROW_OP, for rows that each take long. */
#define CPU_SLOW_ROW_OP(name)                                                                     \
    VECTORIZED static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                             \
        (void)thread;                                                                             \
        const name##_args own = *(const name##_args *)args;                                       \
        for (int64_t row = begin; row < end; row++)                                               \
            name##_row(&own, row);                                                                \
    }                                                                                             \
    risq_status name##_cpu(const executor *on, const name##_args *args)                           \
    {                                                                                             \
        parallel_for(on, args->count, even_grain(on, args->count, 64), name##_range, args);       \
        return RISQ_OK;                                                                           \
    }

/* The sums of multiply_sparse_row, for a stretch of a line's columns at once. */
VECTORIZED static void multiply_lines(const void *untyped, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    enum { STRETCH = 256, AHEAD = 8, LINE_ITEMS = CACHE_LINE / sizeof(double) };
    const multiply_sparse_args args = *(const multiply_sparse_args *)untyped;
    int64_t width = args.product.width;
    int64_t last = args.lines.starts[args.product.rows] - 1;
    double sums[STRETCH];
    for (int64_t item = begin; item < end; item++) {
        entry_range entries = entries_of(&args, item);
        for (int64_t first = 0; first < width; first += STRETCH) {
            int64_t count = MIN(STRETCH, width - first);
            for (int64_t i = 0; i < count; i++)
                sums[i] = entries.scale * args.shifts[first + i];
            for (int64_t entry = entries.begin; entry < entries.end; entry++) {
                const double *factors = args.factors + args.lines.places[entry] * width + first;
                int64_t later = args.lines.places[MIN(entry + AHEAD, last)] * width + first;
                for (int64_t i = 0; i < count; i += LINE_ITEMS)
                    prefetch(args.factors + later + i);
                for (int64_t i = 0; i < count; i++)
                    sums[i] = fma(args.lines.values[entry], factors[i], sums[i]);
            }
            for (int64_t i = 0; i < count; i++)
                set_matrix_cell(&args.product, item * width + first + i, sums[i]);
        }
    }
}

risq_status multiply_sparse_cpu(const executor *on, const multiply_sparse_args *args)
{
    int64_t items = args->parts * args->product.rows;
    parallel_for(on, items, even_grain(on, items, 64), multiply_lines, args);
    return RISQ_OK;
}

CPU_ROW_OP(widen_entries)
CPU_ROW_OP(flip_entries)
CPU_ROW_OP(find_line_starts)
CPU_SLOW_ROW_OP(survey_lines)
CPU_ROW_OP(transpose_centred)
CPU_SLOW_ROW_OP(score_normal)
CPU_SLOW_ROW_OP(weigh_neighbors)
CPU_REDUCE_OP(join_links, fold_max)
CPU_ROW_OP(list_edges)
CPU_ROW_OP(join_islands)
CPU_ROW_OP(read_islands)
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
