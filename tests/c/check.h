/* The C tests' harness. A test program lists its tests and passes them to run_tests, which runs
 * each on every backend at hand: the CPU with one thread and with several, the guarded backend
 * (whose memory faults when a driver touches it) and, if RISQ_TEST_GPU is set, the card, which must
 * then be there. RISQ_TEST_SMALL_CARD=N makes that card pass for an sm_75 with N multiprocessors.
 */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "core/buffer.h"

/* A test runs as the body of one public call, on the backend under test, so it may use the scope
 * and call drivers. To test public functions, it uses `caller`, another context on that backend. */
typedef struct test {
    const char *name;
    risq_status (*run)(risq_context *context, risq_context *caller);
} test;

// clang-format off
#define TEST(function) {#function, function}
// clang-format on

#define CHECK(condition)                                                                     \
    do {                                                                                     \
        if (!(condition))                                                                    \
            return FAIL(context, RISQ_INVALID, "%s:%d: %s", __FILE__, __LINE__, #condition); \
    } while (0)

/* For a public call on `caller`. */
#define CHECK_OK(call)                                                          \
    do {                                                                        \
        if ((call) != RISQ_OK)                                                  \
            return FAIL(context, RISQ_INVALID, "%s:%d: %s", __FILE__, __LINE__, \
                        risq_context_message(caller));                          \
    } while (0)

#define CHECK_FAILS(call, status, text)                                                        \
    do {                                                                                       \
        if ((call) != (status) || !strstr(risq_context_message(caller), text))                 \
            return FAIL(context, RISQ_INVALID, "%s:%d: expected \"%s\", got \"%s\"", __FILE__, \
                        __LINE__, text, risq_context_message(caller));                         \
    } while (0)

/* A program's exit status. */
int run_tests(const test *tests, int count);

/* Parity: records bytes of a test's result. Every backend must record the same as the first. */
void record_for_parity(const void *bytes, int64_t size);

/* Makes the nth allocation from now fail, on the host or the guarded backend; 0 for none. Returns
 * whether the failure asked for by the previous call has happened. */
bool fail_allocation(int64_t nth);

/* Gives a result of a public call to the scope. */
risq_status keep(risq_context *context, const void *result);

/* A seeded stream for making inputs. */
uint64_t next_random(uint64_t *state);

/* From 0 up to 1. */
static inline double next_uniform(uint64_t *state)
{
    return (double)(next_random(state) >> 11) * 0x1p-53;
}

#endif
