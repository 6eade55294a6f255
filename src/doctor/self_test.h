/* The main job in small, run as a user's program would run it. */
#ifndef DOCTOR_SELF_TEST_H
#define DOCTOR_SELF_TEST_H

#include "core/plugin.h"

/* The saved model, and then the scores. */
typedef struct test_result {
    const char *bytes;
    int64_t size;
} test_result;

/* Runs it in a context of its own with the caller's plugin, and leaves the result in the scope. A
 * job that fails or learns nothing is a fault. So is one that differs from `expected`, if given. */
risq_status run_self_test(risq_context *context, risq_device device, int threads,
                          const test_result *expected, test_result *result, fault *found);

#endif
