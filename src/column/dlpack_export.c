#include "column/dlpack.h"

DLDataType dlpack_type(risq_type type)
{
    uint8_t code = type == RISQ_BOOL    ? kDLBool
                   : type_is_real(type) ? kDLFloat
                   : type <= RISQ_INT64 ? kDLInt
                                        : kDLUInt;
    return (DLDataType){code, (uint8_t)(8 * type_width(type)), 1};
}

static void delete_versioned(DLManagedTensorVersioned *tensor)
{
    release(tensor->manager_ctx);
}

static void delete_legacy(DLManagedTensor *tensor)
{
    release(tensor->manager_ctx);
}

risq_status tensor_create(risq_context *context, managed_tensor **tensor)
{
    managed_tensor *made;
    TRY(NEW_OBJECT(context, made));
    made->versioned = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, 0}, .manager_ctx = made, .deleter = delete_versioned};
    made->legacy = (DLManagedTensor){.manager_ctx = made, .deleter = delete_legacy};
    *tensor = made;
    return RISQ_OK;
}

risq_status tensor_hand_over(risq_context *context, managed_tensor *tensor, const void *given,
                             void *handle)
{
    TRY(hand_over(context, tensor, handle));
    memcpy(handle, &given, sizeof given);
    return RISQ_OK;
}

/* Strides are in items. */
typedef struct matrix {
    buffer *holder;
    const void *first;
    risq_type type;
    int64_t row_stride;
    int64_t column_stride;
} matrix;

/* Whether the columns are already evenly spaced in one buffer. Negative strides do not count,
 * because PyTorch cannot take them. */
static bool find_shared_matrix(const risq_frame *frame, matrix *found)
{
    if (frame->width == 0)
        return false;
    const risq_column *first = frame->columns[0];
    int width = type_width(first->view.type);
    intptr_t start = (intptr_t)first->view.values;
    intptr_t step = frame->width > 1 ? (intptr_t)frame->columns[1]->view.values - start : width;
    for (int64_t i = 0; i < frame->width; i++) {
        const risq_column *column = frame->columns[i];
        const column_view *view = &column->view;
        if (column->values != first->values || view->validity || view->type != first->view.type ||
            view->stride != first->view.stride || (intptr_t)view->values - start != i * step)
            return false;
    }
    *found = (matrix){first->values, first->view.values, first->view.type, first->view.stride,
                      step / width};
    return found->row_stride >= 0 && found->column_stride >= 0;
}

static risq_type common_type(const risq_frame *frame)
{
    risq_type type = frame->width ? frame->columns[0]->view.type : RISQ_FLOAT64;
    for (int64_t i = 0; i < frame->width; i++) {
        const column_view *view = &frame->columns[i]->view;
        if (view->type != type || (view->validity && !type_is_real(type)))
            return RISQ_FLOAT64;
    }
    return type;
}

/* One column after another, so that every write is in order. */
static risq_status copy_to_matrix(risq_context *context, const risq_frame *frame, matrix *made)
{
    risq_type type = common_type(frame);
    int64_t size = frame->rows * type_width(type);
    buffer *holder;
    TRY(use_device(context, frame->device));
    TRY(buffer_create(context, frame->width * size, &holder));
    for (int64_t i = 0; i < frame->width; i++) {
        column_view source = frame->columns[i]->view;
        char *target = (char *)holder->memory + i * size;
        if (source.type == type && !source.validity)
            TRY(RUN(context, column, copy_values, .source = source, .target = target,
                    .count = frame->rows, .width = type_width(type)));
        else
            TRY(RUN(context, column, write_reals, .source = source, .target = target, .type = type,
                    .count = frame->rows));
    }
    *made = (matrix){holder, holder->memory, type, 1, MAX(frame->rows, 1)};
    return RISQ_OK;
}

/* A bitmap that marks no nulls, as a filter or a slice can leave, must not turn integers into
 * floats or force a copy. */
static risq_status drop_idle_bitmaps(risq_context *context, const risq_frame **frame)
{
    const risq_frame *given = *frame;
    bool has_bitmap = false;
    for (int64_t i = 0; i < given->width; i++) {
        int64_t nulls = 0;
        if (!given->columns[i]->view.validity)
            continue;
        has_bitmap = true;
        TRY(use_device(context, given->device));
        TRY(column_count_missing(context, given->columns[i], BIT_IS_VALID, &nulls));
        if (nulls > 0)
            return RISQ_OK;
    }
    if (!has_bitmap)
        return RISQ_OK;
    risq_frame *made;
    TRY(frame_create(context, given->rows, given->device, &made));
    for (int64_t i = 0; i < given->width; i++) {
        risq_column *bare;
        TRY(column_share(context, given->columns[i], &bare));
        TRY(column_share_validity(context, bare, &(risq_column){0}));
        TRY(frame_add(context, made, given->names[i], bare));
    }
    *frame = made;
    return RISQ_OK;
}

static risq_status find_matrix(risq_context *context, const risq_frame *frame, int32_t flags,
                               matrix *found, bool *is_copy)
{
    bool must_download = (flags & RISQ_DLPACK_HOST) && frame->device != RISQ_HOST;
    *is_copy = must_download || (flags & RISQ_DLPACK_COPY) || !find_shared_matrix(frame, found);
    /* Memory that risq does not free is its producer's, and may even be mapped read-only. */
    if (!*is_copy && (flags & RISQ_DLPACK_WRITABLE))
        *is_copy = !found->holder->base.finalize;
    if (!*is_copy)
        return RISQ_OK;
    if (flags & RISQ_DLPACK_NO_COPY)
        return FAIL(context, RISQ_INVALID, "this data cannot become such an array without a copy");
    if (must_download) {
        TRY(frame_move(context, frame, RISQ_HOST, &frame));
        if (find_shared_matrix(frame, found))
            return RISQ_OK;
    }
    return copy_to_matrix(context, frame, found);
}

/* Makes each column of a matrix a grid of `shape`, and the columns its first axis. */
static void fold_columns(DLTensor *tensor, const int64_t shape[2])
{
    int64_t row_stride = tensor->strides[0];
    int axis = tensor->ndim - 1;
    tensor->shape[0] = tensor->shape[1];
    tensor->strides[0] =
        tensor->shape[1] > 1 ? tensor->strides[1] : shape[0] * shape[1] * row_stride;
    memcpy(tensor->shape + axis, shape, 2 * sizeof *shape);
    tensor->strides[axis] = shape[1] * row_stride;
    tensor->strides[axis + 1] = row_stride;
    tensor->ndim++;
}

/* `grid` is NULL, or the shape that each column takes. */
static risq_status export_tensor(risq_context *context, const risq_frame *frame, int dimensions,
                                 const int64_t *grid, int32_t flags,
                                 DLManagedTensorVersioned **tensor)
{
    if (grid && (grid[0] < 0 || grid[1] < 0 || (__int128)grid[0] * grid[1] != frame->rows))
        return FAIL(context, RISQ_INVALID, "%lld rows do not make a grid of %lld by %lld",
                    (long long)frame->rows, (long long)grid[0], (long long)grid[1]);
    matrix found;
    bool is_copy;
    managed_tensor *made;
    TRY(drop_idle_bitmaps(context, &frame));
    TRY(find_matrix(context, frame, flags, &found, &is_copy));
    TRY(tensor_create(context, &made));
    TRY(lend_buffer(context, made, found.holder));
    made->shape[0] = frame->rows;
    made->shape[1] = frame->width;
    made->strides[0] = found.row_stride;
    made->strides[1] = found.column_stride;
    risq_device device = found.holder->device;
    bool is_empty = frame->rows == 0 || frame->width == 0;
    made->versioned.dl_tensor = (DLTensor){.data = is_empty ? NULL : (void *)found.first,
                                           .device = {foreign_device_type(device), MAX(device, 0)},
                                           .ndim = dimensions,
                                           .dtype = dlpack_type(found.type),
                                           .shape = made->shape,
                                           .strides = made->strides};
    if (grid)
        fold_columns(&made->versioned.dl_tensor, grid);
    if (is_copy)
        made->versioned.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
    else if (!(flags & RISQ_DLPACK_WRITABLE))
        made->versioned.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    return tensor_hand_over(context, made, &made->versioned, tensor);
}

static risq_status require_numbers(risq_context *context, const risq_column *column)
{
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID,
                    "it holds %s, and an array can hold only numbers. Export it through Arrow.",
                    type_name(column->view.type));
    return RISQ_OK;
}

static risq_status export_column(risq_context *context, const risq_column *column,
                                 const int64_t *grid, int32_t flags,
                                 DLManagedTensorVersioned **tensor)
{
    REQUIRE(context, column);
    TRY(require_numbers(context, column));
    risq_frame *alone;
    TRY(frame_create(context, column->rows, column->device, &alone));
    TRY(frame_add(context, alone, "", column));
    return export_tensor(context, alone, 1, grid, flags, tensor);
}

static risq_status export_frame(risq_context *context, const risq_frame *frame, const int64_t *grid,
                                int32_t flags, DLManagedTensorVersioned **tensor)
{
    REQUIRE(context, frame);
    TRY(require_dense(context, frame));
    for (int64_t i = 0; i < frame->width; i++)
        TRY(locate(context, require_numbers(context, frame->columns[i]), "column \"%.200s\"",
                   frame->names[i]));
    return export_tensor(context, frame, 2, grid, flags, tensor);
}

risq_status risq_column_to_dlpack(risq_context *context, const risq_column *column, int32_t flags,
                                  DLManagedTensorVersioned **tensor)
{
    return PUBLIC_CALL(context, export_column(context, column, NULL, flags, tensor));
}

risq_status risq_frame_to_dlpack(risq_context *context, const risq_frame *frame, int32_t flags,
                                 DLManagedTensorVersioned **tensor)
{
    return PUBLIC_CALL(context, export_frame(context, frame, NULL, flags, tensor));
}

risq_status risq_column_to_dlpack_grid(risq_context *context, const risq_column *column,
                                       int64_t height, int64_t width, int32_t flags,
                                       DLManagedTensorVersioned **tensor)
{
    const int64_t grid[] = {height, width};
    return PUBLIC_CALL(context, export_column(context, column, grid, flags, tensor));
}

risq_status risq_frame_to_dlpack_grid(risq_context *context, const risq_frame *frame,
                                      int64_t height, int64_t width, int32_t flags,
                                      DLManagedTensorVersioned **tensor)
{
    const int64_t grid[] = {height, width};
    return PUBLIC_CALL(context, export_frame(context, frame, grid, flags, tensor));
}
