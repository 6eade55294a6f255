/* Adding rows to many integer sums on the CPU. A thread keeps the buckets that it met last in a
 * small cache, so that threads do not fight over the few that most rows fall in. */
#ifndef PRIMITIVES_TALLY_CPU_H
#define PRIMITIVES_TALLY_CPU_H

#include "core/cpu.h"
#include "primitives/tally.h"

enum { TALLY_GRAIN = 8 * ROW_GRAIN };

PORTABLE void write_back(uint64_t *buckets, tally_entry cached)
{
    if (cached.amount)
        atomic_add64(&buckets[cached.bucket], cached.amount);
}

PORTABLE void add_to_cache(tally_entry *cache, uint64_t *buckets, tally_entry entry)
{
    if (!entry.amount)
        return;
    tally_entry *cached = &cache[tally_place(entry.bucket)];
    if (cached->bucket == entry.bucket)
        entry.amount += cached->amount;
    else
        write_back(buckets, *cached);
    *cached = entry;
}

/* Defines op NAME, which adds the tally_entry of NAME_row(args, row), for each row below
 * args->count, to args->buckets. */
#define CPU_TALLY_OP(name)                                                             \
    static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                  \
        (void)thread;                                                                  \
        const name##_args own = *(const name##_args *)args;                            \
        tally_entry cache[TALLY_PLACES] = {0};                                         \
        for (int64_t row = begin; row < end; row++)                                    \
            add_to_cache(cache, own.buckets, name##_row(&own, row));                   \
        for (int place = 0; place < COUNT_OF(cache); place++)                          \
            write_back(own.buckets, cache[place]);                                     \
    }                                                                                  \
    risq_status name##_cpu(const executor *on, const name##_args *args)                \
    {                                                                                  \
        return cancellable_for(on, args->count, TALLY_GRAIN, name##_range, args);      \
    }

#endif
