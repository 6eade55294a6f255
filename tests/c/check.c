#include "check.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/device.h"
#include "faults/sweep.h"

typedef struct setting {
    const char *name;
    const char *device;
    int threads;
    const char *plugin;
    sweeping sweeps;
} setting;

static const setting settings[] = {
    {"cpu, 1 thread", "cpu", 1, NULL, ALL_SWEEPS},
    {"cpu, 3 threads", "cpu", 3, NULL, SWEEPS_IF_ASKED},
    {"guarded", "cuda", 2, GUARDED_PLUGIN, ALL_SWEEPS},
    {"cuda", "cuda", 0, CUDA_PLUGIN, SWEEPS_FOR_CARD},
};

static uint64_t parity;

void record_for_parity(const void *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        parity = (parity ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3) + 1;
}

uint64_t exchange_parity(uint64_t hash)
{
    uint64_t before = parity;
    parity = hash;
    return before;
}

bool is_long_run(void)
{
    const char *wanted = getenv("RISQ_LONG_TESTS");
    return wanted && *wanted;
}

int trial_step(void)
{
    const char *wanted = getenv("RISQ_TEST_STEP");
    return wanted ? MAX((int)strtol(wanted, NULL, 10), 1) : 1;
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*state ^ *state >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return mixed ^ mixed >> 29;
}

/* With RISQ_TEST_SMALL_CARD=N, kernels are told that the card has N multiprocessors and sm_75's
 * shared memory. They then ask CUDA to allow them no more than that, so it holds them to it. */
static risq_status shrink_card(risq_context *context, int multiprocessors)
{
    TRY(use_device(context, 0));
    context->sessions[0]->on.multiprocessors = multiprocessors;
    context->sessions[0]->on.shared_memory = 64 << 10;
    return RISQ_OK;
}

static risq_context *open_context(const setting *wanted)
{
    risq_context *context;
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.device = wanted->device;
    options.threads = wanted->threads;
    options.plugin = wanted->plugin;
    if (risq_context_create(&context) || risq_context_configure(context, &options))
        abort();
    context->pulse.seconds = INFINITY; /* so that no report depends on the clock */
    const char *small = getenv("RISQ_TEST_SMALL_CARD");
    if (small && wanted->plugin && strcmp(wanted->plugin, CUDA_PLUGIN) == 0 &&
        PUBLIC_CALL(context, shrink_card(context, MAX((int)strtol(small, NULL, 10), 1))))
        abort();
    return context;
}

static risq_status run_body(risq_context *context, risq_context *caller, const test *one)
{
    TRY(choose_device(context, RISQ_HOST, 0));
    return one->run(context, caller);
}

static bool passes(const test *one, const setting *wanted, bool is_first, uint64_t *first_parity)
{
    begin_sweeps(wanted->sweeps);
    risq_context *context = open_context(wanted);
    risq_context *caller = open_context(wanted);
    parity = 0;
    risq_status status = PUBLIC_CALL(context, run_body(context, caller, one));
    if (is_first)
        *first_parity = parity;
    if (status != RISQ_OK)
        report_flaw("%s", risq_context_message(context));
    if (parity != *first_parity)
        report_flaw("other bits than on %s", settings[0].name);
    risq_context_free(caller);
    risq_context_free(context);
    const char *flaw = end_sweeps();
    if (flaw)
        printf("FAILED %s (%s): %s\n", one->name, wanted->name, flaw);
    fflush(stdout);
    return !flaw;
}

static int run_on(const setting *wanted, int setting_count, const test *tests, int count)
{
    int failed = 0;
    for (int i = 0; i < count; i++) {
        uint64_t first_parity = 0;
        for (int j = 0; j < setting_count; j++)
            failed += !passes(&tests[i], &wanted[j], j == 0, &first_parity);
    }
    record_coverage();
    printf("%d passed, %d failed\n", count * setting_count - failed, failed);
    return failed != 0;
}

int run_tests(const test *tests, int count)
{
    return run_on(settings, COUNT_OF(settings) - !getenv("RISQ_TEST_GPU"), tests, count);
}

int run_tests_once(const test *tests, int count)
{
    return run_on(&(setting){"auto", "auto", 0, NULL, SWEEPS_IF_ASKED}, 1, tests, count);
}

risq_status keep(risq_context *context, const void *result)
{
    risq_status status = adopt(context, scope_owner(context), result);
    release(result);
    return status;
}
