#include "core/host_pool.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/cpu.h"

enum { MOST_BLOCKS = 256 };

typedef struct block {
    void *memory;
    int64_t size;
} block;

struct host_pool {
    object base;
    bool is_locked;
    bool is_closed;
    int count;
    block blocks[MOST_BLOCKS]; /* the oldest first */
};

/* It gives up rather than wait long, since the holder may be a thread that a fork left behind. */
static bool lock(host_pool *pool)
{
    for (int tries = 0; tries < 100; tries++) {
        if (!__atomic_test_and_set(&pool->is_locked, __ATOMIC_ACQUIRE))
            return true;
        sched_yield();
    }
    return false;
}

static void unlock(host_pool *pool)
{
    __atomic_clear(&pool->is_locked, __ATOMIC_RELEASE);
}

/* Up by at most an eighth, so that arrays of nearly one size share blocks. */
static int64_t block_size(int64_t size)
{
    int64_t step = INT64_C(1) << MAX(bit_length((uint64_t)size) - 4, 0);
    return size > INT64_MAX / 2 ? size : ceiling_division(size, step) * step;
}

/* Takes out the newest block of that size, or with 0 the oldest of all. It may find none. */
static block remove_block(host_pool *pool, int64_t size)
{
    block found = {0};
    if (!lock(pool))
        return found;
    int at = size ? pool->count - 1 : MIN(pool->count - 1, 0);
    while (size && at >= 0 && pool->blocks[at].size != size)
        at--;
    if (at >= 0) {
        found = pool->blocks[at];
        pool->count--;
        memmove(&pool->blocks[at], &pool->blocks[at + 1],
                (size_t)(pool->count - at) * sizeof found);
    }
    unlock(pool);
    return found;
}

static void free_oldest(host_pool *pool, int64_t bytes)
{
    for (block oldest; bytes > 0 && (oldest = remove_block(pool, 0)).memory; bytes -= oldest.size)
        free(oldest.memory);
}

void pool_empty(host_pool *pool)
{
    if (pool)
        free_oldest(pool, INT64_MAX);
}

void pool_close(host_pool *pool)
{
    if (pool)
        __atomic_store_n(&pool->is_closed, true, __ATOMIC_RELAXED);
    pool_empty(pool);
}

static void finalize_pool(void *self)
{
    pool_empty(self);
}

risq_status context_pool(risq_context *context, host_pool **pool)
{
    if (!context->pool) {
        TRY(NEW_OBJECT(context, context->pool));
        context->pool->base.finalize = finalize_pool;
        retain(context->pool);
    }
    *pool = context->pool;
    return RISQ_OK;
}

risq_status pool_take(risq_context *context, int64_t size, void **memory)
{
    size = block_size(size);
    *memory = remove_block(context->pool, size).memory;
    if (*memory)
        return RISQ_OK;
    free_oldest(context->pool, size);
    risq_status status = cpu_backend.allocate(&context->on, size, memory);
    if (status != RISQ_OK)
        pool_empty(context->pool);
    return status;
}

void pool_give_back(host_pool *pool, void *memory, int64_t size)
{
    bool is_kept = false;
    size = block_size(size);
#ifdef MADV_FREE
    if (!__atomic_load_n(&pool->is_closed, __ATOMIC_RELAXED) &&
        madvise(memory, (size_t)size, MADV_FREE) == 0 && lock(pool)) {
        is_kept = pool->count < MOST_BLOCKS;
        if (is_kept)
            pool->blocks[pool->count++] = (block){memory, size};
        unlock(pool);
    }
#endif
    if (!is_kept)
        free(memory);
}
