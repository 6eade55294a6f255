/* Which step of the library fails. The linker sends every step that can to this folder (--wrap),
 * where it is counted and asks must_fail. */
#ifndef TESTS_FAULTS_PLAN_H
#define TESTS_FAULTS_PLAN_H

#include "core/context.h"

typedef enum step_kind {
    HOST_ALLOCATION,
    CARD_ALLOCATION,
    THREAD_START,
    FILE_OPERATION,
    CHANCE_TO_CANCEL,
    STEP_KINDS
} step_kind;

/* One step fails: the first from the nth on that the other fields allow. */
typedef struct fault_plan {
    int64_t nth;       /* 0 for none */
    bool is_by_hand;   /* the steps are all allocations; otherwise, all steps of public calls */
    bool is_of_card;   /* only a card's allocation may fail */
    int64_t lines;     /* if not 0, a line on the stack must be new to the sweeps of that number */
    int64_t most_work; /* if not 0, nothing fails once the steps have cost about that many µs */
    int64_t full_work; /* until they have cost that many, a step needs no new line */
} fault_plan;

typedef struct fault_outcome {
    int64_t failed_step; /* 0 if none has */
    step_kind kind;
    const void *call; /* the public call of the thread where it did */
    bool was_in_team; /* of threads that share the call's work */
    bool was_too_costly;
    bool was_passed_over; /* some step, for having no new line */
} fault_outcome;

/* Gives what became of the plan before. */
fault_outcome set_plan(fault_plan next);
fault_outcome outcome_so_far(void);
bool has_plan(void);

/* `size` is an allocation's. */
bool must_fail(step_kind kind, int64_t size);

/* Whether this thread's steps count under the plan. */
bool is_under_plan(step_kind kind);

/* Whether an earlier attempt has already been this way, or this one has met its failure. */
RISQ_API bool is_retracing(void);

/* The public calls that are open on this thread. */
typedef struct open_calls {
    int depth;
    const void *outermost;
    bool is_exempt;             /* it only serves a scenario */
    const void *return_address; /* of that one */
    int64_t inner_steps;        /* since the library made a public call of its own */
} open_calls;

extern _Thread_local open_calls calls;

/* What is held, and what has been done, since the program began. */
typedef struct tally {
    _Atomic int64_t blocks;
    _Atomic int64_t card_arrays;
    _Atomic int64_t connections;
    _Atomic int64_t descriptors;
    _Atomic int64_t temporary_files;
    _Atomic int64_t renames;
    _Atomic int64_t other_threads; /* that a test has started, or processes that it has forked */
} tally;

extern tally counted;

/* Fails the test that is running, with the first such message. */
void report_flaw(const char *format, ...) PRINTF_LIKE(1);

#endif
