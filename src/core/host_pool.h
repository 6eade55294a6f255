/* Large host arrays that have been freed, kept for the next that are wanted. The kernel clears
 * every page that it hands out, which costs about as much as the work that then fills it.
 *
 * The kernel may take a kept block's pages back whenever it is short of memory, and a new block
 * first frees as many kept bytes, so the pool never raises the peak. */
#ifndef CORE_HOST_POOL_H
#define CORE_HOST_POOL_H

#include "core/context.h"

RISQ_BEGIN

enum { LEAST_POOLED = 4 << 20 }; /* bytes; malloc reuses smaller blocks itself */

/* The context's own, which is made at the first call. It is a counted object. */
risq_status context_pool(risq_context *context, host_pool **pool);

/* A block from that. */
risq_status pool_take(risq_context *context, int64_t size, void **memory);

/* From any thread. `size` is as it was asked for. */
void pool_give_back(host_pool *pool, void *memory, int64_t size);

/* These two accept NULL. After the second, blocks that come back are freed at once. */
void pool_empty(host_pool *pool);
void pool_close(host_pool *pool);

RISQ_END

#endif
