#include "core/recording.h"

#include "core/process.h"

struct recording {
    object base;
    recorded_body *body;
    void *state;
    const backend *backend;
    void *graph; /* NULL where the backend has no graphs, and the body runs again instead */
};

static void free_recording(void *self)
{
    recording *recorded = self;
    if (recorded->graph && !is_forked_child(RESOURCE_CUDA))
        recorded->backend->free_recording(recorded->graph);
}

risq_status record_ops(risq_context *context, recorded_body *body, void *state,
                       const recording **recorded)
{
    recording *made;
    TRY(NEW_OBJECT(context, made));
    made->base.finalize = free_recording;
    made->body = body;
    made->state = state;
    made->backend = context->backend;
    *recorded = made;
    if (!made->backend->begin_recording)
        return RISQ_OK;
    TRY(made->backend->begin_recording(&context->on));
    bool was_held = context->pulse.is_held;
    context->pulse.is_held = true; /* a callback's own CUDA calls would be recorded too */
    risq_status status = body(context, state);
    context->pulse.is_held = was_held;
    risq_status ended = made->backend->end_recording(&context->on, status ? NULL : &made->graph);
    status = status != RISQ_OK ? status : ended;
    /* Any thread that waits for the whole card spoils a recording. The ops are then launched one
     * by one, which also brings back the error if it was a real one. */
    if (status != RISQ_DEVICE_ERROR)
        return status;
    forget_failure(context);
    return RISQ_OK;
}

risq_status replay_ops(risq_context *context, const recording *recorded)
{
    if (recorded->graph)
        return recorded->backend->replay(&context->on, recorded->graph);
    return recorded->body(context, recorded->state);
}
