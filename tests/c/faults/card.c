/* A card's memory: the table of whichever plugin is loaded, guarded or real, with its allocating
 * entries replaced. */
#include <pthread.h>
#include <stdio.h>

#include "core/plugin.h"
#include "faults/plan.h"

static const backend *real;
static backend watched;

static risq_status lacks_room_for_itself(const executor *on)
{
    snprintf(on->message, MESSAGE_SIZE, "out of memory: CUDA has no room for its own needs");
    return RISQ_OUT_OF_MEMORY;
}

static risq_status count_array(risq_status status)
{
    counted.card_arrays += status == RISQ_OK;
    return status;
}

static risq_status connect_card(executor *on, int card, const host_callbacks *host)
{
    if (must_fail(CARD_ALLOCATION, 0))
        return lacks_room_for_itself(on);
    TRY(real->connect(on, card, host));
    counted.connections++;
    return RISQ_OK;
}

/* A real card has a pool for each connection, which is asked too. */
static void disconnect(void *connection)
{
    char message[MESSAGE_SIZE];
    executor on = {.message = message, .connection = connection};
    if (connection && real->release_memory(&on) == RISQ_OK && real->bytes_reserved(connection))
        report_flaw("the card still holds %lld bytes", (long long)real->bytes_reserved(connection));
    real->disconnect(connection);
    counted.connections--;
}

static risq_status allocate(const executor *on, int64_t size, void **memory)
{
    if (must_fail(CARD_ALLOCATION, size))
        return RISQ_OUT_OF_MEMORY;
    return count_array(real->allocate(on, size, memory));
}

static risq_status upload(const executor *on, const void *host, int64_t size, void **memory)
{
    if (must_fail(CARD_ALLOCATION, size))
        return RISQ_OUT_OF_MEMORY;
    return count_array(real->upload(on, host, size, memory));
}

static void deallocate(void *connection, void *memory, bool lent)
{
    counted.card_arrays--;
    real->deallocate(connection, memory, lent);
}

static risq_status pin(const executor *on, void *host, int64_t size)
{
    if (must_fail(CARD_ALLOCATION, size))
        return lacks_room_for_itself(on);
    return count_array(real->pin(on, host, size));
}

static void unpin(void *connection, void *host)
{
    counted.card_arrays--;
    real->unpin(connection, host);
}

static risq_status end_recording(executor *on, void **graph)
{
    if (!graph)
        return real->end_recording(on, NULL);
    if (!must_fail(CARD_ALLOCATION, 0))
        return count_array(real->end_recording(on, graph));
    TRY(real->end_recording(on, NULL));
    return lacks_room_for_itself(on);
}

static void free_recording(void *graph)
{
    counted.card_arrays--;
    real->free_recording(graph);
}

static void watch(const backend *loaded)
{
    real = loaded;
    watched = *loaded;
    watched.connect = connect_card;
    watched.disconnect = disconnect;
    watched.allocate = allocate;
    watched.upload = upload;
    watched.deallocate = deallocate;
    if (loaded->pin) {
        watched.pin = pin;
        watched.unpin = unpin;
    }
    if (loaded->end_recording) {
        watched.end_recording = end_recording;
        watched.free_recording = free_recording;
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
const backend *__real_load_plugin(const risq_context *context, fault *found);

/* One plugin is watched at a time. A second that is loaded beside it is left as it is. */
const backend *__wrap_load_plugin(const risq_context *context, fault *found)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const backend *loaded = __real_load_plugin(context, found);
    pthread_mutex_lock(&lock);
    if (loaded && loaded != real && counted.connections == 0)
        watch(loaded);
    const backend *given = loaded && loaded == real ? &watched : loaded;
    pthread_mutex_unlock(&lock);
    return given;
}
// NOLINTEND(bugprone-reserved-identifier)
