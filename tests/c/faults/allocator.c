/* The host's memory and threads. What else the library asks of libc needs no memory (newlocale of
 * "C") or does without it (qsort). */
#include <errno.h>
#include <pthread.h>

#include "faults/plan.h"

static bool has_no_room(size_t size)
{
    if (!must_fail(HOST_ALLOCATION, (int64_t)MIN(size, INT32_MAX)))
        return false;
    errno = ENOMEM;
    return true;
}

static void *count_block(void *block)
{
    counted.blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

void *__wrap_malloc(size_t size)
{
    return has_no_room(size) ? NULL : count_block(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return has_no_room(count * size) ? NULL : count_block(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!block)
        return __wrap_malloc(size);
    return has_no_room(size) ? NULL : __real_realloc(block, size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = has_no_room(size) ? ENOMEM : __real_posix_memalign(block, alignment, size);
    counted.blocks += !error;
    return error;
}

void __wrap_free(void *block)
{
    counted.blocks -= block != NULL;
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    counted.other_threads += calls.depth == 0;
    if (must_fail(THREAD_START, 0))
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(bugprone-reserved-identifier)
