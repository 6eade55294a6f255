#include "core/buffer.h"

#include "core/cpu.h"
#include "core/host_pool.h"
#include "core/process.h"
#include "core/shortage.h"

static void free_memory(void *self)
{
    buffer *freed = self;
    session *card = freed->session;
    if (freed->pool) {
        pool_give_back(freed->pool, freed->memory, freed->size);
    } else if (!card) {
        cpu_backend.deallocate(NULL, freed->memory, freed->lent);
    } else if (!is_forked_child(RESOURCE_CUDA)) {
        card->backend->deallocate(card->on.connection, freed->memory, freed->lent);
        __atomic_sub_fetch(&card->held, freed->size, __ATOMIC_RELAXED);
    }
}

static void free_pinned(void *self)
{
    const buffer *freed = self;
    if (freed->is_pinned && !is_forked_child(RESOURCE_CUDA))
        freed->session->backend->unpin(freed->session->on.connection, freed->memory);
    cpu_backend.deallocate(NULL, freed->memory, false);
}

static risq_status take_from_pool(risq_context *context, const void *host, buffer *made)
{
    TRY(context_pool(context, &made->pool));
    TRY(adopt(context, made, made->pool));
    TRY(pool_take(context, made->size, &made->memory));
    return host ? copy_memory(context, made->memory, host, made->size) : RISQ_OK;
}

static risq_status start_buffer(risq_context *context, int64_t size, buffer **started)
{
    buffer *made;
    TRY(NEW_OBJECT(context, made));
    made->size = size;
    made->device = context->device;
    made->session = context->device == RISQ_HOST ? NULL : context->sessions[context->device];
    *started = made;
    return adopt(context, made, made->session);
}

/* A large array shares no page with another that is pinned. Many threads fault its pages in sooner
 * than pinning would. */
static risq_status make_pinned(risq_context *context, const void *host, int64_t size,
                               buffer **created)
{
    buffer *made;
    TRY(start_buffer(context, size, &made));
    if (cpu_backend.allocate(&context->on, MAX(size, LEAST_POOLED), &made->memory) != RISQ_OK)
        return out_of_host_memory(context, (double)size);
    made->base.finalize = free_pinned;
    *created = made;
    TRY(host ? cpu_backend.copy(&context->on, made->memory, host, size)
             : cpu_backend.fill(&context->on, made->memory, 0, size));
    if (!context->backend->pin)
        return RISQ_OK;
    risq_status status = IN_STAGE(context, "pinning",
                                  context->backend->pin(&context->on, made->memory, MAX(size, 1)));
    TRY(status == RISQ_OUT_OF_MEMORY ? out_of_host_memory(context, (double)size) : status);
    made->is_pinned = true;
    return RISQ_OK;
}

static risq_status must_spill(risq_context *context, int64_t size, bool *spills)
{
    spill_rule rule = context->spill;
    bool fits = true;
    if (rule.least_size && size >= rule.least_size && context->device != RISQ_HOST)
        TRY(has_room(context, size + rule.keep_free, &fits));
    *spills = !fits;
    return RISQ_OK;
}

/* Smaller copies are too many and too brief to be stages. */
static bool is_long_copy(const risq_context *context, int64_t size)
{
    return context->device != RISQ_HOST && size >= 256 << 10;
}

static risq_status send(risq_context *context, const void *host, buffer *made)
{
    TRY(context->backend->upload(&context->on, host, made->size, &made->memory));
    context->usage.bytes_uploaded += made->session ? made->size : 0;
    return RISQ_OK;
}

static risq_status take_memory(risq_context *context, const void *host, buffer *made)
{
    if (!made->session && made->size >= LEAST_POOLED)
        return take_from_pool(context, host, made);
    if (!host || made->size == 0)
        return context->backend->allocate(&context->on, MAX(made->size, 1), &made->memory);
    if (is_long_copy(context, made->size))
        return IN_STAGE(context, "upload", send(context, host, made));
    return send(context, host, made);
}

/* With `host` NULL, the memory is left uninitialised. */
static risq_status make_buffer(risq_context *context, const void *host, int64_t size,
                               buffer **created)
{
    buffer *made;
    bool spills;
    TRY(must_spill(context, size, &spills));
    if (spills) {
        context->usage.bytes_uploaded += host ? size : 0;
        return make_pinned(context, host, size, created);
    }
    if (context->device != RISQ_HOST && size > room_under_limit(context))
        return over_memory_limit(context, size);
    TRY(start_buffer(context, size, &made));
    risq_status status = take_memory(context, host, made);
    if (status == RISQ_OUT_OF_MEMORY)
        return made->session ? out_of_card_memory(context, size)
                             : out_of_host_memory(context, (double)size);
    TRY(status);
    if (made->session) {
        __atomic_add_fetch(&made->session->held, size, __ATOMIC_RELAXED);
        note_memory(context);
    }
    made->base.finalize = free_memory;
    *created = made;
    return RISQ_OK;
}

risq_status buffer_pinned(risq_context *context, int64_t size, buffer **created)
{
    return make_pinned(context, NULL, size, created);
}

risq_status buffer_create(risq_context *context, int64_t size, buffer **created)
{
    return make_buffer(context, NULL, size, created);
}

risq_status buffer_upload(risq_context *context, const void *host, int64_t size, buffer **created)
{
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
        return out_of_host_memory(context, (double)count * (double)size);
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

risq_status upload_into(risq_context *context, void *memory, const void *host, int64_t size)
{
    buffer *staged;
    TRY(buffer_upload(context, host, size, &staged));
    return copy_memory(context, memory, staged->memory, size);
}

static risq_status fetch(risq_context *context, void *host, const void *memory, int64_t size)
{
    if (context->device != RISQ_HOST)
        context->usage.bytes_downloaded += size;
    return size ? context->backend->download(&context->on, host, memory, size) : RISQ_OK;
}

risq_status download(risq_context *context, void *host, const void *memory, int64_t size)
{
    if (is_long_copy(context, size))
        return IN_STAGE(context, "download", fetch(context, host, memory, size));
    return fetch(context, host, memory, size);
}

risq_status copy_memory(risq_context *context, void *target, const void *source, int64_t size)
{
    return size ? context->backend->copy(&context->on, target, source, size) : RISQ_OK;
}

risq_status fill_memory(risq_context *context, void *memory, int byte, int64_t size)
{
    return size ? context->backend->fill(&context->on, memory, byte, size) : RISQ_OK;
}
