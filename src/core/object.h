/* Ownership. Every allocation belongs to a counted object, and every new object belongs at first
 * to the context's scope, which the public call releases on success and failure alike. So code
 * that fails just returns, and what must outlive the call is adopted by an object that does. */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "core/portable.h"

RISQ_BEGIN

typedef struct holding holding;

/* The first member of every counted struct. */
typedef struct object {
    int64_t references;
    holding *holdings;            /* newest first */
    void (*finalize)(void *self); /* may be NULL; runs before the holdings are released */
} object;

/* Points `pointer` at a new, zeroed object that the scope owns. */
#define NEW_OBJECT(context, pointer) object_create(context, sizeof *(pointer), &(pointer))

/* Points `pointer` at `count` zeroed host items that live as long as `owner`. */
#define OWNED_ARRAY(context, owner, pointer, count) \
    object_allocate(context, owner, count, sizeof *(pointer), &(pointer))

/* The same for memory that lives as long as the scope. */
#define HOST_SCRATCH(context, pointer, count) \
    OWNED_ARRAY(context, scope_owner(context), pointer, count)

/* Makes room for one more item in an OWNED_ARRAY that holds `count`, moving it when it is full.
 * The array must have been grown this way from NULL. */
#define GROW_ARRAY(context, owner, pointer, count) \
    object_grow(context, owner, count, sizeof *(pointer), &(pointer))

risq_status object_create(risq_context *context, size_t size, void *pointer);
risq_status object_allocate(risq_context *context, void *owner, int64_t count, size_t size,
                            void *pointer);
risq_status object_grow(risq_context *context, void *owner, int64_t count, size_t size,
                        void *pointer);

/* Keeps `child`, which may be NULL, alive as long as `owner`. */
risq_status adopt(risq_context *context, void *owner, const void *child);

/* A copy of `text` that lives as long as `owner`. NULL gives NULL. */
risq_status owned_text(risq_context *context, void *owner, const char *text, const char **copy);

/* The same for `size` bytes, to which it adds a zero. */
risq_status owned_bytes(risq_context *context, void *owner, const char *bytes, int64_t size,
                        const char **copy);

/* Safe from any thread. `release` accepts NULL. */
void retain(const void *counted);
void release(const void *counted);

/* A point to which the scope can be wound back, to free large scratch before the call ends. */
typedef const holding *scope_mark;

/* As scope_close, but `survivor`, a counted object, stays in the scope. */
risq_status scope_close_around(risq_context *context, scope_mark mark, const void *survivor);

object *scope_owner(risq_context *context);
scope_mark scope_open(risq_context *context);
void scope_close(risq_context *context, scope_mark mark);

/* As scope_close, but what the scope has gained lives on as long as `owner`, which must be older
 * than the mark. It cannot fail. */
void scope_hand_to(risq_context *context, scope_mark mark, void *owner);

RISQ_END

#endif
