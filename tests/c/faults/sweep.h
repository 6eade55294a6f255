/* Sweeps of public calls. wrap_calls.cmake gives every public function that returns a status a
 * wrapper, which the linker puts in its place:
 *
 *     public_call call = {&function, context, ...};
 *     while (needs_attempt(&call))
 *         call.status = __real_risq_model_fit(context, ...);
 *     return call.status;
 *
 * So a test's call is made to fail at one step after another, and is judged each time, before the
 * attempt that the test sees. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults/plan.h"

enum { MOST_OUTPUTS = 4 };

typedef enum coverage { NOT_SWEPT, EVERY_LINE, EVERY_STEP } coverage;

typedef struct public_function {
    const char *name;
    coverage reached; /* by a call that then succeeded */
    int idle_calls;   /* the latest of this test's, which had nothing new to fail */
    bool was_called;  /* by this test */
    bool is_in_scenario;
} public_function;

extern public_function public_functions[];
extern const int public_function_count;

/* What a failure must leave as it was. */
typedef struct call_state {
    uint64_t outputs;
    uint64_t file;
    int64_t renames;
    int64_t held; /* blocks and card arrays */
    int64_t descriptors;
    int64_t temporary_files;
    int64_t connections;
    risq_context_options options;
} call_state;

typedef struct public_call {
    public_function *function;
    const void *return_address;
    risq_context *context; /* may be NULL, as may `path` */
    const char *path;
    struct {
        const void *place;
        size_t size;
    } outputs[MOST_OUTPUTS];
    risq_status status;

    int64_t attempts;
    bool is_judged;
    fault_plan plan; /* none unless it is being swept */
    bool has_gaps;   /* some step has not failed */
    call_state before;
} public_call;

bool needs_attempt(public_call *call);

/* A real card is slow to start each attempt, so but for long runs it has fewer. */
typedef enum sweeping { NO_SWEEPS, SWEEPS_IF_ASKED, ALL_SWEEPS, SWEEPS_FOR_CARD } sweeping;

/* Around each test, while it has no contexts. The second gives its first flaw, or NULL. */
void begin_sweeps(sweeping wanted);
const char *end_sweeps(void);

/* Writes the functions that this program has swept, for check_coverage.cmake. */
void record_coverage(void);

#endif
