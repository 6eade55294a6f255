#include "column/view_cpu.h"
#include "frame/join_ops.h"

enum { PROBE_BATCH = 128 };

/* A batch of rows goes through each read of the table together, so that its cache misses overlap.
 * Returns how many have a leader. */
PORTABLE uint64_t probe_in_batches(const find_leaders_args *args, int64_t begin, int64_t end)
{
    const leader_table *table = &args->table;
    probe starts[PROBE_BATCH];
    uint64_t matched = 0;
    for (int64_t first = begin; first < end; first += PROBE_BATCH) {
        int count = (int)MIN(end - first, PROBE_BATCH);
        for (int i = 0; i < count; i++) {
            starts[i] = start_probe(args, first + i);
            prefetch(&table->slots[starts[i].slot]);
        }
        for (int i = 0; !table->is_dense && i < count; i++)
            prefetch(table->words + MAX(table->slots[starts[i].slot], 0) * table->key_count);
        for (int i = 0; i < count; i++) {
            int32_t leader = finish_probe(args, first + i, starts[i]);
            args->leaders[first + i] = leader;
            matched += leader != NO_MATCH;
        }
    }
    return matched;
}

PORTABLE bool has_dense_integers(const find_leaders_args *args)
{
    return args->table.is_dense && args->table.key_count == 1 && !args->first_key.as_real &&
           !args->first_key.texts;
}

CPU_REDUCE_LOOP_OP(find_leaders, fold_sum,
                   COPY_BY_TYPE(own.first_key.view, has_dense_integers(&own),
                                lanes[0] = probe_in_batches(&own, begin, end)))
CPU_REDUCE_OP(read_right_keys, fold_max)
CPU_REDUCE_OP(elect_leaders, fold_sum)
CPU_ROW_OP(bound_runs)
CPU_ROW_OP(mark_matched)
CPU_REDUCE_OP(count_matches, fold_sum)
CPU_ROW_OP(sample_pairs)
CPU_ROW_OP(list_pairs)
CPU_ROW_OP(drop_unplaced)
CPU_ROW_OP(find_nearest)

DEFINE_CPU_OPS(join, JOIN_OPS);
