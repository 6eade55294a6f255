/* Frames end to end. */
#include "frame/concat.h"

#include "frame/call.h"
#include "risq/frame_operations.h"

static risq_status check_same_names(risq_context *context, const risq_frame *const *frames,
                                    int64_t first, int64_t other)
{
    for (int swap = 0; swap < 2; swap++) {
        int64_t has = swap ? other : first, lacks = swap ? first : other;
        for (int64_t i = 0; i < frames[has]->width; i++)
            if (!frame_find(frames[lacks], frames[has]->names[i]))
                return FAIL(
                    context, RISQ_INVALID,
                    "frame %lld has a column \"%.200s\", and frame %lld has not. Select the "
                    "same columns from each.",
                    (long long)has + 1, frames[has]->names[i], (long long)lacks + 1);
    }
    return RISQ_OK;
}

static risq_status concat_column(risq_context *context, const risq_frame *const *frames,
                                 int64_t count, const char *name, risq_frame *whole)
{
    scope_mark mark = scope_open(context);
    const risq_column **parts, *column;
    int64_t part_count = 0;
    TRY(HOST_SCRATCH(context, parts, count));
    for (int64_t i = 0; i < count; i++)
        if (frames[i]->width > 0)
            TRY(column_move(context, frame_find(frames[i], name), whole->device,
                            &parts[part_count++]));
    TRY(locate(context, column_concatenate(context, parts, part_count, &column),
               "column \"%.200s\"", name));
    TRY(frame_add(context, whole, name, column));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status frames_concatenate(risq_context *context, const risq_frame *const *frames,
                               int64_t count, risq_frame **whole)
{
    TRY(check_list(context, "frames", frames, count));
    if (count == 0)
        return FAIL(context, RISQ_INVALID, "there are no frames to concatenate");
    int64_t first = 0, rows = 0;
    for (int64_t i = 0; i < count; i++) {
        TRY(check_frame(context, frames[i]));
        if (frames[i]->width == 0)
            continue;
        first = frames[first]->width ? first : i;
        rows += frames[i]->rows;
        TRY(check_same_names(context, frames, first, i));
    }
    risq_frame *made;
    TRY(start_in_place(context, frames[first]));
    TRY(frame_create(context, rows, context->device, &made));
    for (int64_t i = 0; i < frames[first]->width; i++)
        TRY(concat_column(context, frames, count, frames[first]->names[i], made));
    *whole = made;
    return RISQ_OK;
}

static risq_status concat(risq_context *context, const risq_frame *const *frames, int64_t count,
                          risq_frame **result)
{
    risq_frame *made;
    TRY(frames_concatenate(context, frames, count, &made));
    return hand_over(context, made, result);
}

risq_status risq_frame_concat(risq_context *context, const risq_frame *const *frames, int64_t count,
                              risq_frame **result)
{
    return PUBLIC_CALL(context, concat(context, frames, count, result));
}
