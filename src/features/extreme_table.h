/* A span's min or max in O(1).
 *
 * The source is cut into blocks. Every value knows the extreme from its block's start up to itself
 * and from itself to its block's end, which covers a span's two ragged ends. The whole blocks in
 * between are two overlapping runs of a power-of-two length, from a table with a level for each
 * length. A span inside one block is read value by value. */
#ifndef FEATURES_EXTREME_TABLE_H
#define FEATURES_EXTREME_TABLE_H

#include "aggregate/extremes.h"
#include "features/bounds.h"

enum { EXTREME_BLOCK = 16 };

typedef struct extreme_table {
    uint64_t *lifted;
    uint64_t *from_block_start;
    uint64_t *to_block_end;
    uint64_t *runs; /* [level][block]: the 2^level blocks from that one on */
    int64_t blocks;
} extreme_table;

typedef struct lift_extremes_args {
    column_view values;
    uint64_t *lifted;
    int64_t count;
    bool is_min;
} lift_extremes_args;

PORTABLE void lift_extremes_row(const lift_extremes_args *args, int64_t at)
{
    args->lifted[at] = lift_extreme(view_real(&args->values, at), args->is_min);
}

PORTABLE uint64_t extreme_between(const uint64_t *lifted, int64_t start, int64_t end)
{
    uint64_t extreme = 0;
    for (int64_t at = start; at < end; at++)
        extreme = combine_extremes(extreme, lifted[at]);
    return extreme;
}

typedef struct sweep_blocks_args {
    extreme_table table;
    int64_t count;
} sweep_blocks_args;

PORTABLE void sweep_blocks_row(const sweep_blocks_args *args, int64_t at)
{
    const extreme_table *table = &args->table;
    int64_t start = at - at % EXTREME_BLOCK;
    uint64_t rest = extreme_between(table->lifted, at, MIN(start + EXTREME_BLOCK, args->count));
    table->from_block_start[at] = extreme_between(table->lifted, start, at + 1);
    table->to_block_end[at] = rest;
    if (at == start)
        table->runs[at / EXTREME_BLOCK] = rest;
}

typedef struct double_runs_args {
    const uint64_t *shorter;
    uint64_t *longer;
    int64_t length; /* of the shorter runs */
    int64_t count;
} double_runs_args;

PORTABLE void double_runs_row(const double_runs_args *args, int64_t block)
{
    args->longer[block] =
        combine_extremes(args->shorter[block], args->shorter[block + args->length]);
}

PORTABLE uint64_t span_extreme(const extreme_table *table, span window)
{
    int32_t length = window.end - window.start;
    if (length > 0 && length <= 4) { /* without a loop, whose end a CPU would mispredict */
        const uint64_t *values = table->lifted + window.start;
        return combine_extremes(combine_extremes(values[0], values[(length - 1) / 2]),
                                combine_extremes(values[length / 2], values[length - 1]));
    }
    int32_t first_block = window.start / EXTREME_BLOCK;
    int32_t last_block = (window.end - 1) / EXTREME_BLOCK;
    if (first_block >= last_block)
        return extreme_between(table->lifted, window.start, window.end);
    uint64_t extreme = combine_extremes(table->to_block_end[window.start],
                                        table->from_block_start[window.end - 1]);
    int32_t between = last_block - first_block - 1;
    if (between == 0)
        return extreme;
    int level = bit_length((uint64_t)between) - 1;
    const uint64_t *runs = table->runs + level * table->blocks;
    extreme = combine_extremes(extreme, runs[first_block + 1]);
    return combine_extremes(extreme, runs[last_block - (1 << level)]);
}

#endif
