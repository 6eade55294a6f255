#include "faults/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "check.h"
#include "core/dictionary.h"

enum { LARGEST_FILE = 16 << 20 };

/* A real card meets again the lines that the guarded one has met, and each scenario has its own. */
enum { OTHER_LINES = 1, CARD_LINES, SCENARIO_LINES };

/* How far the sweeps go that no test has asked for. */
typedef struct effort {
    int64_t most_work; /* of one attempt */
    int64_t full_work; /* up to which a test's first call of a function fails at every step */
    int idle_calls;    /* after which a test's other calls of that function are let through */
} effort;

static const effort QUICK = {12000, 0, 8}, LONG = {100000, 3000, 50};

/* These take over an input, or may spoil their handle, when they fail. A scenario sweeps them. */
static const char *const UNREPEATABLE[] = {"_from_arrow",  "_from_dlpack",  "_legacy",
                                           "_booster_run", "_booster_step", NULL};

/* These may keep the room that they made before they failed. */
static const char *const CHANGING[] = {"risq_live_", "risq_booster_", NULL};

static struct {
    sweeping wanted;
    risq_context *caller; /* of the scenario that is being played, or NULL */
    bool wants_every_step;
    int64_t calls_swept;
    int64_t blocks;
    int64_t card_arrays;
    int64_t other_threads;
    char flaw[MESSAGE_SIZE];
} test_run;

void report_flaw(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!test_run.flaw[0])
        vsnprintf(test_run.flaw, MESSAGE_SIZE, format, values);
    va_end(values);
}

static bool is_among(const public_call *call, const char *const *parts)
{
    while (*parts && !strstr(call->function->name, *parts))
        parts++;
    return *parts != NULL;
}

/* Whether the call may get round the failure: work that threads or a card could not do is done
 * again alone, in smaller runs, in its turn or on the host. */
static bool has_a_way_round(const public_call *call, fault_outcome outcome)
{
    static const char *const with_cards[] = {"_live_score_frame", "_diagnose", NULL};
    const risq_context *context = call->context;
    if (outcome.kind == FILE_OPERATION || outcome.kind == CHANCE_TO_CANCEL || !context)
        return false;
    if (outcome.kind == THREAD_START || outcome.was_in_team || context->requested == DEVICE_AUTO)
        return true;
    bool is_in_pieces = context->options.memory_limit && strstr(call->function->name, "_scorer_");
    return context->requested != RISQ_HOST && (is_in_pieces || is_among(call, with_cards));
}

static bool has_workers_set(const public_call *call)
{
    return call->context && call->context->options.workers;
}

static bool is_repeatable(const public_call *call)
{
    return !is_among(call, UNREPEATABLE) && !has_workers_set(call);
}

static uint64_t hash_file(const char *path)
{
    char part[4096];
    uint64_t hash = 0;
    struct stat facts; /* by a call that is not wrapped */
    bool is_file = fstatat(AT_FDCWD, path, &facts, 0) == 0 && S_ISREG(facts.st_mode);
    FILE *file = is_file && facts.st_size < LARGEST_FILE ? fopen(path, "re") : NULL;
    for (size_t size; file && (size = fread(part, 1, sizeof part, file)) > 0;)
        hash = hash * 31 + hash_bytes(part, (int64_t)size);
    if (file)
        fclose(file);
    return hash;
}

static call_state state_of(const public_call *call)
{
    call_state state = {.renames = counted.renames,
                        .held = counted.blocks + counted.card_arrays,
                        .descriptors = counted.descriptors,
                        .temporary_files = counted.temporary_files,
                        .connections = counted.connections};
    for (int i = 0; i < MOST_OUTPUTS; i++)
        if (call->outputs[i].place)
            state.outputs = state.outputs * 31 +
                            hash_bytes(call->outputs[i].place, (int64_t)call->outputs[i].size);
    const char *path = call->path;
    if (call->context) {
        state.held -= call->context->openblas != NULL; /* the context's, once it is loaded */
        state.options = call->context->options;
        path = !path && state.options.checkpoints ? state.options.checkpoints->path : path;
    }
    state.file = path ? hash_file(path) : 0;
    return state;
}

static bool is_at_rest(const risq_context *context, const risq_context_options *given)
{
    const risq_context_options *options = &context->options;
    return !context->scope.holdings && context->stages.depth == 0 && context->device == RISQ_HOST &&
           !context->warnings && !context->outer_progress && context->quiet_depth == 0 &&
           options->threads == given->threads && options->memory_limit == given->memory_limit &&
           options->progress == given->progress && options->warning == given->warning &&
           options->workers == given->workers && options->checkpoints == given->checkpoints;
}

static const char *flaw_after_failure(const public_call *call, step_kind kind)
{
    const risq_context *context = call->context;
    const call_state *before = &call->before, after = state_of(call);
    bool is_of_file = kind == FILE_OPERATION, is_cancel = kind == CHANCE_TO_CANCEL;
    if (call->status != (is_of_file  ? RISQ_IO_ERROR
                         : is_cancel ? RISQ_CANCELLED
                                     : RISQ_OUT_OF_MEMORY))
        return "it gave the wrong status";
    const char *word = is_of_file ? "cannot " : is_cancel ? "cancelled" : "memory";
    if (context && !strstr(context->failure.text, word))
        return "its message does not say so";
    if (context && !is_at_rest(context, &before->options))
        return "it left the context changed";
    if (after.outputs != before->outputs)
        return "it wrote a result";
    if (after.file != before->file && after.renames == before->renames)
        return "it changed the file in place";
    if (after.temporary_files != before->temporary_files)
        return "it left a temporary file";
    if (after.descriptors != before->descriptors)
        return "it left a file open";
    /* What these keep is counted when the test ends. */
    bool may_keep = is_among(call, CHANGING) || after.connections != before->connections ||
                    has_workers_set(call) || (context && context->pool);
    return after.held > before->held && !may_keep ? "it leaked" : NULL;
}

/* Whether the call failed, as it should. */
static bool judge(const public_call *call, fault_outcome outcome)
{
    static const char *const steps[] = {"a host allocation", "a card allocation",
                                        "the start of a thread", "an operation on a file",
                                        "a chance to cancel"};
    bool was_stopped = call->status == RISQ_OUT_OF_MEMORY || call->status == RISQ_IO_ERROR;
    if (!was_stopped && has_a_way_round(call, outcome))
        return false;
    const char *flaw = flaw_after_failure(call, outcome.kind);
    if (flaw)
        report_flaw("step %lld of %s failed (%s), and %s: status %d, \"%s\"",
                    (long long)outcome.failed_step, call->function->name, steps[outcome.kind], flaw,
                    call->status, call->context ? call->context->failure.text : "");
    return !flaw;
}

/* Whether a failure would show afterwards: to a callback, in a profile or a file, or in the choice
 * of device. */
static bool leaves_traces(const risq_context *context)
{
    return context &&
           (context->options.progress || context->options.warning || context->options.checkpoints ||
            context->profile || context->requested == DEVICE_AUTO);
}

static bool is_brief(void)
{
    return test_run.wanted == SWEEPS_FOR_CARD && !is_long_run();
}

static fault_plan plan_for(const public_call *call)
{
    public_function *function = call->function;
    const effort *limits = is_long_run() ? &LONG : &QUICK;
    int64_t lines = test_run.wanted == SWEEPS_FOR_CARD ? CARD_LINES : OTHER_LINES;
    if (test_run.wants_every_step && !is_repeatable(call))
        report_flaw("%s cannot be made again, so it needs a scenario", function->name);
    if (test_run.wanted == NO_SWEEPS || counted.other_threads != test_run.other_threads ||
        !is_repeatable(call))
        return (fault_plan){0};
    if (test_run.wants_every_step)
        return (fault_plan){.nth = 1, .lines = is_brief() ? lines : 0};
    if (test_run.wanted == SWEEPS_IF_ASKED || leaves_traces(call->context) ||
        function->idle_calls >= limits->idle_calls)
        return (fault_plan){0};
    function->idle_calls++;
    return (fault_plan){.nth = 1,
                        .is_of_card = is_brief(),
                        .lines = lines,
                        .full_work = function->was_called ? 0 : limits->full_work,
                        .most_work = limits->most_work};
}

static void begin_first_attempt(public_call *call)
{
    if (calls.depth++ > 0 || omp_in_parallel()) {
        calls.inner_steps = 0;
        return;
    }
    calls.outermost = call;
    calls.return_address = call->return_address;
    calls.is_exempt = test_run.caller && call->context != test_run.caller && !has_workers_set(call);
    if (calls.is_exempt)
        return;
    if (!has_plan())
        call->plan = plan_for(call);
    call->is_judged = has_plan() ? !outcome_so_far().failed_step : call->plan.nth;
    if (call->is_judged)
        call->before = state_of(call);
    if (call->plan.nth)
        set_plan(call->plan);
}

static bool goes_on_sweeping(public_call *call)
{
    public_function *function = call->function;
    fault_outcome outcome = set_plan((fault_plan){0});
    call->has_gaps |= outcome.was_passed_over;
    function->was_called |= !outcome.failed_step && call->status == RISQ_OK;
    if (!outcome.failed_step) {
        if (call->status == RISQ_OK && !outcome.was_too_costly && !call->plan.is_of_card)
            function->reached = MAX(function->reached, call->has_gaps ? EVERY_LINE : EVERY_STEP);
        test_run.calls_swept++;
        return false;
    }
    function->idle_calls = 0;
    if (!judge(call, outcome)) {
        test_run.calls_swept++;
        return false;
    }
    /* A handle that has kept some room takes fewer steps the next time. */
    bool starts_again = call->plan.lines && !call->plan.full_work && is_among(call, CHANGING);
    call->plan.nth = starts_again ? 1 : outcome.failed_step + 1;
    call->before = state_of(call);
    set_plan(call->plan);
    return true;
}

/* For a call under a plan that is not its own. */
static bool is_made_again(public_call *call)
{
    fault_outcome outcome = outcome_so_far();
    call->is_judged = false;
    call->function->is_in_scenario |= test_run.caller && call->status == RISQ_OK;
    /* Workers' calls overlap, and those that did not meet the failure only lose touch. */
    if (!outcome.failed_step || (has_workers_set(call) && outcome.call != call))
        return false;
    return judge(call, outcome) && test_run.caller && is_repeatable(call);
}

bool needs_attempt(public_call *call)
{
    if (call->attempts++ == 0) {
        begin_first_attempt(call);
        return true;
    }
    if (call->is_judged && (call->plan.nth ? goes_on_sweeping(call) : is_made_again(call)))
        return true;
    if (--calls.depth == 0)
        calls = (open_calls){0};
    return false;
}

void begin_full_sweeps(void)
{
    test_run.wants_every_step = true;
    test_run.calls_swept = 0;
}

risq_status end_full_sweeps(risq_status status)
{
    test_run.wants_every_step = false;
    if (!test_run.calls_swept && test_run.wanted != NO_SWEEPS)
        report_flaw("a SWEEP has swept no public call");
    return status;
}

static risq_status play_once(risq_context *context, risq_context *caller, scenario_body *play,
                             void *state, fault_plan plan, fault_outcome *outcome, uint64_t *parity)
{
    scope_mark mark = scope_open(context);
    uint64_t earlier = exchange_parity(0);
    test_run.caller = caller;
    set_plan(plan);
    risq_status status = play(context, caller, state);
    *outcome = set_plan((fault_plan){0});
    test_run.caller = NULL;
    *parity = exchange_parity(earlier);
    scope_close(context, mark);
    return status;
}

risq_status sweep_scenario(risq_context *context, risq_context *caller, scenario_body *play,
                           void *state)
{
    static int64_t lines = SCENARIO_LINES;
    bool is_full = is_long_run() || (test_run.wants_every_step && !is_brief());
    fault_plan plan = {.nth = 1, .is_of_card = is_brief(), .lines = is_full ? 0 : lines++};
    fault_outcome outcome;
    uint64_t expected, parity;
    for (int i = 0; i < public_function_count; i++)
        public_functions[i].is_in_scenario = false;
    TRY(play_once(context, caller, play, state, (fault_plan){.nth = INT64_MAX}, &outcome,
                  &expected));
    if (expected)
        record_for_parity(&expected, sizeof expected);
    if (test_run.wanted == NO_SWEEPS)
        return RISQ_OK;
    do {
        risq_status status = play_once(context, caller, play, state, plan, &outcome, &parity);
        if (status == RISQ_OK && parity != expected)
            status = FAIL(context, RISQ_INVALID, "other bits than with no failure");
        if (!outcome.failed_step ||
            (status != RISQ_OUT_OF_MEMORY && status != RISQ_IO_ERROR && status != RISQ_CANCELLED))
            TRY(locate(context, status, "after step %lld failed", (long long)outcome.failed_step));
        plan.nth = outcome.failed_step + 1;
    } while (outcome.failed_step && !test_run.flaw[0]);
    for (int i = 0; i < public_function_count; i++) {
        public_function *function = &public_functions[i];
        if (function->is_in_scenario && !plan.is_of_card)
            function->reached = MAX(function->reached, plan.lines ? EVERY_LINE : EVERY_STEP);
    }
    test_run.calls_swept++;
    return RISQ_OK;
}

static void note_fork(void)
{
    counted.other_threads++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

static bool are_sweeps_off(void)
{
    const char *choice = getenv("RISQ_TEST_SWEEPS");
    return choice && strcmp(choice, "0") == 0;
}

void begin_sweeps(sweeping wanted)
{
    for (int i = 0; i < public_function_count; i++) {
        public_functions[i].idle_calls = 0;
        public_functions[i].was_called = false;
    }
    test_run.wanted = are_sweeps_off() ? NO_SWEEPS : wanted;
    test_run.blocks = counted.blocks;
    test_run.card_arrays = counted.card_arrays;
    test_run.other_threads = counted.other_threads;
    test_run.flaw[0] = '\0';
}

const char *end_sweeps(void)
{
    set_plan((fault_plan){0});
    test_run.wants_every_step = false;
    if (counted.blocks > test_run.blocks || counted.card_arrays != test_run.card_arrays)
        report_flaw("it leaked %lld blocks on the host and %lld on the card",
                    (long long)(counted.blocks - test_run.blocks),
                    (long long)(counted.card_arrays - test_run.card_arrays));
    return test_run.flaw[0] ? test_run.flaw : NULL;
}

void record_coverage(void)
{
    if (are_sweeps_off())
        return; /* a run beside this one may have left a record */
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s.txt", COVERAGE_FOLDER, program_invocation_short_name);
    FILE *file = fopen(path, "we");
    for (int i = 0; file && i < public_function_count; i++)
        if (public_functions[i].reached != NOT_SWEPT)
            fprintf(file, "%s: every %s\n", public_functions[i].name,
                    public_functions[i].reached == EVERY_STEP ? "step" : "line");
    if (!file || fclose(file) != 0)
        perror(path);
}
