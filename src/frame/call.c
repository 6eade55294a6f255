#include "frame/call.h"

risq_status check_frame(risq_context *context, const risq_frame *frame)
{
    REQUIRE(context, frame);
    return require_dense(context, frame);
}

risq_status start_in_place(risq_context *context, const risq_frame *frame)
{
    TRY(check_frame(context, frame));
    context->usage.device = frame->device;
    return use_device(context, frame->device);
}

risq_status check_list(risq_context *context, const char *name, const void *items, int64_t count)
{
    if (count < 0)
        return FAIL(context, RISQ_INVALID, "the count of %s must not be negative", name);
    if (count > 0 && !items)
        return FAIL(context, RISQ_INVALID, "%s must not be NULL", name);
    return RISQ_OK;
}

risq_status start_frame_call(risq_context *context, const risq_frame **frame, double seconds_a_row,
                             risq_device *home)
{
    TRY(check_frame(context, *frame));
    *home = (*frame)->device;
    TRY(choose_device(context, *home, seconds_a_row * (double)(*frame)->rows));
    return frame_move(context, *frame, context->device, frame);
}

risq_status finish_frame_call(risq_context *context, const risq_frame *made, risq_device home,
                              risq_frame **result)
{
    TRY(frame_move(context, made, home, &made));
    return hand_over(context, made, result);
}
