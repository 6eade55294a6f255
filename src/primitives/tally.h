/* Adding rows to many integer sums: what the backends share. */
#ifndef PRIMITIVES_TALLY_H
#define PRIMITIVES_TALLY_H

#include "core/portable.h"

enum { TALLY_CACHE_BITS = 11, TALLY_PLACES = 1 << TALLY_CACHE_BITS };

/* What a row adds to one sum: see CPU_TALLY_OP. An amount of 0 is nothing. */
typedef struct tally_entry {
    int64_t bucket;
    uint64_t amount;
} tally_entry;

/* A bucket's place in a cache. Neighbouring buckets never share one. */
PORTABLE int tally_place(int64_t bucket)
{
    return (int)((bucket + (bucket >> TALLY_CACHE_BITS) * 421) & (TALLY_PLACES - 1));
}

#endif
