#include "core/cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/context.h"
#include "core/process.h"

enum { HUGE_PAGE = 2 << 20 };

int usable_threads(int wanted)
{
    if (is_forked_child(RESOURCE_THREADS))
        return 1;
    return wanted ? wanted : omp_get_max_threads();
}

void parallel_for(const executor *on, int64_t count, int64_t grain, range_function *range,
                  const void *args)
{
    int64_t pieces = ceiling_division(count, grain);
    if (pieces <= 1 || on->threads == 1) {
        for (int64_t begin = 0; begin < count; begin += grain)
            range(args, begin, MIN(begin + grain, count), 0);
        return;
    }
    claim_resource(RESOURCE_THREADS);
    /* Long runs of neighbouring pieces keep threads from faulting in the same huge page. */
#pragma omp parallel for schedule(dynamic, pieces / on->threads / 8 + 1) num_threads(on->threads)
    for (int64_t piece = 0; piece < pieces; piece++)
        range(args, piece * grain, MIN((piece + 1) * grain, count), omp_get_thread_num());
}

typedef struct watched_loop {
    risq_context *watcher;
    range_function *range;
    const void *args;
    _Atomic risq_status status;
} watched_loop;

/* Thread 0 is the caller's. */
static void run_unless_cancelled(const void *args, int64_t begin, int64_t end, int thread)
{
    watched_loop *loop = (watched_loop *)args;
    if (loop->status != RISQ_OK)
        return;
    loop->range(loop->args, begin, end, thread);
    if (thread == 0 && report_if_due(loop->watcher) != RISQ_OK)
        loop->status = RISQ_CANCELLED;
}

risq_status cancellable_for(const executor *on, int64_t count, int64_t grain, range_function *range,
                            const void *args)
{
    watched_loop loop = {on->watcher, range, args, RISQ_OK};
    if (on->watcher && count > grain)
        parallel_for(on, count, grain, run_unless_cancelled, &loop);
    else
        parallel_for(on, count, grain, range, args);
    return loop.status;
}

void fold_atomically(uint64_t *target, uint64_t value, uint64_t (*fold)(uint64_t, uint64_t))
{
    uint64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (fold(seen, value) != seen &&
           !__atomic_compare_exchange_n(target, &seen, fold(seen, value), true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
}

/* Large arrays ask for huge pages: otherwise first touching them costs more than filling them. */
static risq_status allocate(const executor *on, int64_t size, void **memory)
{
    (void)on;
    bool large = size >= INT64_C(2) * HUGE_PAGE;
    if (posix_memalign(memory, large ? HUGE_PAGE : CACHE_LINE, (size_t)size) != 0)
        return RISQ_OUT_OF_MEMORY;
#ifdef MADV_HUGEPAGE
    if (large)
        (void)madvise(*memory, (size_t)size, MADV_HUGEPAGE);
#endif
    return RISQ_OK;
}

static void deallocate(void *connection, void *memory, bool lent)
{
    (void)connection;
    (void)lent;
    free(memory);
}

typedef struct bytes_args {
    char *target;
    const char *source; /* NULL to fill with `byte` */
    int byte;
} bytes_args;

static void write_bytes(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const bytes_args *bytes = args;
    if (bytes->source)
        memcpy(bytes->target + begin, bytes->source + begin, (size_t)(end - begin));
    else
        memset(bytes->target + begin, bytes->byte, (size_t)(end - begin));
}

static risq_status copy(const executor *on, void *target, const void *source, int64_t size)
{
    parallel_for(on, size, HUGE_PAGE, write_bytes, &(bytes_args){target, source, 0});
    return RISQ_OK;
}

static risq_status fill(const executor *on, void *memory, int byte, int64_t size)
{
    parallel_for(on, size, HUGE_PAGE, write_bytes, &(bytes_args){memory, NULL, byte});
    return RISQ_OK;
}

static risq_status upload(const executor *on, const void *host, int64_t size, void **memory)
{
    TRY(allocate(on, size, memory));
    return copy(on, *memory, host, size);
}

static risq_status nothing_queued(const executor *on)
{
    (void)on;
    return RISQ_OK;
}

#define CPU_TABLE(name) &name##_ops_cpu,

const backend cpu_backend = {
    .ops = {DOMAINS(CPU_TABLE)},
    .allocate = allocate,
    .deallocate = deallocate,
    .upload = upload,
    .download = copy,
    .copy = copy,
    .fill = fill,
    .wait = nothing_queued,
};
