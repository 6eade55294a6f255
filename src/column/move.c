/* Moving columns and frames between devices. Only the bytes in use travel, except that a matrix
 * which is mostly in use travels whole, in one copy. */
#include "column/sparse.h"

risq_status transfer_bytes(risq_context *context, const void *memory, int64_t size,
                           risq_device from, risq_device to, buffer **copy)
{
    if (from == to) {
        TRY(use_device(context, to));
        TRY(buffer_create(context, size, copy));
        return copy_memory(context, (*copy)->memory, memory, size);
    }
    if (from != RISQ_HOST) {
        TRY(use_device(context, RISQ_HOST));
        TRY(buffer_create(context, size, copy));
        TRY(use_device(context, from));
        TRY(download(context, (*copy)->memory, memory, size));
        if (to == RISQ_HOST)
            return RISQ_OK;
        memory = (*copy)->memory;
    }
    TRY(use_device(context, to));
    return buffer_upload(context, memory, size, copy);
}

/* The column over `values`, a copy of its own on any device. */
static risq_status rebuild(risq_context *context, const risq_column *column, buffer *values,
                           risq_column **moved)
{
    const column_view *view = &column->view;
    TRY(column_wrap(context, view->type, column->rows, values, moved));
    TRY(column_inherit(context, *moved, column));
    if (!view->validity || column->rows == 0)
        return RISQ_OK;
    buffer *bitmap;
    TRY(transfer_bytes(context, view->validity, ceiling_division(view->first_bit + column->rows, 8),
                       column->device, values->device, &bitmap));
    return column_set_validity(context, *moved, bitmap, view->first_bit);
}

static int64_t bytes_in_use(const risq_column *column)
{
    return column->rows * type_width(column->view.type);
}

static risq_status move_alone(risq_context *context, const risq_column *column, risq_device device,
                              risq_column **moved)
{
    if (column->view.stride != 1) {
        TRY(use_device(context, column->device));
        TRY(column_take(context, column, NULL, column->rows, &column));
    }
    buffer *values;
    TRY(transfer_bytes(context, column->view.values, bytes_in_use(column), column->device, device,
                       &values));
    return rebuild(context, column, values, moved);
}

risq_status column_move(risq_context *context, const risq_column *column, risq_device device,
                        const risq_column **moved)
{
    if (column->device == device) {
        *moved = column;
        return RISQ_OK;
    }
    risq_device current = context->device;
    risq_column *made;
    TRY(move_alone(context, column, device, &made));
    *moved = made;
    return use_device(context, current);
}

risq_status column_fetch(risq_context *context, const risq_column *column, int64_t row,
                         const risq_column **fetched)
{
    TRY(column_slice(context, column, row, 1, fetched));
    return column_move(context, *fetched, RISQ_HOST, fetched);
}

/* A buffer of values, and the frame's columns in it. */
typedef struct matrix {
    int64_t columns;
    int64_t bytes_in_use;
    buffer *copy;
} matrix;

static risq_status move_in_matrix(risq_context *context, const risq_column *column, matrix *shared,
                                  risq_device device, risq_column **moved)
{
    const buffer *values = column->values;
    if (shared->columns == 1 || shared->bytes_in_use < values->size / 2 || column->rows == 0)
        return move_alone(context, column, device, moved);
    if (!shared->copy)
        TRY(transfer_bytes(context, values->memory, values->size, column->device, device,
                           &shared->copy));
    TRY(rebuild(context, column, shared->copy, moved));
    ptrdiff_t offset = (const char *)column->view.values - (const char *)values->memory;
    (*moved)->view.values = (const char *)shared->copy->memory + offset;
    (*moved)->view.stride = column->view.stride;
    return RISQ_OK;
}

/* Column i is in matrices[homes[i]]. */
static risq_status find_matrices(risq_context *context, const risq_frame *frame, matrix *matrices,
                                 int32_t *homes)
{
    dictionary *buffers;
    TRY(dictionary_create(context, &buffers));
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *column = frame->columns[i];
        TRY(dictionary_add(context, buffers, &column->values, sizeof column->values, &homes[i]));
        matrices[homes[i]].columns++;
        matrices[homes[i]].bytes_in_use += bytes_in_use(column);
    }
    return RISQ_OK;
}

static risq_status copy_sparse(risq_context *context, const risq_frame *frame, risq_device device,
                               const risq_frame **copy)
{
    sparse_rows rows = *frame->sparse;
    const risq_column **parts[] = {&rows.starts, &rows.features, &rows.values};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        risq_column *made;
        TRY(move_alone(context, *parts[i], device, &made));
        *parts[i] = made;
    }
    return sparse_create(context, frame->names, frame->width, rows, copy);
}

static risq_status copy_dense(risq_context *context, const risq_frame *frame, risq_device device,
                              const risq_frame **copy)
{
    matrix *matrices;
    int32_t *homes;
    risq_frame *made;
    TRY(HOST_SCRATCH(context, matrices, frame->width));
    TRY(HOST_SCRATCH(context, homes, frame->width));
    TRY(find_matrices(context, frame, matrices, homes));
    TRY(frame_create(context, frame->rows, device, &made));
    for (int64_t i = 0; i < frame->width; i++) {
        risq_column *column;
        TRY(move_in_matrix(context, frame->columns[i], &matrices[homes[i]], device, &column));
        TRY(frame_add(context, made, frame->names[i], column));
    }
    *copy = made;
    return RISQ_OK;
}

static risq_status copy_to(risq_context *context, const risq_frame *frame, risq_device device,
                           const risq_frame **copy)
{
    risq_device current = context->device;
    TRY((frame->sparse ? copy_sparse : copy_dense)(context, frame, device, copy));
    return use_device(context, current);
}

risq_status frame_move(risq_context *context, const risq_frame *frame, risq_device device,
                       const risq_frame **moved)
{
    *moved = frame;
    return frame->device == device ? RISQ_OK : copy_to(context, frame, device, moved);
}

static risq_status move_frame(risq_context *context, const risq_frame *frame, risq_frame **moved)
{
    REQUIRE(context, frame);
    TRY(choose_device(context, frame->device, 0));
    TRY(frame_move(context, frame, context->device, &frame));
    return hand_over(context, frame, moved);
}

risq_status risq_frame_move(risq_context *context, const risq_frame *frame, risq_frame **moved)
{
    return PUBLIC_CALL(context, move_frame(context, frame, moved));
}

static risq_status copy_frame(risq_context *context, const risq_frame *frame, risq_frame **copy)
{
    REQUIRE(context, frame);
    TRY(use_device(context, frame->device));
    TRY(copy_to(context, frame, frame->device, &frame));
    return hand_over(context, frame, copy);
}

risq_status risq_frame_copy(risq_context *context, const risq_frame *frame, risq_frame **copy)
{
    return PUBLIC_CALL(context, copy_frame(context, frame, copy));
}
