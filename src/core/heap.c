#include "core/heap.h"

#include <stdlib.h>

enum { OVERHEAD = 16 };

risq_status heap_allocate(risq_context *context, heap *from, int64_t size, void *pointer)
{
    void *memory = calloc(1, (size_t)size);
    if (!memory)
        return out_of_host_memory(context, (double)size);
    from->bytes += size + OVERHEAD;
    memcpy(pointer, &memory, sizeof memory);
    return RISQ_OK;
}

void heap_free(heap *from, void *memory, int64_t size)
{
    from->bytes -= memory ? size + OVERHEAD : 0;
    free(memory);
}
