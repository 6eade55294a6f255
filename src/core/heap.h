/* Host memory that comes and goes piece by piece while its owner lasts, and is counted. The owner's
 * finalizer frees what is left. */
#ifndef CORE_HEAP_H
#define CORE_HEAP_H

#include "core/context.h"

typedef struct heap {
    int64_t bytes; /* with the allocator's own */
} heap;

/* Points `*pointer` at `size` zeroed bytes. */
risq_status heap_allocate(risq_context *context, heap *from, int64_t size, void *pointer);

/* `size` is what was asked for. `memory` may be NULL. */
void heap_free(heap *from, void *memory, int64_t size);

#endif
