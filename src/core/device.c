#include "core/device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/cpu.h"
#include "core/host_pool.h"
#include "core/plugin.h"
#include "core/process.h"

/* What a job must cost on the CPU to repay starting CUDA, or, once it has started, the copies. */
static const double START_SECONDS = 0.5;
static const double COPY_SECONDS = 0.005;

/* Less than this is not worth asking a card about. */
static const int64_t SURELY_FREE = INT64_C(64) << 20;

static const host_callbacks callbacks = {.parallel_for = parallel_for};

risq_status parse_device(risq_context *context, const char *text, risq_device *device)
{
    REQUIRE(context, text);
    char *end = NULL;
    bool numbered = strncmp(text, "cuda:", 5) == 0 && text[5] >= '0' && text[5] <= '9';
    long card = numbered ? strtol(text + 5, &end, 10) : 0;
    if (numbered && *end == '\0' && card < MOST_CARDS)
        *device = (risq_device)card;
    else if (strcmp(text, "cpu") == 0)
        *device = RISQ_HOST;
    else if (strcmp(text, "cuda") == 0)
        *device = DEVICE_ANY_CARD;
    else if (strcmp(text, "auto") == 0)
        *device = DEVICE_AUTO;
    else
        return FAIL(context, RISQ_INVALID,
                    "device must be \"cpu\", \"cuda\", \"cuda:N\" or \"auto\", not \"%s\"", text);
    return RISQ_OK;
}

void path_beside_library(const char *name, char path[PATH_SIZE])
{
    Dl_info library;
    const char *file = dladdr(&callbacks, &library) ? library.dli_fname : "";
    const char *slash = strrchr(file, '/');
    snprintf(path, PATH_SIZE, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, name);
}

static void disconnect(void *self)
{
    session *ended = self;
    if (!is_forked_child(RESOURCE_CUDA))
        ended->backend->disconnect(ended->on.connection);
}

static risq_status refuse_card(risq_context *context, const fault *found)
{
    return FAIL(context, RISQ_DEVICE_ERROR, "no usable GPU: %s. %s, or use device \"cpu\".",
                found->cause, found->cure);
}

static risq_status connect_card(risq_context *context, int card)
{
    session *opened;
    TRY(NEW_OBJECT(context, opened));
    fault found = {0};
    opened->backend = load_plugin(context, &found);
    if (!opened->backend)
        return refuse_card(context, &found);
    opened->on.message = context->failure.text;
    risq_status status = opened->backend->connect(&opened->on, card, &callbacks);
    if (status == RISQ_DEVICE_ERROR && opened->backend->facts)
        explain_refusal(opened->backend->facts, card, &found);
    TRY(found.code ? refuse_card(context, &found) : status);
    claim_resource(RESOURCE_CUDA);
    opened->base.finalize = disconnect;
    retain(opened);
    context->sessions[card] = opened;
    return RISQ_OK;
}

void use_host(risq_context *context)
{
    context->device = RISQ_HOST;
    context->backend = &cpu_backend;
    context->on = (executor){.message = context->failure.text,
                             .threads = usable_threads(context->options.threads)};
}

static risq_status leave_card(risq_context *context)
{
    risq_status waited = wait_for_device(context);
    risq_status left = context->backend->deactivate(&context->on);
    use_host(context);
    return waited != RISQ_OK ? waited : left;
}

risq_status use_device(risq_context *context, risq_device device)
{
    if (device == context->device)
        return RISQ_OK;
    if (context->device != RISQ_HOST)
        TRY(leave_card(context));
    if (device == RISQ_HOST)
        return RISQ_OK;
    if (device < 0 || device >= MOST_CARDS)
        return FAIL(context, RISQ_INVALID, "there is no device cuda:%d", device);
    if (is_forked_child(RESOURCE_CUDA))
        return FAIL(context, RISQ_DEVICE_ERROR,
                    "CUDA cannot be used in a process forked after it had started. Start the "
                    "process with spawn, or use device \"cpu\".");
    if (!context->sessions[device])
        TRY(IN_STAGE(context, "starting CUDA", connect_card(context, device)));
    const session *card = context->sessions[device];
    executor on = card->on;
    on.threads = context->on.threads;
    on.memory_limit = context->options.memory_limit;
    TRY(card->backend->activate(&on));
    context->device = device;
    context->backend = card->backend;
    context->on = on;
    return RISQ_OK;
}

static risq_status use_card_if_it_pays(risq_context *context, double cpu_seconds)
{
    double threshold = context->sessions[0] ? COPY_SECONDS : START_SECONDS;
    if (context->has_no_card || cpu_seconds / context->on.threads < threshold)
        return use_device(context, RISQ_HOST);
    risq_status status = use_device(context, 0);
    context->has_no_card = status == RISQ_DEVICE_ERROR; /* a full card may have room later */
    forget_failure(context);
    return RISQ_OK;
}

risq_status choose_device(risq_context *context, risq_device data, double cpu_seconds)
{
    if (context->requested >= RISQ_HOST)
        TRY(use_device(context, context->requested));
    else if (data != RISQ_HOST)
        TRY(use_device(context, data));
    else if (context->requested == DEVICE_ANY_CARD)
        TRY(use_device(context, 0));
    else
        TRY(use_card_if_it_pays(context, cpu_seconds));
    context->usage.device = context->device;
    return RISQ_OK;
}

risq_status stay_on_device(risq_context *context, risq_device data)
{
    context->usage.device = data;
    return use_device(context, data);
}

risq_status wait_for_device(risq_context *context)
{
    return context->backend->wait(&context->on);
}

int64_t bytes_held(const risq_context *context)
{
    return __atomic_load_n(&context->sessions[context->device]->held, __ATOMIC_RELAXED);
}

int64_t room_under_limit(const risq_context *context)
{
    int64_t limit = context->options.memory_limit;
    if (!limit || context->device == RISQ_HOST)
        return limit ? limit : INT64_MAX;
    return MAX(limit - bytes_held(context), 0);
}

risq_status memory_room(risq_context *context, int64_t *bytes)
{
    card_memory card = {.unused = INT64_MAX};
    if (context->device != RISQ_HOST)
        TRY(context->backend->measure_memory(&context->on, &card));
    *bytes = MIN(card.unused, room_under_limit(context));
    return RISQ_OK;
}

risq_status room_for(risq_context *context, int64_t wanted, int64_t *bytes)
{
    *bytes = room_under_limit(context);
    return wanted > SURELY_FREE ? memory_room(context, bytes) : RISQ_OK;
}

risq_status has_room(risq_context *context, int64_t bytes, bool *fits)
{
    int64_t room;
    TRY(room_for(context, bytes, &room));
    *fits = bytes <= room;
    return RISQ_OK;
}

static risq_status release_memory(risq_context *context)
{
    pool_empty(context->pool);
    for (int card = 0; card < MOST_CARDS; card++) {
        if (context->sessions[card]) {
            TRY(use_device(context, card));
            TRY(context->backend->release_memory(&context->on));
        }
    }
    return RISQ_OK;
}

risq_status risq_context_release_memory(risq_context *context)
{
    return PUBLIC_CALL(context, release_memory(context));
}
