/* Choosing rows. Columns and frames are on the current device. */
#ifndef FRAME_FILTER_H
#define FRAME_FILTER_H

#include "column/frame.h"
#include "primitives/primitives.h"

/* Those of the first `count` rows that are true, as view_is_true has it. Waits for the device. */
risq_status list_true_rows(risq_context *context, const column_view *condition, int64_t count,
                           selection *chosen);

/* A byte a row, as a condition. */
static inline column_view view_of_flags(const uint8_t *flags)
{
    return (column_view){.values = flags, .stride = 1, .type = RISQ_BOOL};
}

#endif
