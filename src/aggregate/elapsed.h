/* since_last. */
#ifndef AGGREGATE_ELAPSED_H
#define AGGREGATE_ELAPSED_H

#include "expr/calendar.h"

/* The seconds from `last` to `now`, which is not before it, in ticks of `tick` nanoseconds. They
 * are rounded as the difference of two times in an expression is, so the unit leaves no trace. */
PORTABLE double finish_since_last(int64_t now, int64_t last, int64_t tick)
{
    uint64_t ticks = (uint64_t)now - (uint64_t)last;
    if (tick >= NANOSECONDS)
        return (double)(ticks * (uint64_t)(tick / NANOSECONDS));
    uint64_t rate = (uint64_t)(NANOSECONDS / tick);
    uint64_t seconds = ticks / rate;
    return (double)seconds + (double)(ticks % rate * (uint64_t)tick) / NANOSECONDS;
}

#endif
