/* The C tests' harness. A test program lists its tests and passes them to run_tests, which runs
 * each on every backend at hand: the CPU with one thread and with several, the guarded backend
 * (whose memory faults when a driver touches it) and, if RISQ_TEST_GPU is set, the card, which must
 * then be there. RISQ_TEST_SMALL_CARD=N makes that card pass for an sm_75 with N multiprocessors.
 *
 * The harness also sweeps the public calls that a test makes: before the attempt that the test
 * sees, others fail at one step after another (faults/sweep.h). A test that leaks fails. */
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

/* The same for tests that choose their own devices. Each runs once, on default contexts. */
int run_tests_once(const test *tests, int count);

/* Whether RISQ_LONG_TESTS is set. */
bool is_long_run(void);

/* RISQ_TEST_STEP, for tools that slow every launch, or 1. Long loops over trials step by it, and
 * the largest problems are divided by it. */
int trial_step(void);

/* For long loops that one backend is enough for. */
static inline bool is_first_backend(const risq_context *context)
{
    return context->device == RISQ_HOST && context->on.threads == 1;
}

/* Parity: records bytes of a test's result. Every backend must record the same as the first. */
void record_for_parity(const void *bytes, int64_t size);

/* Replaces the hash of what has been recorded, and gives the one that was there. */
uint64_t exchange_parity(uint64_t hash);

/* `TRY(AT_EVERY_STEP(body))` sweeps every step of the public calls or the scenario in `body`,
 * whatever that costs. */
#define AT_EVERY_STEP(body) (begin_full_sweeps(), end_full_sweeps(body))

void begin_full_sweeps(void);
risq_status end_full_sweeps(risq_status status);

/* That for a public call on `caller`, whose `handle`, which may be NULL, then goes to the scope. */
#define SWEEP(handle, call)            \
    do {                               \
        CHECK_OK(AT_EVERY_STEP(call)); \
        TRY(keep(context, handle));    \
    } while (0)

/* For calls that change or take over what they are given. A scenario makes that afresh each time
 * it is played, with a failure at another step of its calls on `caller` or with workers. The
 * harness makes that call again if it can. Where it cannot (an import, a booster's rounds, a call
 * with workers), the scenario may return the failure. Otherwise it must record for parity what it
 * does undisturbed. */
typedef risq_status scenario_body(risq_context *context, risq_context *caller, void *state);

risq_status sweep_scenario(risq_context *context, risq_context *caller, scenario_body *play,
                           void *state);

/* For drivers: makes the nth allocation from now fail, on the host or a card; 0 for none. Returns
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
