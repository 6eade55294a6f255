#include "frame/select.h"

#include "frame/ops.h"

risq_status list_true_rows(risq_context *context, const column_view *condition, int64_t count,
                           selection *chosen)
{
    int64_t words = ceiling_division(count, 32);
    uint32_t *marks;
    int32_t *tallies;
    TRY(SCRATCH(context, marks, words));
    TRY(SCRATCH(context, tallies, words + 1));
    TRY(RUN(context, frame, mark_true, .condition = *condition, .marks = marks, .tallies = tallies,
            .rows = count, .count = words));
    return select_marked(context, marks, tallies, words, chosen);
}

risq_status frame_where(risq_context *context, const risq_frame *frame,
                        const column_view *condition, const risq_frame **kept)
{
    selection chosen;
    TRY(list_true_rows(context, condition, frame->rows, &chosen));
    *kept = frame;
    return chosen.count == frame->rows
               ? RISQ_OK
               : frame_take(context, frame, chosen.rows, chosen.count, kept);
}
