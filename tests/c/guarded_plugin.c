/* A stand-in for a card, so that drivers are tested as they run on one where there is none.
 *
 * It runs the CPU's ops, but its memory can be touched only while an op or a copy is running: a
 * driver that reads device memory faults. New memory is filled with garbage, and freed memory is
 * unmapped. Each allocation ends at an unmapped page. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "build_id.h"
#include "core/cpu.h"
#include "faults/plan.h"

enum { PAGE = 1 << 16, ALIGNMENT = 64, GARBAGE = 0xA5 };

typedef struct mapping {
    struct mapping *next;
    char *pages;
    size_t size; /* without the guard page */
    void *memory;
} mapping;

/* One list for all contexts, since they read each other's columns. */
static mapping *mappings;

/* Single pages that a sweep's attempts pass on to one another, since mapping them is slow. */
static mapping *spares;

static const int64_t CAPACITY = INT64_C(16) << 30;
static int64_t reserved; /* by all the mappings */

static int protection = PROT_NONE;

/* A search has several threads. They take turns at ops, copies and allocations. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

enum { OPS_ALL_LOCKED = 2000, LOCK_PERIOD = 211 };
static _Atomic int connections;
static int64_t ops_run; /* since there were none */

static void protect(int access)
{
    for (const mapping *each = mappings; each && access != protection; each = each->next)
        mprotect(each->pages, each->size, access);
    protection = access;
}

static void unlock(const executor *on)
{
    (void)on;
    pthread_mutex_lock(&turn);
    protect(PROT_READ | PROT_WRITE);
}

static risq_status lock(const executor *on, const char *name)
{
    (void)on;
    (void)name;
    /* A sweep of failures repeats a call thousands of times, and a long loop repeats the same few
     * ops. Locking after each would be most of their time. */
    if (!is_retracing() && (++ops_run < OPS_ALL_LOCKED || ops_run % LOCK_PERIOD == 0))
        protect(PROT_NONE);
    pthread_mutex_unlock(&turn);
    return RISQ_OK;
}

static risq_status connect_card(executor *on, int card, const host_callbacks *host)
{
    (void)on;
    (void)card;
    (void)host;
    if (connections++ == 0)
        ops_run = 0;
    return RISQ_OK;
}

static void disconnect(void *connection)
{
    (void)connection;
    connections--;
}

static risq_status nothing_to_do(const executor *on)
{
    (void)on;
    return RISQ_OK;
}

static risq_status await_event(const executor *on, void *event)
{
    (void)event;
    return nothing_to_do(on);
}

static int64_t bytes_reserved(void *connection)
{
    (void)connection;
    return reserved;
}

static risq_status measure_memory(const executor *on, card_memory *memory)
{
    (void)on;
    *memory = (card_memory){CAPACITY, CAPACITY - reserved, reserved};
    return RISQ_OK;
}

static mapping *map_pages(size_t size)
{
    mapping *made = spares;
    if (made && size == PAGE) {
        spares = made->next;
        return made;
    }
    made = malloc(sizeof *made);
    char *pages = mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!made || pages == MAP_FAILED || mprotect(pages, size, PROT_READ | PROT_WRITE))
        abort();
    *made = (mapping){.pages = pages, .size = size};
    return made;
}

static risq_status allocate(const executor *on, int64_t size, void **memory)
{
    if (size > CAPACITY - bytes_reserved(on->connection))
        return RISQ_OUT_OF_MEMORY;
    size_t used = (size_t)ceiling_division(size, ALIGNMENT) * ALIGNMENT;
    mapping *made = map_pages((size_t)ceiling_division(size, PAGE) * PAGE);
    *memory = made->memory = memset(made->pages + made->size - used, GARBAGE, used);
    if (protection == PROT_NONE)
        mprotect(made->pages, made->size, protection);
    made->next = mappings;
    mappings = made;
    reserved += (int64_t)made->size;
    return RISQ_OK;
}

static void deallocate(void *connection, void *memory, bool lent)
{
    (void)connection;
    (void)lent;
    mapping **link = &mappings;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    mapping *freed = *link;
    *link = freed->next;
    reserved -= (int64_t)freed->size;
    if (is_retracing() && freed->size == PAGE && protection != PROT_NONE) {
        freed->next = spares;
        spares = freed;
        return;
    }
    munmap(freed->pages, freed->size + PAGE);
    free(freed);
}

static risq_status allocate_in_turn(const executor *on, int64_t size, void **memory)
{
    pthread_mutex_lock(&turn);
    risq_status status = allocate(on, size, memory);
    pthread_mutex_unlock(&turn);
    return status;
}

static void deallocate_in_turn(void *connection, void *memory, bool lent)
{
    pthread_mutex_lock(&turn);
    deallocate(connection, memory, lent);
    pthread_mutex_unlock(&turn);
}

static risq_status copy(const executor *on, void *target, const void *source, int64_t size)
{
    unlock(on);
    memcpy(target, source, (size_t)size);
    return lock(on, "copy");
}

static risq_status fill(const executor *on, void *memory, int byte, int64_t size)
{
    unlock(on);
    memset(memory, byte, (size_t)size);
    return lock(on, "fill");
}

static risq_status upload(const executor *on, const void *host, int64_t size, void **memory)
{
    risq_status status = allocate_in_turn(on, size, memory);
    return status != RISQ_OK ? status : copy(on, *memory, host, size);
}

#define CPU_TABLE(name) &name##_ops_cpu,

static const backend guarded_backend = {
    .ops = {DOMAINS(CPU_TABLE)},
    .connect = connect_card,
    .disconnect = disconnect,
    .activate = nothing_to_do,
    .deactivate = nothing_to_do,
    .allocate = allocate_in_turn,
    .deallocate = deallocate_in_turn,
    .release_memory = nothing_to_do,
    .measure_memory = measure_memory,
    .bytes_reserved = bytes_reserved,
    .upload = upload,
    .download = copy,
    .copy = copy,
    .fill = fill,
    .wait = nothing_to_do,
    .await_event = await_event,
    .before_op = unlock,
    .after_op = lock,
};

const backend *risq_plugin(const char *build_id)
{
    return strcmp(build_id, BUILD_ID) == 0 ? &guarded_backend : NULL;
}
