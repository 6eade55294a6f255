/* Drawing rows at random. */
#ifndef FRAME_SAMPLE_H
#define FRAME_SAMPLE_H

#include "core/context.h"

/* The rows of risq_frame_sample without replacement, on the current device and in the scope. */
risq_status draw_distinct_rows(risq_context *context, int64_t population, int64_t count,
                               uint64_t seed, int32_t **rows);

#endif
