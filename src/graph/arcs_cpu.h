/* Ops over every arc, on the CPU. Threads share out the arcs evenly, whatever the degrees. */
#ifndef GRAPH_ARCS_CPU_H
#define GRAPH_ARCS_CPU_H

#include "core/cpu.h"
#include "graph/arcs.h"

enum { ARC_GRAIN = 4 * ROW_GRAIN };

/* Defines op NAME, which adds NAME_arc(args, source, arc), for each arc of args->lists, to
 * args->sums[source]. */
#define CPU_ARC_SUM_OP(name) CPU_ARC_WALK(name, sum += name##_arc(&own, node, arc), own.sums)

/* Defines op NAME as a call of NAME_arc(args, source, arc) for each arc of args->lists. */
#define CPU_ARC_OP(name) CPU_ARC_WALK(name, name##_arc(&own, node, arc), NULL)

/* Only a node whose arcs reach beyond the range is shared with another thread. */
PORTABLE void add_arc_sum(uint64_t *sums, int32_t node, uint64_t sum, bool is_shared)
{
    if (sums && is_shared)
        atomic_add64(&sums[node], sum);
    else if (sums)
        sums[node] += sum;
}

#define CPU_ARC_WALK(name, step, sums)                                                            \
    VECTORIZED static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                             \
        (void)thread;                                                                             \
        const name##_args own = *(const name##_args *)args;                                       \
        int64_t arc = begin;                                                                      \
        for (int32_t node = arc_source(&own.lists, begin); arc < end; node++) {                   \
            int64_t stop = MIN(own.lists.offsets[node + 1], end);                                 \
            bool is_shared = arc == begin || stop == end;                                         \
            uint64_t sum = 0;                                                                     \
            for (; arc < stop; arc++)                                                             \
                (step);                                                                           \
            add_arc_sum(sums, node, sum, is_shared);                                              \
        }                                                                                         \
    }                                                                                             \
    risq_status name##_cpu(const executor *on, const name##_args *args)                           \
    {                                                                                             \
        return cancellable_for(on, args->lists.arcs, ARC_GRAIN, name##_range, args);              \
    }

#endif
