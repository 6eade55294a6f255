#include "core/buffer.h"

#include "core/cpu.h"
#include "core/host_pool.h"
#include "core/process.h"

static void free_memory(void *self)
{
    buffer *freed = self;
    if (freed->pool)
        pool_give_back(freed->pool, freed->memory, freed->size);
    else if (!freed->session)
        cpu_backend.deallocate(NULL, freed->memory, freed->lent);
    else if (!is_forked_child(RESOURCE_CUDA))
        freed->session->backend->deallocate(freed->session->on.connection, freed->memory,
                                            freed->lent);
}

static risq_status take_from_pool(risq_context *context, const void *host, buffer *made)
{
    TRY(context_pool(context, &made->pool));
    TRY(adopt(context, made, made->pool));
    TRY(pool_take(context, made->size, &made->memory));
    return host ? copy_memory(context, made->memory, host, made->size) : RISQ_OK;
}

/* With `host` NULL, the memory is left uninitialised. */
static risq_status make_buffer(risq_context *context, const void *host, int64_t size,
                               buffer **created)
{
    buffer *made;
    TRY(NEW_OBJECT(context, made));
    made->size = size;
    made->device = context->device;
    made->session = context->device == RISQ_HOST ? NULL : context->sessions[context->device];
    TRY(adopt(context, made, made->session));
    if (!made->session && size >= LEAST_POOLED)
        TRY(take_from_pool(context, host, made));
    else if (host && size > 0)
        TRY(context->backend->upload(&context->on, host, size, &made->memory));
    else
        TRY(context->backend->allocate(&context->on, MAX(size, 1), &made->memory));
    made->base.finalize = free_memory;
    *created = made;
    return RISQ_OK;
}

risq_status buffer_create(risq_context *context, int64_t size, buffer **created)
{
    return make_buffer(context, NULL, size, created);
}

risq_status buffer_upload(risq_context *context, const void *host, int64_t size, buffer **created)
{
    if (context->device != RISQ_HOST)
        context->usage.bytes_uploaded += size;
    return make_buffer(context, host, size, created);
}

risq_status buffer_borrow(risq_context *context, const void *owner, const void *memory,
                          int64_t size, risq_device device, buffer **created)
{
    buffer *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, owner));
    made->memory = (void *)memory;
    made->size = size;
    made->device = device;
    *created = made;
    return RISQ_OK;
}

risq_status scratch_allocate(risq_context *context, int64_t count, size_t size, void *pointer)
{
    int64_t bytes;
    buffer *made;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes))
        return out_of_host_memory(&context->on, (double)count * (double)size);
    TRY(buffer_create(context, bytes, &made));
    memcpy(pointer, &made->memory, sizeof made->memory);
    return RISQ_OK;
}

risq_status scratch_zeroed(risq_context *context, int64_t count, size_t size, void *pointer)
{
    void *memory;
    TRY(scratch_allocate(context, count, size, &memory));
    memcpy(pointer, &memory, sizeof memory);
    return fill_memory(context, memory, 0, count * (int64_t)size);
}

risq_status scratch_upload(risq_context *context, const void *host, int64_t size, void *pointer)
{
    buffer *made;
    TRY(buffer_upload(context, host, size, &made));
    memcpy(pointer, &made->memory, sizeof made->memory);
    return RISQ_OK;
}

risq_status download(risq_context *context, void *host, const void *memory, int64_t size)
{
    if (context->device != RISQ_HOST)
        context->usage.bytes_downloaded += size;
    return size ? context->backend->download(&context->on, host, memory, size) : RISQ_OK;
}

risq_status copy_memory(risq_context *context, void *target, const void *source, int64_t size)
{
    return size ? context->backend->copy(&context->on, target, source, size) : RISQ_OK;
}

risq_status fill_memory(risq_context *context, void *memory, int byte, int64_t size)
{
    return size ? context->backend->fill(&context->on, memory, byte, size) : RISQ_OK;
}
