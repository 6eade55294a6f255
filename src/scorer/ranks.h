/* Places in the one order of all workers' keys. Among equal keys, a lower rank's come first. */
#ifndef SCORER_RANKS_H
#define SCORER_RANKS_H

#include "core/context.h"

/* A worker's own, on the current device. All workers' are below 2^bits. */
typedef struct sorted_keys {
    const uint64_t *keys;
    int64_t count;
    int bits;
} sorted_keys;

/* `place` is below the number of all keys. Workers exchange a count for each bit. */
risq_status key_at(risq_context *context, sorted_keys own, int64_t place, uint64_t *key);

/* `place` may also be that number. */
risq_status own_keys_before(risq_context *context, sorted_keys own, int64_t place, int64_t *count);

#endif
