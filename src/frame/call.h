/* How a public operation on a frame starts and ends. */
#ifndef FRAME_CALL_H
#define FRAME_CALL_H

#include "column/frame.h"
#include "core/checks.h"

#define SORT_SECONDS_A_ROW 30e-9

/* Refuses NULL and a sparse frame. */
risq_status check_frame(risq_context *context, const risq_frame *frame);

/* The same, and goes to the frame's device: for work that never repays moving it. */
risq_status start_in_place(risq_context *context, const risq_frame *frame);

/* Checks the frame, chooses the device, and replaces `*frame` by its copy there.
 * `seconds_a_row`, on one core, guides "auto". `home` gets the device that it came from. */
risq_status start_frame_call(risq_context *context, const risq_frame **frame, double seconds_a_row,
                             risq_device *home);

/* Gives the caller `made`, on the device `home`. */
risq_status finish_frame_call(risq_context *context, const risq_frame *made, risq_device home,
                              risq_frame **result);

#endif
