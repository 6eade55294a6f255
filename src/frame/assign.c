/* Putting given values into a frame: a column, a constant, or something in place of nulls. */
#include "frame/call.h"
#include "frame/cast.h"
#include "frame/ops.h"
#include "risq/frame_operations.h"

static risq_status repeat_row(risq_context *context, const risq_column *value, int64_t rows,
                              const risq_column **repeated)
{
    int32_t *zeros;
    TRY(ZEROED_SCRATCH(context, zeros, rows));
    return column_take(context, value, zeros, rows, repeated);
}

static risq_status with_column(risq_context *context, const risq_frame *frame, const char *name,
                               const risq_column *column, bool repeats, risq_frame **result)
{
    REQUIRE(context, name);
    REQUIRE(context, column);
    TRY(start_in_place(context, frame));
    if (repeats && column->rows != 1)
        return FAIL(context, RISQ_INVALID, "a constant is one row, not %lld",
                    (long long)column->rows);
    TRY(column_move(context, column, frame->device, &column));
    if (repeats)
        TRY(repeat_row(context, column, frame->rows, &column));
    risq_frame *added;
    TRY(frame_create(context, frame->width ? frame->rows : column->rows, frame->device, &added));
    TRY(frame_add(context, added, name, column));
    TRY(frame_overlay(context, frame->width ? frame : added, added, &frame));
    return hand_over(context, frame, result);
}

risq_status risq_frame_with_column(risq_context *context, const risq_frame *frame, const char *name,
                                   const risq_column *column, risq_frame **result)
{
    return PUBLIC_CALL(context, with_column(context, frame, name, column, false, result));
}

risq_status risq_frame_with_constant(risq_context *context, const risq_frame *frame,
                                     const char *name, const risq_column *value,
                                     risq_frame **result)
{
    return PUBLIC_CALL(context, with_column(context, frame, name, value, true, result));
}

/* The code of a host column's one text in `filled`, whose dictionary grows if it must. */
static risq_status code_text(risq_context *context, const risq_column *value, risq_column *filled,
                             uint64_t *bits)
{
    int64_t size;
    const char *text = text_in_row(value, 0, &size);
    int32_t code = dictionary_find(filled->dictionary, text, size);
    if (code < 0) {
        dictionary *grown;
        TRY(dictionary_create(context, &grown));
        TRY(dictionary_merge(context, grown, filled->dictionary, &(int32_t *){NULL}));
        TRY(dictionary_add(context, grown, text, size, &code));
        TRY(column_set_dictionary(context, filled, grown));
    }
    *bits = (uint64_t)code;
    return RISQ_OK;
}

static risq_status fill_column(risq_context *context, const risq_column *value,
                               const risq_column **column)
{
    const risq_column *given = *column;
    risq_type type = given->view.type;
    int64_t missing = 0;
    if (column_may_be_missing(given))
        TRY(column_count_missing(context, given, BIT_IS_NUMBER, &missing));
    if (missing == 0)
        return RISQ_OK;
    TRY(column_move(context, value, context->device, &value));
    if (given->is_untyped)
        return repeat_row(context, value, given->rows, column);
    TRY(locate(context, column_cast(context, value, type, &value), "its fill value"));
    TRY(column_move(context, value, RISQ_HOST, &value));
    if (view_is_missing(&value->view, 0))
        return RISQ_OK;
    risq_column *filled;
    uint64_t bits = load_item(value->view.values, 0, type_width(type));
    TRY(column_allocate(context, type, given->rows, &filled));
    TRY(column_inherit(context, filled, given));
    if (type == RISQ_TEXT)
        TRY(code_text(context, value, filled, &bits));
    *column = filled;
    return RUN(context, frame, fill_missing, .source = given->view, .bits = bits,
               .width = type_width(type), .target = filled->values->memory, .count = given->rows);
}

static risq_status fill_null(risq_context *context, const risq_frame *frame,
                             const risq_frame *values, risq_frame **result)
{
    REQUIRE(context, values);
    TRY(require_dense(context, values));
    if (values->width > 0 && values->rows != 1)
        return FAIL(context, RISQ_INVALID, "the fill values must be one row, not %lld",
                    (long long)values->rows);
    risq_device home;
    risq_frame *filled;
    TRY(start_frame_call(context, &frame, 0, &home));
    TRY(frame_create(context, frame->rows, frame->device, &filled));
    for (int64_t i = 0; i < values->width; i++) {
        const char *name = values->names[i];
        const risq_column *column;
        TRY(frame_require(context, frame, name, &column));
        TRY(locate(context, fill_column(context, values->columns[i], &column), "column \"%.200s\"",
                   name));
        TRY(frame_add(context, filled, name, column));
    }
    TRY(frame_overlay(context, frame, filled, &frame));
    return finish_frame_call(context, frame, home, result);
}

risq_status risq_frame_fill_null(risq_context *context, const risq_frame *frame,
                                 const risq_frame *values, risq_frame **result)
{
    return PUBLIC_CALL(context, fill_null(context, frame, values, result));
}
