/* Memory on the current device. Drivers pass it to ops and never read it themselves. */
#ifndef CORE_BUFFER_H
#define CORE_BUFFER_H

#include "core/device.h"
#include "core/reduction.h"

RISQ_BEGIN

typedef struct buffer {
    object base;
    void *memory; /* aligned to 64 bytes if risq allocated it; never NULL */
    int64_t size;
    risq_device device;
    session *session; /* NULL on the host, and for borrowed memory */
    host_pool *pool;  /* NULL unless it came from one */
    bool is_pinned;   /* host memory that stands in for the card's */
    bool lent;        /* another library has been given the address */
} buffer;

/* Points `pointer` at `count` uninitialised items that live as long as the scope. */
#define SCRATCH(context, pointer, count) \
    scratch_allocate(context, count, sizeof *(pointer), &(pointer))

/* The same, zeroed. */
#define ZEROED_SCRATCH(context, pointer, count) \
    scratch_zeroed(context, count, sizeof *(pointer), &(pointer))

/* The same, holding a copy of `count` items at `host`. */
#define UPLOAD(context, pointer, host, count) \
    scratch_upload(context, host, (int64_t)(count) * (int64_t)sizeof *(pointer), &(pointer))

/* Waits for the queued work and copies `count` items to `host`. */
#define DOWNLOAD(context, host, pointer, count) \
    download(context, host, pointer, (int64_t)(count) * (int64_t)sizeof *(host))

/* Runs a reduction op and leaves its lanes in the host array `lanes`. */
#define REDUCE(context, lanes, domain, name, ...)                        \
    do {                                                                 \
        uint64_t *result_;                                               \
        TRY(ZEROED_SCRATCH(context, result_, REDUCTION_LANES));          \
        TRY(RUN(context, domain, name, .result = result_, __VA_ARGS__)); \
        TRY(DOWNLOAD(context, lanes, result_, REDUCTION_LANES));         \
    } while (0)

risq_status buffer_create(risq_context *context, int64_t size, buffer **created);
risq_status buffer_upload(risq_context *context, const void *host, int64_t size, buffer **created);

/* Host memory that the current device's ops can use too, and that uploads at the link's speed. */
risq_status buffer_pinned(risq_context *context, int64_t size, buffer **created);

/* Wraps memory that `owner`, a counted object, keeps alive. */
risq_status buffer_borrow(risq_context *context, const void *owner, const void *memory,
                          int64_t size, risq_device device, buffer **created);

risq_status scratch_allocate(risq_context *context, int64_t count, size_t size, void *pointer);
risq_status scratch_zeroed(risq_context *context, int64_t count, size_t size, void *pointer);
risq_status scratch_upload(risq_context *context, const void *host, int64_t size, void *pointer);

risq_status download(risq_context *context, void *host, const void *memory, int64_t size);
/* Into memory that is there already, in order with the queued work. */
risq_status upload_into(risq_context *context, void *memory, const void *host, int64_t size);
risq_status copy_memory(risq_context *context, void *target, const void *source, int64_t size);
risq_status fill_memory(risq_context *context, void *memory, int byte, int64_t size);

RISQ_END

#endif
