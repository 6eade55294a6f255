/* The linker sends the library's allocations here (--wrap), so that a test can fail any one. */
#include <errno.h>

#include "check.h"

static int64_t countdown;
static bool has_failed;

bool fail_allocation(int64_t nth)
{
    bool happened = has_failed;
    has_failed = false;
    countdown = nth;
    return happened;
}

/* These two are also called by the guarded backend. */
RISQ_API bool allocation_will_fail(void)
{
    return countdown > 0;
}

RISQ_API bool allocation_must_fail(void)
{
    if (countdown == 0 || --countdown > 0)
        return false;
    has_failed = true;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_must_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return allocation_must_fail() ? NULL : __real_realloc(memory, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return allocation_must_fail() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier)
