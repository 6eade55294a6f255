#include "core/object.h"

#include <stdalign.h>
#include <stdlib.h>

#include "core/context.h"

struct holding {
    holding *next;
    const object *child; /* NULL for plain memory */
    alignas(16) char memory[];
};

static risq_status allocate_zeroed(risq_context *context, size_t header, int64_t count, size_t size,
                                   void **memory)
{
    size_t bytes;
    bool overflows = count < 0 || __builtin_mul_overflow(count, size, &bytes) ||
                     __builtin_add_overflow(bytes, header, &bytes);
    *memory = overflows ? NULL : calloc(1, bytes);
    if (!*memory)
        return out_of_host_memory(context, (double)count * (double)size + (double)header);
    return RISQ_OK;
}

static risq_status hold(risq_context *context, object *owner, const object *child, int64_t count,
                        size_t size)
{
    void *memory;
    TRY(allocate_zeroed(context, sizeof(holding), count, size, &memory));
    holding *held = memory;
    held->next = owner->holdings;
    held->child = child;
    owner->holdings = held;
    return RISQ_OK;
}

static void release_holdings(object *owner, const holding *until)
{
    while (owner->holdings != until) {
        holding *held = owner->holdings;
        owner->holdings = held->next;
        release(held->child);
        free(held);
    }
}

risq_status object_create(risq_context *context, size_t size, void *pointer)
{
    void *memory;
    TRY(hold(context, &context->scope, NULL, 0, 0));
    TRY(allocate_zeroed(context, 0, 1, size, &memory));
    object *created = memory;
    created->references = 1;
    context->scope.holdings->child = created;
    memcpy(pointer, &memory, sizeof memory);
    return RISQ_OK;
}

risq_status object_allocate(risq_context *context, void *owner, int64_t count, size_t size,
                            void *pointer)
{
    TRY(hold(context, owner, NULL, count, size));
    void *memory = ((object *)owner)->holdings->memory;
    memcpy(pointer, &memory, sizeof memory);
    return RISQ_OK;
}

/* The capacity is the power of two at or above the count, so it need not be stored. Outgrown
 * arrays stay with their owner; together they are smaller than the last one. */
risq_status object_grow(risq_context *context, void *owner, int64_t count, size_t size,
                        void *pointer)
{
    if (count & (count - 1))
        return RISQ_OK;
    void *old;
    void *grown;
    memcpy(&old, pointer, sizeof old);
    TRY(object_allocate(context, owner, MAX(2 * count, 1), size, &grown));
    if (count)
        memcpy(grown, old, (size_t)count * size);
    memcpy(pointer, &grown, sizeof grown);
    return RISQ_OK;
}

risq_status adopt(risq_context *context, void *owner, const void *child)
{
    if (child) {
        TRY(hold(context, owner, child, 0, 0));
        retain(child);
    }
    return RISQ_OK;
}

risq_status owned_bytes(risq_context *context, void *owner, const char *bytes, int64_t size,
                        const char **copy)
{
    char *memory;
    TRY(OWNED_ARRAY(context, owner, memory, size + 1));
    if (size > 0)
        memcpy(memory, bytes, (size_t)size);
    *copy = memory;
    return RISQ_OK;
}

risq_status owned_text(risq_context *context, void *owner, const char *text, const char **copy)
{
    if (text)
        return owned_bytes(context, owner, text, (int64_t)strlen(text), copy);
    *copy = NULL;
    return RISQ_OK;
}

void retain(const void *counted)
{
    __atomic_fetch_add(&((object *)counted)->references, 1, __ATOMIC_RELAXED);
}

void release(const void *counted)
{
    object *self = (object *)counted;
    if (!self || __atomic_sub_fetch(&self->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (self->finalize)
        self->finalize(self);
    release_holdings(self, NULL);
    free(self);
}

object *scope_owner(risq_context *context)
{
    return &context->scope;
}

risq_status scope_close_around(risq_context *context, scope_mark mark, const void *survivor)
{
    retain(survivor);
    scope_close(context, mark);
    risq_status status = adopt(context, &context->scope, survivor);
    release(survivor);
    return status;
}

scope_mark scope_open(risq_context *context)
{
    return context->scope.holdings;
}

void scope_close(risq_context *context, scope_mark mark)
{
    release_holdings(&context->scope, mark);
}

void scope_hand_to(risq_context *context, scope_mark mark, void *owner)
{
    holding *newest = context->scope.holdings;
    if (newest == mark)
        return;
    holding *oldest = newest;
    while (oldest->next != mark)
        oldest = oldest->next;
    context->scope.holdings = oldest->next;
    oldest->next = ((object *)owner)->holdings;
    ((object *)owner)->holdings = newest;
}
