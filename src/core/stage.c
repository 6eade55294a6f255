/* The stages of a call: named in messages, shown to Nsight, and told to the profile. */
#include "core/device.h"
#include "core/profile.h"
#include "core/ranges.h"

const char *current_stage(const risq_context *context)
{
    int depth = MIN(context->stages.depth, MOST_OPEN_STAGES);
    return depth ? context->stages.open[depth - 1] : "risq";
}

void note_memory(risq_context *context)
{
    if (context->device == RISQ_HOST || !is_listening(context->profile))
        return;
    profile_note_memory(context->profile, bytes_held(context),
                        context->backend->bytes_reserved(context->on.connection));
}

/* The card's errors last, so one that is dropped here is met by the next wait. */
static void settle(risq_context *context)
{
    if (!is_listening(context->profile))
        return;
    char unreported[MESSAGE_SIZE];
    executor on = context->on;
    on.message = unreported;
    (void)context->backend->wait(&on);
    profile_add_bytes(context->profile, &context->stages.told, &context->usage);
    context->stages.told = context->usage;
}

void begin_stage(risq_context *context, const char *name)
{
    bool is_call = context->stages.depth == 0;
    if (is_call)
        context->stages.told = context->usage;
    else
        settle(context);
    if (context->stages.depth < MOST_OPEN_STAGES)
        context->stages.open[context->stages.depth] = name;
    context->stages.depth++;
    push_range(name);
    profile_enter(context->profile, name, is_call);
    note_memory(context);
}

void end_stage(risq_context *context)
{
    settle(context);
    profile_leave(context->profile);
    pop_range();
    context->stages.depth--;
}
