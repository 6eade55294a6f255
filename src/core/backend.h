/* The seam between drivers and the machines they run on.
 *
 * A driver is an algorithm in plain C. It allocates, and calls ops with RUN. An op is a coarse
 * step over the backend's memory, written once for the CPU and once for CUDA; it neither
 * allocates nor waits. Each domain lists its ops in its ops.h:
 *
 *     typedef struct gather_args { ... } gather_args;
 *     #define PRIMITIVES_OPS(OP) OP(gather) OP(scan)
 *     DECLARE_OPS(primitives, PRIMITIVES_OPS)
 *
 * and defines gather_cpu and gather_cuda, by hand or with the launchers of cpu.h and cuda.cuh. */
#ifndef CORE_BACKEND_H
#define CORE_BACKEND_H

#include "core/portable.h"

RISQ_BEGIN

/* Every folder that has ops. */
// clang-format off
#define DOMAINS(DOMAIN) \
    DOMAIN(primitives)  \
    DOMAIN(column)      \
    DOMAIN(expr)        \
    DOMAIN(frame)       \
    DOMAIN(join)        \
    DOMAIN(summary)     \
    DOMAIN(graph)       \
    DOMAIN(features)    \
    DOMAIN(simulate)    \
    DOMAIN(metrics)     \
    DOMAIN(curves)      \
    DOMAIN(search)      \
    DOMAIN(scorer)      \
    DOMAIN(review)      \
    DOMAIN(bins)        \
    DOMAIN(ensemble)    \
    DOMAIN(woe)         \
    DOMAIN(selection)   \
    DOMAIN(trees)       \
    DOMAIN(boost)       \
    DOMAIN(forest)      \
    DOMAIN(prep)        \
    DOMAIN(linear)      \
    DOMAIN(neighbors)   \
    DOMAIN(cluster)     \
    DOMAIN(embed)       \
    DOMAIN(factors)     \
    DOMAIN(mining)      \
    DOMAIN(portfolio)   \
    DOMAIN(pricing)     \
    DOMAIN(backtest)    \
    /* end */
// clang-format on

#define DOMAIN_INDEX(name) DOMAIN_##name,
enum { DOMAINS(DOMAIN_INDEX) DOMAIN_COUNT };

enum { MESSAGE_SIZE = 2048 };

/* What an op is told of the place where it runs. */
typedef struct executor {
    char *message;         /* MESSAGE_SIZE bytes for the reason of a failure */
    int threads;           /* host threads that it may use */
    int64_t memory_limit;  /* on a card; 0 for none */
    risq_context *watcher; /* during an op on the host, whose caller may cancel it; else NULL */
    /* The rest is set by a plugin. */
    void *connection;
    void *stream;
    int multiprocessors;
    int shared_memory; /* bytes that one block may ask for */
} executor;

/* Handles items [begin, end). `thread` is below the executor's thread count. */
typedef void range_function(const void *args, int64_t begin, int64_t end, int thread);

/* What the library lends to a plugin, which does not link against it. */
typedef struct host_callbacks {
    void (*parallel_for)(const executor *on, int64_t count, int64_t grain, range_function *range,
                         const void *args);
} host_callbacks;

typedef struct card_memory {
    int64_t total;
    int64_t unused;   /* that this connection could allocate */
    int64_t reserved; /* by its pool, in use or not */
} card_memory;

/* Work is queued in order. Only `download` and `wait` wait for it. Sizes are in bytes. */
typedef struct backend {
    const void *ops[DOMAIN_COUNT];

    /* Fills in the plugin's part of `on`. */
    risq_status (*connect)(executor *on, int card, const host_callbacks *host);
    void (*disconnect)(void *connection);
    /* The first makes the card current on this thread, and the second puts back the caller's. */
    risq_status (*activate)(const executor *on);
    risq_status (*deactivate)(const executor *on);

    /* When it or `upload` finds no room, the library writes the message. */
    risq_status (*allocate)(const executor *on, int64_t size, void **memory);
    /* From any thread. If `lent`, another library's work may still be reading the memory. */
    void (*deallocate)(void *connection, void *memory, bool lent);
    risq_status (*release_memory)(const executor *on);
    risq_status (*measure_memory)(const executor *on, card_memory *memory); /* of a card */
    int64_t (*bytes_reserved)(void *connection); /* as the last, but quick */

    /* Allocates as well, so that the copy need not wait for the work queued before it. */
    risq_status (*upload)(const executor *on, const void *host, int64_t size, void **memory);
    risq_status (*download)(const executor *on, void *host, const void *memory, int64_t size);
    risq_status (*copy)(const executor *on, void *target, const void *source, int64_t size);
    risq_status (*fill)(const executor *on, void *memory, int byte, int64_t size);
    risq_status (*wait)(const executor *on);
    /* Holds later work back until another library's CUDA event has happened. */
    risq_status (*await_event)(const executor *on, void *event);

    /* The rest may be NULL. */
    const struct plugin_facts *facts; /* core/plugin.h */
    /* Lets ops and copies use host memory in place. Unpinning waits for them. */
    risq_status (*pin)(const executor *on, void *host, int64_t size);
    void (*unpin)(void *connection, void *host);
    /* Starts a copy from pinned memory once the work queued so far is done. Later work goes on
     * beside it, but waits for the copy that the call before started. `size` may be 0. */
    risq_status (*send_ahead)(const executor *on, void *memory, const void *pinned, int64_t size);
    void (*before_op)(const executor *on);
    risq_status (*after_op)(const executor *on, const char *name);

    /* Between these two, work is recorded instead of run. */
    risq_status (*begin_recording)(executor *on);
    risq_status (*end_recording)(executor *on, void **graph);
    risq_status (*replay)(const executor *on, void *graph);
    void (*free_recording)(void *graph);
} backend;

/* A plugin's one export. NULL unless it was built from the same headers as the library. */
typedef const backend *plugin_entry(const char *build_id);
RISQ_API plugin_entry risq_plugin;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, not expressions
#define OP_FIELD(name) risq_status (*name)(const executor *on, const name##_args *args);
#define OP_PROTOTYPES(name)                                              \
    risq_status name##_cpu(const executor *on, const name##_args *args); \
    risq_status name##_cuda(const executor *on, const name##_args *args);

#define DECLARE_OPS(domain, LIST) \
    typedef struct domain##_ops { \
        LIST(OP_FIELD)            \
    } domain##_ops;               \
    LIST(OP_PROTOTYPES)
// NOLINTEND(bugprone-macro-parentheses)

#define DOMAIN_TABLES(name) extern const struct name##_ops name##_ops_cpu, name##_ops_cuda;
DOMAINS(DOMAIN_TABLES)

RISQ_END

#endif
