#include "faults/plan.h"

#include <execinfo.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

enum { MOST_FRAMES = 64, LINE_SLOTS = 1 << 18, BYTES_PER_MICROSECOND = 1024 };

_Thread_local open_calls calls;
tally counted;

static fault_plan plan;
static fault_outcome outcome;
static _Atomic int64_t steps, work, largest_array;
static atomic_bool has_failed;

/* Return addresses that a failure has passed through, as a hash set. */
static _Atomic uint64_t lines_met[LINE_SLOTS];

fault_outcome set_plan(fault_plan next)
{
    fault_outcome before = outcome;
    plan = next;
    outcome = (fault_outcome){0};
    steps = work = largest_array = 0;
    has_failed = false;
    return before;
}

fault_outcome outcome_so_far(void)
{
    return outcome;
}

bool has_plan(void)
{
    return plan.nth != 0;
}

bool fail_allocation(int64_t nth)
{
    if (plan.nth && !plan.is_by_hand)
        return false;
    return set_plan((fault_plan){nth, .is_by_hand = true}).failed_step != 0;
}

bool is_retracing(void)
{
    return plan.nth && (steps < plan.nth - 1 || has_failed);
}

bool is_under_plan(step_kind kind)
{
    if (plan.is_by_hand)
        return plan.nth && (kind == HOST_ALLOCATION || kind == CARD_ALLOCATION);
    return plan.nth && !calls.is_exempt && (calls.depth > 0 || omp_in_parallel());
}

static bool meet_line(const void *address, step_kind kind)
{
    uint64_t key = ((uint64_t)address * STEP_KINDS + kind) ^ (uint64_t)plan.lines << 52;
    for (uint64_t at = key * UINT64_C(0x9E3779B97F4A7C15) >> 40;; at++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&lines_met[at % LINE_SLOTS], &found, key))
            return true;
        if (found == key)
            return false;
    }
}

static bool meets_new_line(step_kind kind)
{
    void *stack[MOST_FRAMES];
    int depth = backtrace(stack, MOST_FRAMES);
    bool is_new = false;
    for (int i = 0; i < depth && stack[i] != calls.return_address; i++)
        is_new |= meet_line(stack[i], kind);
    return is_new;
}

bool must_fail(step_kind kind, int64_t size)
{
    if (!is_under_plan(kind) || has_failed)
        return false;
    /* A public call that the library makes has its own sweep. One failure tests its caller. */
    if (calls.depth > 1 && calls.inner_steps++ > 0)
        return false;
    int64_t step = ++steps;
    largest_array = MAX(largest_array, size);
    work += size / BYTES_PER_MICROSECOND + (step % 4 == 0 && kind != CHANCE_TO_CANCEL);
    outcome.was_too_costly |= plan.most_work && work > plan.most_work;
    if (step < plan.nth || outcome.was_too_costly || (plan.is_of_card && kind != CARD_ALLOCATION))
        return false;
    if (plan.lines && !meets_new_line(kind) && work >= plan.full_work) {
        outcome.was_passed_over = true;
        return false;
    }
    if (atomic_exchange(&has_failed, true))
        return false;
    outcome.failed_step = step;
    outcome.kind = kind;
    outcome.call = calls.outermost;
    outcome.was_in_team = omp_in_parallel();
    if (getenv("RISQ_TEST_TRACE")) {
        void *stack[MOST_FRAMES];
        fprintf(stderr, "step %lld fails:\n", (long long)step);
        backtrace_symbols_fd(stack, backtrace(stack, MOST_FRAMES), fileno(stderr));
    }
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
const executor *__real_start_op(risq_context *context, const char *name);

/* An op is taken to go once through an array as large as any so far. A clock would make the sweeps
 * differ from run to run. */
const executor *__wrap_start_op(risq_context *context, const char *name)
{
    if (plan.most_work)
        work += 1 + largest_array / BYTES_PER_MICROSECOND;
    const executor *on = __real_start_op(context, name);
    /* With more threads, which pieces are the caller's differs from run to run. */
    if (context->device == RISQ_HOST && on->threads == 1 && is_under_plan(CHANCE_TO_CANCEL))
        context->on.watcher = context;
    return on;
}

risq_status __real_finish_op(risq_context *context, const char *name, risq_status status);
risq_status __real_report_if_due(risq_context *context);

/* As if a report were always due, and the callback could refuse. A public call that the library
 * makes has a context of its own, with no callback. */
static risq_status offer_to_cancel(risq_context *context)
{
    if (context->pulse.is_held || calls.depth > 1 || !must_fail(CHANCE_TO_CANCEL, 0))
        return RISQ_OK;
    return FAIL(context, RISQ_CANCELLED, "cancelled by the sweep");
}

risq_status __wrap_finish_op(risq_context *context, const char *name, risq_status status)
{
    TRY(__real_finish_op(context, name, status));
    return offer_to_cancel(context);
}

risq_status __wrap_report_if_due(risq_context *context)
{
    TRY(__real_report_if_due(context));
    return offer_to_cancel(context);
}
// NOLINTEND(bugprone-reserved-identifier)
