/* The same rows of all of a frame's columns, a few columns at a time. */
#include "column/sparse.h"

/* Smaller columns fit in cache, and fewer fields do not repay the packing. */
enum { LEAST_PACKED_ROWS = 1 << 21, LEAST_PACKED_FIELDS = 3, MOST_ROWS_PER_JUMP = 3 };

typedef struct taking {
    const risq_frame *frame;
    const int32_t *rows;
    int64_t count;
    bool is_scattered;
    buffer *present; /* a bitmap of the rows that are not -1; NULL if all are so */
} taking;

static risq_status survey_rows(risq_context *context, taking *t)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, survey_rows, .rows = t->rows, .count = t->count);
    t->is_scattered = t->frame->rows >= LEAST_PACKED_ROWS &&
                      (int64_t)lanes[ROWS_JUMPS] * MOST_ROWS_PER_JUMP >= t->frame->rows;
    if (!lanes[ROWS_NULL])
        return RISQ_OK;
    return bitmap_create(context, &(column_view){0}, BIT_IS_VALID, t->rows, t->count, &t->present);
}

/* Makes the column, with its bitmap, and says where its values are to go. */
static risq_status add_field(risq_context *context, const taking *t, int64_t index,
                             risq_frame *taken, taken_field *field)
{
    const risq_column *column = t->frame->columns[index];
    risq_column *made;
    buffer *bitmap = t->present;
    TRY(column_allocate(context, column->view.type, t->count, &made));
    TRY(column_inherit(context, made, column));
    if (column->view.validity)
        TRY(bitmap_create(context, &column->view, BIT_IS_VALID, t->rows, t->count, &bitmap));
    if (bitmap)
        TRY(column_set_validity(context, made, bitmap, 0));
    *field = (taken_field){.source = column->view.values,
                           .target = made->values->memory,
                           .stride = column->view.stride,
                           .width = type_width(column->view.type)};
    return frame_add(context, taken, t->frame->names[index], made);
}

/* The widest fields go first, so that each is aligned. */
static void lay_out_packed_row(take_fields_args *args)
{
    int size = 0;
    for (int width = 8; width > 0; width /= 2) {
        for (int i = 0; i < args->field_count; i++) {
            if (args->fields[i].width == width) {
                args->fields[i].place = size / width;
                size += width;
            }
        }
    }
    args->words = (int)ceiling_division(size, sizeof *args->packed);
}

static risq_status take_fields(risq_context *context, const taking *t, take_fields_args *args)
{
    int apart = 0; /* the columns of a matrix are side by side already */
    for (int i = 0; i < args->field_count; i++)
        apart += args->fields[i].stride == 1;
    if (!t->is_scattered || apart < LEAST_PACKED_FIELDS)
        return RUN_WITH(context, column, take_fields, args);
    scope_mark mark = scope_open(context);
    lay_out_packed_row(args);
    TRY(SCRATCH(context, args->packed, t->frame->rows * args->words));
    pack_rows_args all = *args;
    all.count = t->frame->rows;
    TRY(RUN_WITH(context, column, pack_rows, &all));
    TRY(RUN_WITH(context, column, take_packed_rows, args));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status take(risq_context *context, const risq_frame *frame, const int32_t *rows,
                        int64_t count, bool is_ascending, const risq_frame **taken)
{
    if (frame->sparse)
        return sparse_take(context, frame, rows, count, taken);
    taking t = {.frame = frame, .rows = rows, .count = count};
    risq_frame *made;
    TRY(frame_create(context, count, frame->device, &made));
    if (rows && !is_ascending)
        TRY(survey_rows(context, &t));
    for (int64_t first = 0; first < frame->width; first += MOST_TAKEN_FIELDS) {
        take_fields_args args = {.field_count = (int)MIN(frame->width - first, MOST_TAKEN_FIELDS),
                                 .rows = rows,
                                 .is_ascending = is_ascending,
                                 .count = count};
        for (int i = 0; i < args.field_count; i++)
            TRY(add_field(context, &t, first + i, made, &args.fields[i]));
        TRY(take_fields(context, &t, &args));
    }
    *taken = made;
    return RISQ_OK;
}

risq_status frame_take(risq_context *context, const risq_frame *frame, const int32_t *rows,
                       int64_t count, const risq_frame **taken)
{
    return take(context, frame, rows, count, false, taken);
}

risq_status frame_take_ascending(risq_context *context, const risq_frame *frame,
                                 const int32_t *rows, int64_t count, const risq_frame **taken)
{
    return take(context, frame, rows, count, true, taken);
}

risq_status column_take_or_null(risq_context *context, const risq_column *column,
                                const int32_t *rows, int64_t count, const risq_column **taken)
{
    risq_frame *alone;
    const risq_frame *picked;
    TRY(frame_create(context, column->rows, column->device, &alone));
    TRY(frame_add_numbered(context, alone, column));
    TRY(frame_take(context, alone, rows, count, &picked));
    *taken = picked->columns[0];
    return RISQ_OK;
}
