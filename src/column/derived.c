/* Frames made from another: of some of its rows, without a value, or under other names. */
#include "column/sparse.h"

risq_status column_places(risq_context *context, const risq_column *integers, const char *name,
                          int64_t end, const risq_column **places)
{
    if (!type_is_integer(integers->view.type))
        return FAIL(context, RISQ_INVALID, "%s must be integers, not %s", name,
                    type_name(integers->view.type));
    risq_column *made;
    uint64_t lanes[REDUCTION_LANES];
    TRY(column_move(context, integers, context->device, &integers));
    TRY(column_allocate(context, RISQ_INT32, integers->rows, &made));
    REDUCE(context, lanes, column, read_places, .source = integers->view, .end = end,
           .places = made->values->memory, .count = integers->rows);
    if (lanes[0])
        return FAIL(context, RISQ_INVALID, "%s must be from 0 to %lld, but item %lld is not", name,
                    (long long)end - 1, first_faulty_row(lanes[0]) + 1);
    *places = made;
    return RISQ_OK;
}

risq_status frame_overlay(risq_context *context, const risq_frame *frame, const risq_frame *changes,
                          const risq_frame **changed)
{
    risq_frame *made;
    TRY(frame_create(context, frame->rows, frame->device, &made));
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *other = frame_find(changes, frame->names[i]);
        TRY(frame_add(context, made, frame->names[i], other ? other : frame->columns[i]));
    }
    for (int64_t i = 0; i < changes->width; i++)
        if (!frame_find(frame, changes->names[i]))
            TRY(frame_add(context, made, changes->names[i], changes->columns[i]));
    *changed = made;
    return RISQ_OK;
}

risq_status frame_slice(risq_context *context, const risq_frame *frame, int64_t begin,
                        int64_t count, const risq_frame **slice)
{
    risq_frame *made;
    TRY(frame_create(context, count, frame->device, &made));
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *column;
        TRY(column_slice(context, frame->columns[i], begin, count, &column));
        TRY(frame_add(context, made, frame->names[i], column));
    }
    *slice = made;
    return RISQ_OK;
}

static risq_status take(risq_context *context, const risq_frame *frame, const risq_column *rows,
                        risq_frame **taken)
{
    REQUIRE(context, frame);
    REQUIRE(context, rows);
    TRY(stay_on_device(context, frame->device));
    TRY(column_places(context, rows, "rows", frame->rows, &rows));
    TRY(frame_take(context, frame, rows->view.values, rows->rows, &frame));
    return hand_over(context, frame, taken);
}

risq_status risq_frame_take(risq_context *context, const risq_frame *frame, const risq_column *rows,
                            risq_frame **taken)
{
    return PUBLIC_CALL(context, take(context, frame, rows, taken));
}

risq_status mask_value(risq_context *context, double value, const risq_column **column)
{
    const column_view *view = &(*column)->view;
    if (!type_is_number(view->type))
        return RISQ_OK;
    risq_column *masked;
    buffer *bitmap;
    TRY(buffer_create(context, ceiling_division((*column)->rows, 8), &bitmap));
    TRY(RUN(context, column, pack_bitmap, .source = *view, .meaning = BIT_IS_NUMBER,
            .has_sentinel = true, .sentinel = view->type == RISQ_FLOAT32 ? (float)value : value,
            .bitmap = bitmap->memory, .bits = (*column)->rows, .count = bitmap->size));
    TRY(column_share(context, *column, &masked));
    *column = masked;
    return column_set_validity(context, masked, bitmap, 0);
}

static risq_status mask_frame(risq_context *context, const risq_frame *frame, double value,
                              const risq_frame **masked)
{
    if (frame->sparse) {
        sparse_rows rows = *frame->sparse;
        rows.absent = value == 0 ? the_nan() : rows.absent;
        TRY(mask_value(context, value, &rows.values));
        return sparse_create(context, frame->names, frame->width, rows, masked);
    }
    risq_frame *made;
    TRY(frame_create(context, frame->rows, frame->device, &made));
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *column = frame->columns[i];
        TRY(mask_value(context, value, &column));
        TRY(frame_add(context, made, frame->names[i], column));
    }
    *masked = made;
    return RISQ_OK;
}

static risq_status without_value(risq_context *context, const risq_frame *frame, double value,
                                 risq_frame **masked)
{
    REQUIRE(context, frame);
    TRY(use_device(context, frame->device));
    if (!is_nan(value))
        TRY(mask_frame(context, frame, value, &frame));
    return hand_over(context, frame, masked);
}

risq_status risq_frame_without_value(risq_context *context, const risq_frame *frame, double value,
                                     risq_frame **masked)
{
    return PUBLIC_CALL(context, without_value(context, frame, value, masked));
}

static risq_status rename_frame(risq_context *context, const risq_frame *frame,
                                const char *const *names, risq_frame **renamed)
{
    REQUIRE(context, frame);
    const risq_frame *made;
    context->usage.device = frame->device;
    for (int64_t i = 0; i < frame->width; i++) {
        REQUIRE(context, names);
        REQUIRE(context, names[i]);
    }
    if (frame->sparse) {
        TRY(sparse_create(context, names, frame->width, *frame->sparse, &made));
        return hand_over(context, made, renamed);
    }
    risq_frame *dense;
    TRY(frame_create(context, frame->rows, frame->device, &dense));
    for (int64_t i = 0; i < frame->width; i++)
        TRY(frame_add(context, dense, names[i], frame->columns[i]));
    return hand_over(context, dense, renamed);
}

risq_status risq_frame_rename(risq_context *context, const risq_frame *frame,
                              const char *const *names, risq_frame **renamed)
{
    return PUBLIC_CALL(context, rename_frame(context, frame, names, renamed));
}
