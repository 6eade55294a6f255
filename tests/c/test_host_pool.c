/* The pool of large host arrays. */
#include <stdlib.h>

#include "check.h"
#include "core/host_pool.h"

static risq_status fill_array(risq_context *context, int64_t size, uintptr_t *address)
{
    char *memory;
    TRY(SCRATCH(context, memory, size));
    *address = (uintptr_t)memory;
    return fill_memory(context, memory, 1, size);
}

static risq_status a_freed_array_serves_the_next_of_about_its_size(risq_context *context,
                                                                   risq_context *caller)
{
    uintptr_t first = 0, second = 1;
    CHECK_OK(PUBLIC_CALL(caller, fill_array(caller, LEAST_POOLED + 1, &first)));
    /* Had the first gone back to the system, this would take its place. */
    void *volatile rival = malloc(2 * (size_t)LEAST_POOLED);
    risq_status status = PUBLIC_CALL(caller, fill_array(caller, LEAST_POOLED + 5000, &second));
    free(rival);
    CHECK_OK(status);
    CHECK(first == second);
    return RISQ_OK;
}

static risq_status each_allocation_of_a_pooled_array_can_fail(risq_context *context,
                                                              risq_context *caller)
{
    uintptr_t address;
    for (int nth = 1;; nth++) {
        fail_allocation(nth);
        risq_status status = PUBLIC_CALL(caller, fill_array(caller, LEAST_POOLED, &address));
        if (!fail_allocation(0)) {
            CHECK_OK(status);
            return RISQ_OK;
        }
        CHECK_FAILS(status, RISQ_OUT_OF_MEMORY, "memory");
        CHECK_OK(risq_context_release_memory(caller));
    }
}

int main(void)
{
    const test tests[] = {TEST(a_freed_array_serves_the_next_of_about_its_size),
                          TEST(each_allocation_of_a_pooled_array_can_fail)};
    return run_tests(tests, COUNT_OF(tests));
}
