#include "column/dlpack.h"

static void delete_foreign(DLManagedTensorVersioned *tensor, DLManagedTensor *legacy)
{
    if (tensor && tensor->deleter)
        tensor->deleter(tensor);
    if (legacy && legacy->deleter)
        legacy->deleter(legacy);
}

static void finalize_taken(void *self)
{
    managed_tensor *taken = self;
    delete_foreign(taken->foreign, taken->foreign_legacy);
}

/* One of the two is NULL. The other is deleted even if this fails. */
static risq_status take_over(risq_context *context, DLManagedTensorVersioned *tensor,
                             DLManagedTensor *legacy, managed_tensor **taken)
{
    if (!tensor && !legacy)
        return FAIL(context, RISQ_INVALID, "tensor must not be NULL");
    risq_status status = tensor_create(context, taken);
    if (status != RISQ_OK) {
        delete_foreign(tensor, legacy);
        return status;
    }
    managed_tensor *made = *taken;
    made->foreign = tensor;
    made->foreign_legacy = legacy;
    made->base.finalize = finalize_taken;
    if (tensor && tensor->version.major != DLPACK_MAJOR_VERSION)
        return FAIL(context, RISQ_INVALID, "the tensor is of DLPack %u, and risq reads DLPack 1",
                    tensor->version.major);
    made->versioned.dl_tensor = tensor ? tensor->dl_tensor : legacy->dl_tensor;
    made->legacy.dl_tensor = made->versioned.dl_tensor;
    return RISQ_OK;
}

static bool is_half(DLDataType type)
{
    return (type.code == kDLFloat || type.code == kDLBfloat) && type.bits == 16;
}

static risq_status find_type(risq_context *context, DLDataType given, risq_type *type)
{
    DLDataType wanted = is_half(given) ? dlpack_type(RISQ_UINT16) : given;
    for (*type = RISQ_BOOL; type_is_number(*type); ++*type)
        if (given.lanes == 1 && wanted.code == dlpack_type(*type).code &&
            wanted.bits == dlpack_type(*type).bits)
            return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the array holds neither real numbers nor bools (DLPack type %d of %d bits). "
                "Convert it to float32 or float64.",
                given.code, given.bits);
}

/* Distances are in items, and the extent is measured from the item at [0, 0]. */
typedef struct layout {
    int64_t shape[2];
    int64_t strides[2];
    int64_t lowest;
    int64_t extent;
} layout;

/* CuPy divides a negative stride in bytes by the item's size as if it were unsigned. Multiplying
 * back restores the sign, and leaves any other stride as it is. */
static int64_t stride_of(const DLTensor *tensor, int axis)
{
    int width = tensor->dtype.bits / 8;
    return (int64_t)((uint64_t)tensor->strides[axis] * (uint64_t)width) / width;
}

/* Each column costs some hundreds of bytes, however few its rows. */
enum { MOST_ARRAY_COLUMNS = 1 << 20 };

static risq_status find_layout(risq_context *context, const DLTensor *tensor, layout *found)
{
    if (tensor->ndim != 1 && tensor->ndim != 2)
        return FAIL(context, RISQ_INVALID,
                    "the array has %d dimensions. Give it one, or two for rows and columns.",
                    tensor->ndim);
    int64_t width = tensor->ndim == 2 ? tensor->shape[1] : 1;
    *found = (layout){.shape = {tensor->shape[0], width}, .strides = {width, 1}};
    TRY(check_rows(context, found->shape[0]));
    if (width > MOST_ARRAY_COLUMNS)
        return FAIL(context, RISQ_INVALID,
                    "the array has %lld columns, and the limit is 2^20. If they are its rows, "
                    "transpose it.",
                    (long long)width);
    if (found->shape[0] == 0 || width <= 0) {
        found->strides[0] = 1;
        found->strides[1] = 0;
        return RISQ_OK;
    }
    found->extent = 1;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->strides)
            found->strides[axis] = found->shape[axis] > 1 ? stride_of(tensor, axis) : 1;
        int64_t reach = (found->shape[axis] - 1) * found->strides[axis];
        found->lowest += MIN(reach, 0);
        found->extent += MAX(reach, -reach);
    }
    REQUIRE(context, tensor->data);
    return RISQ_OK;
}

static risq_status import_tensor(risq_context *context, DLManagedTensorVersioned *given,
                                 risq_frame **frame)
{
    managed_tensor *taken;
    risq_type type;
    layout found;
    TRY(take_over(context, given, NULL, &taken));
    const DLTensor *tensor = &taken->versioned.dl_tensor;
    TRY(find_type(context, tensor->dtype, &type));
    TRY(find_layout(context, tensor, &found));
    TRY(use_foreign_device(context, tensor->device.device_type, tensor->device.device_id));

    int width = type_width(type);
    const char *lowest =
        found.extent ? (char *)tensor->data + tensor->byte_offset + found.lowest * width : NULL;
    buffer *values;
    risq_frame *made;
    TRY(borrow_items(context, taken, lowest, found.extent * width, width, &values));
    TRY(frame_create(context, found.shape[0], context->device, &made));
    for (int64_t i = 0; i < found.shape[1]; i++) {
        risq_column *column;
        TRY(column_wrap(context, type, found.shape[0], values, &column));
        column->view.values =
            (char *)values->memory + (i * found.strides[1] - found.lowest) * width;
        column->view.stride = found.strides[0];
        if (is_half(tensor->dtype))
            TRY(column_from_halves(context, column, tensor->dtype.code == kDLBfloat, &column));
        TRY(frame_add_numbered(context, made, column));
    }
    return hand_over(context, made, frame);
}

risq_status risq_frame_from_dlpack(risq_context *context, DLManagedTensorVersioned *tensor,
                                   risq_frame **frame)
{
    if (!context)
        delete_foreign(tensor, NULL);
    return PUBLIC_CALL(context, import_tensor(context, tensor, frame));
}

static risq_status change_struct(risq_context *context, DLManagedTensorVersioned *tensor,
                                 DLManagedTensor *legacy, void *handle)
{
    managed_tensor *taken;
    TRY(take_over(context, tensor, legacy, &taken));
    return tensor_hand_over(context, taken, tensor ? (void *)&taken->legacy : &taken->versioned,
                            handle);
}

risq_status risq_dlpack_from_legacy(risq_context *context, DLManagedTensor *legacy,
                                    DLManagedTensorVersioned **tensor)
{
    if (!context)
        delete_foreign(NULL, legacy);
    return PUBLIC_CALL(context, change_struct(context, NULL, legacy, tensor));
}

risq_status risq_dlpack_to_legacy(risq_context *context, DLManagedTensorVersioned *tensor,
                                  DLManagedTensor **legacy)
{
    if (!context)
        delete_foreign(tensor, NULL);
    return PUBLIC_CALL(context, change_struct(context, tensor, NULL, legacy));
}
