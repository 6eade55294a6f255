#include "frame/call.h"

risq_status check_frame(risq_context *context, const risq_frame *frame)
{
    REQUIRE(context, frame);
    return require_dense(context, frame);
}

risq_status start_in_place(risq_context *context, const risq_frame *frame)
{
    TRY(check_frame(context, frame));
    return stay_on_device(context, frame->device);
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
