#include "column/matrix.h"

static int64_t bytes_of(const dense_matrix *matrix)
{
    return matrix->rows * matrix->width * type_width(matrix->type);
}

risq_status matrix_allocate(risq_context *context, risq_type type, int64_t rows, int64_t width,
                            dense_matrix *made)
{
    buffer *storage;
    TRY(buffer_create(context, rows * width * type_width(type), &storage));
    *made = (dense_matrix){storage, storage->memory, type, rows, width};
    return RISQ_OK;
}

risq_status matrix_upload(risq_context *context, risq_type type, const void *host, int64_t rows,
                          int64_t width, dense_matrix *made)
{
    buffer *storage;
    TRY(buffer_upload(context, host, rows * width * type_width(type), &storage));
    *made = (dense_matrix){storage, storage->memory, type, rows, width};
    return RISQ_OK;
}

risq_status matrix_move(risq_context *context, const dense_matrix *matrix, risq_device device,
                        dense_matrix *moved)
{
    risq_device current = context->device;
    buffer *storage;
    *moved = *matrix;
    if (matrix->storage->device == device)
        return RISQ_OK;
    TRY(transfer_bytes(context, matrix->cells, bytes_of(matrix), matrix->storage->device, device,
                       &storage));
    moved->storage = storage;
    moved->cells = storage->memory;
    return use_device(context, current);
}

risq_status frame_over_matrix(risq_context *context, const dense_matrix *matrix,
                              const risq_frame **frame)
{
    buffer *storage = (buffer *)matrix->storage;
    int64_t first = ((char *)matrix->cells - (char *)storage->memory) / type_width(matrix->type);
    risq_frame *made;
    TRY(frame_create(context, matrix->rows, storage->device, &made));
    for (int64_t i = 0; i < matrix->width; i++) {
        risq_column *column;
        TRY(column_in_matrix(context, storage, first + i, matrix->width, matrix->type, matrix->rows,
                             &column));
        TRY(frame_add_numbered(context, made, column));
    }
    *frame = made;
    return RISQ_OK;
}

risq_status frame_of_matrix(risq_context *context, risq_type type, int64_t rows, int64_t width,
                            const risq_frame **frame, void **memory)
{
    dense_matrix made;
    TRY(matrix_allocate(context, type, rows, width, &made));
    *memory = made.cells;
    return frame_over_matrix(context, &made, frame);
}

bool is_one_matrix(const risq_frame *frame)
{
    if (frame->sparse)
        return false;
    const column_view *first = &frame->columns[0]->view;
    bool is_one = type_is_real(first->type);
    for (int64_t i = 0; i < frame->width && is_one; i++) {
        const column_view *view = &frame->columns[i]->view;
        is_one = view->type == first->type && view->stride == frame->width && !view->validity &&
                 (uintptr_t)view->values ==
                     (uintptr_t)first->values + (uintptr_t)(i * type_width(first->type));
    }
    return is_one;
}

risq_type real_type_of(const risq_frame *frame)
{
    for (int64_t i = 0; i < frame->width; i++)
        if (frame->columns[i]->view.type != RISQ_FLOAT32)
            return RISQ_FLOAT64;
    return RISQ_FLOAT32;
}

risq_status refuse_cell(risq_context *context, const char *column, int64_t row, double value)
{
    return FAIL_AT_ROW(context, row, "column \"%.200s\", row {row}: %s", column,
                       is_nan(value)
                           ? "the value is null or NaN, and every value is needed. Fill it in, "
                             "as SimpleImputer does, or drop the row."
                           : "the value is infinity, or too large (1e140). Clip or scale the "
                             "column, or drop the row.");
}

risq_status refuse_text(risq_context *context, const char *column)
{
    return FAIL(context, RISQ_INVALID,
                "column \"%.200s\" is text, and this reads only numbers. Encode it, as "
                "OneHotEncoder does, or leave it out.",
                column);
}

static risq_status refuse_bad_cells(risq_context *context, const risq_frame *frame,
                                    const dense_matrix *matrix)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, find_bad_cell, .matrix = reals_of(matrix),
           .count = matrix->rows * matrix->width);
    if (!lanes[0])
        return RISQ_OK;
    int64_t cell = (int64_t)~lanes[0];
    int32_t row = (int32_t)(cell / matrix->width);
    int size = type_width(matrix->type);
    double stored;
    TRY(download(context, &stored, (const char *)matrix->cells + cell * size, size));
    float narrow;
    memcpy(&narrow, &stored, sizeof narrow);
    return refuse_cell(context, frame->names[cell % matrix->width], row,
                       matrix->type == RISQ_FLOAT64 ? stored : narrow);
}

risq_status unchecked_matrix(risq_context *context, const risq_frame *frame, dense_matrix *made)
{
    if (frame->sparse)
        return FAIL(context, RISQ_INVALID,
                    "the table is sparse, and this needs a dense one. Convert it with toarray(), "
                    "or give an encoder sparse_output=False.");
    if (frame->width == 0)
        return FAIL(context, RISQ_INVALID, "the table has no columns");
    for (int64_t i = 0; i < frame->width; i++)
        if (frame->columns[i]->view.type == RISQ_TEXT)
            return refuse_text(context, frame->names[i]);
    if (is_one_matrix(frame)) {
        const risq_column *first = frame->columns[0];
        *made = (dense_matrix){first->values, (void *)first->view.values, first->view.type,
                               frame->rows, frame->width};
    } else {
        fill_matrix_args args = {0};
        TRY(matrix_allocate(context, real_type_of(frame), frame->rows, frame->width, made));
        TRY(upload_views(context, frame, NULL, frame->width, &args.views));
        args.matrix = reals_of(made);
        args.count = ceiling_division(made->rows, FILLED_ROWS) * made->width;
        TRY(RUN_WITH(context, column, fill_matrix, &args));
    }
    return RISQ_OK;
}

risq_status matrix_of_frame(risq_context *context, const risq_frame *frame, dense_matrix *made)
{
    TRY(unchecked_matrix(context, frame, made));
    return refuse_bad_cells(context, frame, made);
}

risq_status matrix_copy_of_frame(risq_context *context, const risq_frame *frame, dense_matrix *made)
{
    dense_matrix read;
    TRY(matrix_of_frame(context, frame, &read));
    *made = read;
    if (!is_one_matrix(frame))
        return RISQ_OK;
    TRY(matrix_allocate(context, read.type, read.rows, read.width, made));
    return copy_memory(context, made->cells, read.cells, bytes_of(&read));
}

risq_status matrix_of_column(risq_context *context, const risq_column *numbers, dense_matrix *made)
{
    TRY(matrix_allocate(context, RISQ_FLOAT64, numbers->rows, 1, made));
    return RUN(context, column, write_reals, .source = numbers->view, .target = made->cells,
               .type = RISQ_FLOAT64, .count = numbers->rows);
}

risq_status widen_places(risq_context *context, const int32_t *places, int64_t count, int64_t *wide)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, widen_integers,
           .source = {.values = places, .stride = 1, .type = RISQ_INT32}, .target = wide,
           .factor = 1, .count = count);
    return RISQ_OK;
}
