#include "core/cpu.h"
#include "factors/ops.h"

CPU_REDUCE_OP(claim_cells, fold_max)
CPU_REDUCE_OP(find_repeated_cell, fold_max)
CPU_ROW_OP(settle_claims)
CPU_ROW_OP(spread_cells)
CPU_REDUCE_OP(find_false_price, fold_max)

CPU_ROW_OP(number_cell_times)
CPU_ROW_OP(place_sections)
CPU_REDUCE_OP(measure_sections, fold_max)

/* Neighbouring symbols advance together, so that each line of the grid is fetched once. */
enum { CLOSED_TOGETHER = 64 };

static void close_gaps_range(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const close_gaps_args args = *(const close_gaps_args *)given;
    gap_closer closers[CLOSED_TOGETHER] = {0};
    for (int32_t time = 0; time < args.times; time++)
        for (int64_t symbol = begin; symbol < end; symbol++)
            place_cell(&args, &closers[symbol - begin], time, symbol);
    for (int64_t symbol = begin; symbol < end; symbol++)
        fold_atomically(args.result, end_closing(&args, &closers[symbol - begin], symbol),
                        fold_max);
}

risq_status close_gaps_cpu(const executor *on, const close_gaps_args *args)
{
    return cancellable_for(on, args->count, CLOSED_TOGETHER, close_gaps_range, args);
}

DEFINE_CPU_OPS(factors, FACTORS_OPS);
