/* Choosing where a call runs, and loading the CUDA plugin when it first runs on a card. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/context.h"

RISQ_BEGIN

/* A context's connection to one card. The buffers on that card keep it alive. */
struct session {
    object base;
    const backend *backend;
    executor on;
    int64_t held; /* bytes in its buffers, which any thread may free */
};

/* Where a file of that name is, if it was installed with the library. */
void path_beside_library(const char *name, char path[PATH_SIZE]);

risq_status parse_device(risq_context *context, const char *text, risq_device *device);

/* Whether the `device` option is "cuda" or "cuda:N". */
static inline bool asks_for_card(const risq_context *context)
{
    return context->requested == DEVICE_ANY_CARD || context->requested > RISQ_HOST;
}

/* Moves the call to the device that the options ask for, and records it as where the call ran.
 * `data` is where the input is. `cpu_seconds`, a rough cost on one core, guides "auto". */
risq_status choose_device(risq_context *context, risq_device data, double cpu_seconds);

/* The same for work that stays where its data is, whatever the options ask for. */
risq_status stay_on_device(risq_context *context, risq_device data);

/* Makes later allocations and ops go to `device`. Leaving a card waits for its work. */
risq_status use_device(risq_context *context, risq_device device);

/* The same for the host, when no work is queued. */
void use_host(risq_context *context);

risq_status wait_for_device(risq_context *context);

/* What the call may yet allocate on the current device: the lesser of what is free and what
 * memory_limit leaves. On the host it is the limit. INT64_MAX if nothing bounds it. */
risq_status memory_room(risq_context *context, int64_t *bytes);

/* The same for a call that wants about so many bytes. Small amounts do not cost a question to the
 * card. */
risq_status room_for(risq_context *context, int64_t wanted, int64_t *bytes);

/* Whether it has that much. */
risq_status has_room(risq_context *context, int64_t bytes, bool *fits);

/* In this context's arrays on the current card. */
int64_t bytes_held(const risq_context *context);

/* Tells the profile of them. */
void note_memory(risq_context *context);

/* What memory_limit alone leaves. */
int64_t room_under_limit(const risq_context *context);

RISQ_END

#endif
