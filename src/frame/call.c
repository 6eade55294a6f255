#include "frame/call.h"

risq_status start_frame_call(risq_context *context, const risq_frame **frame, double seconds_a_row,
                             risq_device *home)
{
    if (!*frame)
        return FAIL(context, RISQ_INVALID, "frame must not be NULL");
    TRY(require_dense(context, *frame));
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
