/* The context from inside: the life of a public call, and running ops. */
#ifndef CORE_CONTEXT_H
#define CORE_CONTEXT_H

#include "core/backend.h"
#include "core/notice.h"
#include "core/object.h"

RISQ_BEGIN

enum { MOST_CARDS = 64, PATH_SIZE = 4096, MOST_OPEN_STAGES = 16 };

/* What the `device` option can ask for besides the host and one card. */
enum { DEVICE_AUTO = -2, DEVICE_ANY_CARD = -3 };

typedef struct host_pool host_pool;
typedef struct session session;

/* An array of at least `least_size` bytes that would leave less than `keep_free` on the card goes
 * to pinned host memory. Ops use it there as usual, at the speed of the link, so it suits arrays
 * that are gone through in order. A `least_size` of 0 spills nothing. */
typedef struct spill_rule {
    int64_t least_size;
    int64_t keep_free;
} spill_rule;

typedef struct progress_report {
    const char *stage; /* NULL for none */
    int64_t done;
    int64_t total;
} progress_report;

struct risq_context {
    object scope;
    risq_context_options options; /* without its text and profile, which have fields of their own */
    risq_device requested;
    char plugin[PATH_SIZE];

    /* Where ops run now. Every public call starts on the host. */
    risq_device device;
    const backend *backend;
    executor on;
    spill_rule spill;     /* none at first */
    risq_workers workers; /* a count of 0 until the call joins them */

    host_pool *pool; /* NULL until a large host array is wanted */
    session *sessions[MOST_CARDS];
    bool has_no_card; /* "auto" has looked, and does not look again */
    risq_usage usage;
    progress_report progress; /* the latest */
    /* While it is set, the caller hears this instead: a piece's steps all report the pieces done.
     */
    const progress_report *outer_progress;
    struct {
        double seconds; /* that may pass without a report */
        double due;     /* 0 until the call first looks at the clock */
        /* Set by steps that could not be undone if they stopped anywhere but at their own reports.
         */
        bool is_held;
    } pulse;
    const warning_sink *warnings; /* NULL for the caller's callback */
    int quiet_depth;
    struct {
        const char *open[MOST_OPEN_STAGES]; /* the public call's name, and then those within it */
        int depth;
        risq_usage told; /* the part of `usage` that the profile has heard of */
    } stages;
    risq_profile *profile;  /* may be NULL */
    const object *openblas; /* NULL until primitives/openblas.c loads it */
    kept_notice failure;
};

/* RISQ_CANCELLED if the caller wants to stop. */
risq_status report_progress(risq_context *context, const char *stage, int64_t done, int64_t total);

/* The same within a long step: repeats the latest report. */
risq_status check_cancelled(risq_context *context);

/* The same if the latest report is a while ago. Every op ends with it, so only a driver's own long
 * loops need it. It costs a few nanoseconds. */
risq_status report_if_due(risq_context *context);

/* The same for a loop whose turns cost little more than reading the clock. `row` counts them. */
static inline risq_status report_at_row(risq_context *context, int64_t row)
{
    enum { ROWS_A_LOOK = 4096 };
    return row % ROWS_A_LOOK == 0 ? report_if_due(context) : RISQ_OK;
}

/* `TRY(IN_STAGE(context, "binning", bin_rows(context, ...)))` names a step for the profile, Nsight
 * and messages about memory. Stages nest. None may be recorded, and core/advice.c knows the usual
 * names. */
#define IN_STAGE(context, name, body) (begin_stage(context, name), after_stage(context, body))

void begin_stage(risq_context *context, const char *name);
void end_stage(risq_context *context);
const char *current_stage(const risq_context *context);

static inline risq_status after_stage(risq_context *context, risq_status status)
{
    end_stage(context);
    return status;
}

void describe_host_shortage(risq_context *context, double bytes);

static inline risq_status out_of_host_memory(risq_context *context, double bytes)
{
    describe_host_shortage(context, bytes);
    return RISQ_OUT_OF_MEMORY;
}

/* The whole body of a public function: `return PUBLIC_CALL(context, transform(context, ...));`.
 * It waits for the device and releases the scope. Public functions do not call one another. */
#define PUBLIC_CALL(context, body) \
    ((context) ? (begin_call(context, __func__), end_call(context, body)) : RISQ_INVALID)

void begin_call(risq_context *context, const char *name);
risq_status end_call(risq_context *context, risq_status status);

/* The last step of a call that returns a handle: gives the caller a reference to `result`
 * through `handle`, the address of a pointer. */
risq_status hand_over(risq_context *context, const void *result, void *handle);

/* For a `_defaults` function: copies the first `size` bytes of `defaults`, and sets the size. */
void write_sized(void *target, size_t size, const void *defaults, size_t full_size);

/* Lays a caller's sized struct, which may be NULL or from an older release, over `target`, which
 * holds the defaults. */
risq_status read_sized(risq_context *context, const void *given, void *target, size_t full_size);

/* `TRY(RUN(context, primitives, gather, .source = values, .rows = order, ...))` */
#define RUN(context, domain, name, ...) \
    RUN_WITH(context, domain, name, (&(name##_args){__VA_ARGS__}))

/* The same with a pointer to the op's arguments. */
#define RUN_WITH(context, domain, name, args)                                  \
    finish_op(context, #name,                                                  \
              ((const domain##_ops *)(context)->backend->ops[DOMAIN_##domain]) \
                  ->name(start_op(context, #name), args))

const executor *start_op(risq_context *context, const char *name);
risq_status finish_op(risq_context *context, const char *name, risq_status status);

RISQ_END

#endif
