#include "core/context.h"

#include <stdlib.h>

#include "core/cpu.h"
#include "core/device.h"
#include "core/host.h"
#include "core/host_pool.h"
#include "core/ranges.h"

enum { MOST_THREADS = 1024 };

static const double PULSE_SECONDS = 0.1;

const char *risq_version(void)
{
    return RISQ_VERSION;
}

static risq_status tell_latest(risq_context *context)
{
    static const progress_report unnamed = {"computing", 0, 1};
    const risq_context_options *options = &context->options;
    const progress_report *latest = context->progress.stage ? &context->progress : &unnamed;
    const progress_report *told = context->outer_progress ? context->outer_progress : latest;
    if (!options->progress)
        return RISQ_OK;
    if (!options->progress(options->user, told->stage, told->done, told->total))
        return FAIL(context, RISQ_CANCELLED, "cancelled during %s", latest->stage);
    context->pulse.due = rough_clock_seconds() + context->pulse.seconds;
    return RISQ_OK;
}

risq_status report_progress(risq_context *context, const char *stage, int64_t done, int64_t total)
{
    context->progress = (progress_report){stage, done, total};
    return tell_latest(context);
}

risq_status check_cancelled(risq_context *context)
{
    return context->progress.stage ? tell_latest(context) : report_if_due(context);
}

risq_status report_if_due(risq_context *context)
{
    if (!context->options.progress || context->pulse.is_held)
        return RISQ_OK;
    double now = rough_clock_seconds();
    if (context->pulse.due == 0)
        context->pulse.due = now + context->pulse.seconds;
    return now < context->pulse.due ? RISQ_OK : tell_latest(context);
}

static void reset(risq_context *context)
{
    forget_failure(context);
    context->progress = (progress_report){0};
    context->pulse.due = 0;
    context->pulse.is_held = false;
    context->spill = (spill_rule){0};
    context->workers = (risq_workers){0};
    context->usage = (risq_usage){.size = sizeof context->usage, .device = RISQ_HOST};
    use_host(context);
}

void begin_call(risq_context *context, const char *name)
{
    reset(context);
    begin_stage(context, name);
}

risq_status end_call(risq_context *context, risq_status status)
{
    /* After a failure, queued work must still end before the caller frees its inputs, but the
     * first message is the one to keep. */
    char unreported[MESSAGE_SIZE];
    if (status != RISQ_OK)
        context->on.message = unreported;
    risq_status waited = use_device(context, RISQ_HOST);
    context->on.message = context->failure.text;
    scope_close(context, NULL);
    end_stage(context);
    return status != RISQ_OK ? status : waited;
}

risq_status hand_over(risq_context *context, const void *result, void *handle)
{
    if (!handle)
        return FAIL(context, RISQ_INVALID, "the pointer for the result must not be NULL");
    TRY(use_device(context, RISQ_HOST));
    retain(result);
    memcpy(handle, &result, sizeof result);
    return RISQ_OK;
}

void write_sized(void *target, size_t size, const void *defaults, size_t full_size)
{
    if (!target || size < sizeof size)
        return;
    memset(target, 0, size);
    memcpy(target, defaults, MIN(size, full_size));
    memcpy(target, &size, sizeof size);
}

risq_status read_sized(risq_context *context, const void *given, void *target, size_t full_size)
{
    if (!given)
        return RISQ_OK;
    size_t size;
    memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > full_size)
        return FAIL(context, RISQ_INVALID,
                    "a struct says that its size is %zu bytes, and this library's has %zu. Fill it "
                    "with its _defaults function, or set its size, and build against risq %s or "
                    "older.",
                    size, full_size, RISQ_VERSION);
    memcpy(target, given, size);
    memcpy(target, &full_size, sizeof full_size);
    return RISQ_OK;
}

const executor *start_op(risq_context *context, const char *name)
{
    push_range(name);
    if (context->backend->before_op)
        context->backend->before_op(&context->on);
    if (context->device == RISQ_HOST && context->options.progress)
        context->on.watcher = context;
    return &context->on;
}

risq_status finish_op(risq_context *context, const char *name, risq_status status)
{
    const backend *current = context->backend;
    risq_status checked = current->after_op ? current->after_op(&context->on, name) : RISQ_OK;
    context->on.watcher = NULL;
    pop_range();
    TRY(status != RISQ_OK ? status : checked);
    return report_if_due(context);
}

void risq_context_defaults(risq_context_options *options, size_t size)
{
    write_sized(options, size, &(risq_context_options){.device = "auto"}, sizeof *options);
}

risq_status risq_context_create(risq_context **context)
{
    if (!context)
        return RISQ_INVALID;
    risq_context *created = calloc(1, sizeof *created);
    if (!created)
        return RISQ_OUT_OF_MEMORY;
    created->requested = DEVICE_AUTO;
    created->pulse.seconds = PULSE_SECONDS;
    reset(created);
    *context = created;
    return RISQ_OK;
}

static risq_status configure(risq_context *context, const risq_context_options *given)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    TRY(read_sized(context, given, &options, sizeof options));
    if (options.threads < 0 || options.threads > MOST_THREADS)
        return FAIL(context, RISQ_INVALID, "threads must be from 1 to %d, not %d", MOST_THREADS,
                    options.threads);
    if (options.memory_limit < 0)
        return FAIL(context, RISQ_INVALID, "memory_limit must be a number of bytes, or 0 for none");
    if (options.repeated_rows < 0 || (options.repeated_rows > 0 && !options.is_part))
        return FAIL(context, RISQ_INVALID, "repeated_rows must be 0, or more with is_part");
    const char *plugin = options.plugin ? options.plugin : "";
    if (strlen(plugin) >= PATH_SIZE)
        return FAIL(context, RISQ_INVALID, "the plugin's path is over %d bytes long", PATH_SIZE);
    TRY(parse_device(context, options.device, &context->requested));
    memcpy(context->plugin, plugin, strlen(plugin) + 1);
    if (options.profile)
        retain(options.profile);
    release(context->profile);
    context->profile = options.profile;
    options.device = options.plugin = NULL;
    options.profile = NULL;
    context->options = options;
    return RISQ_OK;
}

/* It is no stage, which would begin in one profile and end in another. */
risq_status risq_context_configure(risq_context *context, const risq_context_options *options)
{
    if (!context)
        return RISQ_INVALID;
    reset(context);
    return configure(context, options);
}

void risq_context_free(risq_context *context)
{
    if (!context)
        return;
    for (int card = 0; card < MOST_CARDS; card++)
        release(context->sessions[card]);
    pool_close(context->pool);
    release(context->pool);
    release(context->profile);
    release(context->openblas);
    free(context);
}

const risq_usage *risq_context_usage(const risq_context *context)
{
    return &context->usage;
}
