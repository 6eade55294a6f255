#include "core/cpu.h"
#include "woe/ops.h"

CPU_ROW_OP(pack_outcomes)
CPU_ROW_OP(add_up_points)

static void count_stretches(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const count_outcomes_args args = *(const count_outcomes_args *)opaque;
    for (int64_t item = begin; item < end; item++) {
        outcome_stretch stretch = stretch_of_outcomes(&args, item);
        uint64_t sums[2 * MOST_BINS] = {0};
        for (int64_t row = stretch.begin; row < stretch.end; row++) {
            tally_entry entry = outcome_entry(&args, stretch.feature, row);
            sums[entry.bucket] += entry.amount;
        }
        for (int i = 0; i < 2 * feature_bins(&args.layout, stretch.feature); i++)
            atomic_add64(&stretch.buckets[i], sums[i]);
    }
}

risq_status count_outcomes_cpu(const executor *on, const count_outcomes_args *args)
{
    return cancellable_for(on, args->count, even_grain(on, args->count, 1), count_stretches, args);
}

static void write_rows(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const write_cell_values_args args = *(const write_cell_values_args *)opaque;
    for (int64_t row = begin; row < end; row++)
        for (int column = 0; column < args.width; column++)
            write_cell_value(&args, row, column);
}

risq_status write_cell_values_cpu(const executor *on, const write_cell_values_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, write_rows, args);
}

DEFINE_CPU_OPS(woe, WOE_OPS);
