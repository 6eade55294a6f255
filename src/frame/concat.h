#ifndef FRAME_CONCAT_H
#define FRAME_CONCAT_H

#include "column/frame.h"

/* As risq_frame_concat, in the scope. It goes to the first frame's device. */
risq_status frames_concatenate(risq_context *context, const risq_frame *const *frames,
                               int64_t count, risq_frame **whole);

#endif
