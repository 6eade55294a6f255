#include "column/foreign.h"

risq_status use_foreign_device(risq_context *context, int32_t type, int64_t id)
{
    if (type == ARROW_DEVICE_CPU || type == ARROW_DEVICE_CUDA_HOST)
        return use_device(context, RISQ_HOST);
    if (type == ARROW_DEVICE_CUDA_MANAGED && id == -1) /* it belongs to no card, and any reads it */
        return use_device(context, 0);
    if ((type != ARROW_DEVICE_CUDA && type != ARROW_DEVICE_CUDA_MANAGED) || id < 0 ||
        id >= MOST_CARDS)
        return FAIL(context, RISQ_INVALID,
                    "the data is on device %lld of type %d, which is neither the host nor a CUDA "
                    "card. Copy it to the host first.",
                    (long long)id, type);
    return use_device(context, (risq_device)id);
}

int32_t foreign_device_type(risq_device device)
{
    return device == RISQ_HOST ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA;
}

risq_status borrow_items(risq_context *context, const void *owner, const void *memory, int64_t size,
                         int width, buffer **items)
{
    if (size > 0 && (uintptr_t)memory % (unsigned)width == 0)
        return buffer_borrow(context, owner, memory, size, context->device, items);
    TRY(buffer_create(context, size, items));
    return copy_memory(context, (*items)->memory, memory, size);
}

risq_status column_from_halves(risq_context *context, const risq_column *bits, bool is_bfloat,
                               risq_column **column)
{
    column_view source = bits->view;
    int64_t rows = bits->rows;
    TRY(column_allocate(context, RISQ_FLOAT32, rows, column));
    (*column)->nan_is_null = false;
    return RUN(context, column, widen_halves, .source = source, .is_bfloat = is_bfloat,
               .target = (*column)->values->memory, .count = rows);
}

risq_status lend_buffer(risq_context *context, void *owner, buffer *lent)
{
    __atomic_store_n(&lent->lent, true, __ATOMIC_RELAXED);
    return adopt(context, owner, lent);
}

static risq_status find_stream(risq_context *context, risq_device card, void **stream)
{
    REQUIRE(context, stream);
    TRY(use_foreign_device(context, ARROW_DEVICE_CUDA, card));
    *stream = context->on.stream;
    return RISQ_OK;
}

risq_status risq_context_stream(risq_context *context, risq_device card, void **stream)
{
    return PUBLIC_CALL(context, find_stream(context, card, stream));
}
