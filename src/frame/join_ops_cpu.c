#include "core/cpu.h"
#include "frame/join_ops.h"

enum { PROBE_BATCH = 128 };

/* A batch of rows goes through each read of the table together, so that its cache misses overlap.
 */
static void find_leaders_range(const void *arguments, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const find_leaders_args args = *(const find_leaders_args *)arguments;
    const leader_table *table = &args.table;
    probe starts[PROBE_BATCH];
    uint64_t matched = 0;
    for (int64_t first = begin; first < end; first += PROBE_BATCH) {
        int count = (int)MIN(end - first, PROBE_BATCH);
        for (int i = 0; i < count; i++) {
            starts[i] = start_probe(&args, first + i);
            prefetch(&table->slots[starts[i].slot]);
        }
        for (int i = 0; !table->is_dense && i < count; i++)
            prefetch(table->words + MAX(table->slots[starts[i].slot], 0) * table->key_count);
        for (int i = 0; i < count; i++) {
            int32_t leader = finish_probe(&args, first + i, starts[i]);
            args.leaders[first + i] = leader;
            matched += leader != NO_MATCH;
        }
    }
    atomic_add64(args.result, matched);
}

risq_status find_leaders_cpu(const executor *on, const find_leaders_args *args)
{
    return cancellable_for(on, args->count, ROW_GRAIN, find_leaders_range, args);
}

CPU_REDUCE_OP(read_right_keys, fold_max)
CPU_REDUCE_OP(elect_leaders, fold_sum)
CPU_ROW_OP(bound_runs)
CPU_REDUCE_OP(count_matches, fold_sum)
CPU_ROW_OP(sample_pairs)
CPU_ROW_OP(list_pairs)
CPU_ROW_OP(drop_unplaced)
CPU_ROW_OP(find_nearest)

DEFINE_CPU_OPS(join, JOIN_OPS);
