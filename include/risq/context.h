/* Contexts: where calls run, and what they report.
 *
 * Conventions of the whole API:
 * - A call that can fail returns a risq_status and leaves its reason in the context.
 * - A handle returned through a `**` argument belongs to the caller, who frees it with the
 *   matching `_free`. It is written only on success. Freeing NULL does nothing.
 * - A pointer that a getter returns is borrowed from its handle.
 * - A handle may outlive the context that made it. Most never change, and so may be shared between
 *   threads. Those that change are contexts, boosters, live scorers and profiles.
 * - A struct of options begins with its size and is filled by its `_defaults` function, so a
 *   program keeps working when a later release adds fields. NULL stands for the defaults. A struct
 *   with a size and no such function starts as zeros.
 * - Text is UTF-8. A call has finished its work, on the GPU too, when it returns. */
#ifndef RISQ_CONTEXT_H
#define RISQ_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef RISQ_API
#define RISQ_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define RISQ_BEGIN extern "C" {
#define RISQ_END }
#else
#define RISQ_BEGIN
#define RISQ_END
#endif

RISQ_BEGIN

typedef enum risq_status {
    RISQ_OK = 0,
    RISQ_INVALID = 1,       /* a bad argument, expression or value */
    RISQ_OUT_OF_MEMORY = 2, /* on the host or the device; the context stays usable */
    RISQ_DEVICE_ERROR = 3,  /* no usable GPU, or a CUDA call failed */
    RISQ_IO_ERROR = 4,      /* a file could not be read or written */
    RISQ_DAMAGED = 5,       /* saved bytes that are not a whole, valid file */
    RISQ_CANCELLED = 6,     /* the progress callback asked to stop */
    RISQ_WORKER_LOST = 7    /* the workers' all_reduce failed */
} risq_status;

/* What an error or a warning is about, where a program may have to treat it apart. */
typedef enum risq_topic {
    RISQ_TOPIC_GENERAL,
    RISQ_TOPIC_UNCONVERGED, /* a warning: a solver stopped short of its tolerance */
    RISQ_TOPIC_COLD_START,  /* a warning: windows reach back past the first rows that were given */
    RISQ_TOPIC_LATE_EVENT,  /* an error: a live event is older than the lateness allows */
    RISQ_TOPIC_DISK,        /* an error: the path was good, but the disk is full or has failed */
    RISQ_TOPIC_UNSEEN /* a warning: many of a column's values are categories unseen in training */
} risq_topic;

/* An error or a warning. The message is for people, and its words may change. */
typedef struct risq_notice {
    size_t size;
    const char *message;
    risq_topic topic;
    /* The row or event that an error names, from 0, or -1. The message has it from 1, at byte
     * `row_offset`, so a caller that passed part of a table can put the table's number there. */
    int64_t row;
    int64_t row_offset;
    int32_t system_error; /* the errno behind a RISQ_IO_ERROR, or 0 */
    /* For RISQ_TOPIC_UNSEEN: how many values are unseen, and a measure of how far their share is
     * past the one that matters. Both add up over the parts of a table. */
    int64_t unseen;
    int64_t surplus;
} risq_notice;

/* Where data lives or a call ran: RISQ_HOST, or the number of a CUDA card. */
typedef int32_t risq_device;
enum { RISQ_HOST = -1 };

/* One thread's connection to the library. It keeps the GPU's streams and memory pool alive, so
 * make one and reuse it. */
typedef struct risq_context risq_context;

typedef struct risq_profile risq_profile; /* risq/profile.h */

/* Processes or threads that fit one model together, each on its own rows. Their rows follow one
 * another in the order of their ranks, and any of them may have none. All make the same call with
 * the same options, and get the same model. Calls that take part say so; others ignore workers.
 *
 * A worker whose call fails tells nobody. Its caller must make the others' `all_reduce` fail. */
typedef struct risq_workers {
    size_t size;
    int32_t rank; /* from 0 */
    int32_t count;
    /* Replaces `values` by their sums over all workers, which wrap around. Returns false if it
     * cannot. It may not use the context. */
    bool (*all_reduce)(void *user, int64_t *values, int64_t count, void *stream);
    /* The values are on the call's card, and the sum need only be queued on `stream`, a
     * cudaStream_t. Otherwise they are on the host, and `stream` is NULL. */
    bool on_card;
    void *user;
} risq_workers;

/* How a boosting fit guards its work. A checkpoint holds the trees so far and a fingerprint of the
 * rows and options. Going on from one gives the model of an unbroken fit, on any device, under any
 * limit and with any workers. Only rank 0 reads and writes the file. */
typedef struct risq_checkpoints {
    size_t size;
    const char *path;
    double seconds; /* at least, from one to the next; 0 for as often as it can */
    bool resumes;   /* goes on from the file if there is one, and refuses another fit's */
} risq_checkpoints;

typedef struct risq_context_options {
    size_t size;
    /* "cpu", "cuda", "cuda:N" or "auto". "cuda" never falls back. "auto" takes the GPU when the
     * data is already there, or when there is one and the job is long enough to repay starting
     * it. */
    const char *device;
    int32_t threads; /* 0: OpenMP's count */
    /* The CUDA plugin's file. NULL: librisq_cuda.so beside the library. */
    const char *plugin;
    /* Called on the calling thread after each step of a long call, and about ten times a second
     * within one, when it repeats the latest report or else says "computing", 0 of 1. Return false
     * to cancel. Neither callback may use the context. */
    bool (*progress)(void *user, const char *stage, int64_t done, int64_t total);
    void (*warning)(void *user, const risq_notice *warning); /* valid until it returns */
    void *user;
    /* The most bytes that the context holds on a card; 0 for what is free. CUDA's own memory is not
     * counted. Features, scores and trees that would need more work in pieces, with the same
     * result, and other calls fail. On the host it sizes those pieces, and a scorer whose fit
     * cannot be cut to it is refused. */
    int64_t memory_limit;
    /* These two may be NULL. They are borrowed until the context is configured again. */
    const risq_workers *workers;
    const risq_checkpoints *checkpoints;
    risq_profile *profile; /* hears of each call, unless NULL; the context keeps it alive */
    /* For a caller that passes a table in parts. Each categorical feature then gets a notice of
     * RISQ_TOPIC_UNSEEN, whatever its counts. Add up those with one message, once for each part,
     * and ask risq_unseen_are_many. They leave out the first `repeated_rows`, which an earlier part
     * had too. */
    bool is_part;
    int64_t repeated_rows;
} risq_context_options;

/* What the latest call did. */
typedef struct risq_usage {
    size_t size;
    risq_device device; /* where it computed */
    int64_t bytes_uploaded;
    int64_t bytes_downloaded;
    int64_t bytes_exchanged; /* given to the workers' all_reduce */
    int64_t exchanges;       /* calls of it */
} risq_usage;

RISQ_API const char *risq_version(void);

RISQ_API void risq_context_defaults(risq_context_options *options, size_t size);

/* Makes a context with the default options. Starts neither CUDA nor threads. */
RISQ_API risq_status risq_context_create(risq_context **context);

/* Replaces the context's options, copying their text. Cheap enough to precede every call. */
RISQ_API risq_status risq_context_configure(risq_context *context,
                                            const risq_context_options *options);

RISQ_API void risq_context_free(risq_context *context);

/* Why the latest call failed, or "". Valid until the next call on this context. */
RISQ_API const char *risq_context_message(const risq_context *context);

/* The same with its topic and row. */
RISQ_API const risq_notice *risq_context_failure(const risq_context *context);

/* Whether a table whose parts' notices add up to these deserves the warning. */
RISQ_API bool risq_unseen_are_many(int64_t unseen, int64_t surplus);

/* The topic that a RISQ_IO_ERROR with this errno has, for a caller that opens files of its own. */
RISQ_API risq_topic risq_system_error_topic(int32_t system_error);

/* Valid until the next call on this context. */
RISQ_API const risq_usage *risq_context_usage(const risq_context *context);

/* Returns the unused part of the context's memory pools, on cards and on the host. */
RISQ_API risq_status risq_context_release_memory(risq_context *context);

RISQ_END

#endif
