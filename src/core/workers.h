/* Working with other workers, all of it by way of their one sum of integers. Until a call joins
 * them it is the only worker, and these functions cost nothing. Every worker must call the same
 * ones in the same order, with the same counts. None may be recorded. */
#ifndef CORE_WORKERS_H
#define CORE_WORKERS_H

#include "core/buffer.h"

/* Makes the rest of the call collective, if the options name workers. Call it on the device where
 * the work will run. */
risq_status join_workers(risq_context *context);

static inline bool has_workers(const risq_context *context)
{
    return context->workers.count > 0;
}

/* For a step that each worker takes alone. Assign the result to `context->workers` to go back. */
risq_workers leave_workers(risq_context *context);

/* `values` are on the current device. */
risq_status sum_over_workers(risq_context *context, int64_t *values, int64_t count);
risq_status most_over_workers(risq_context *context, uint64_t *values, int64_t count);

/* The rest take values on the host. */

risq_status sum_on_host(risq_context *context, int64_t *values, int64_t count);
risq_status most_on_host(risq_context *context, uint64_t *values, int64_t count);

/* Adds in the order of the ranks, so that all get the same bits. */
risq_status sum_reals_on_host(risq_context *context, double *values, int64_t count);

/* Refuses to go on unless all give the same value. `what` is like "the options". */
risq_status require_agreement(risq_context *context, uint64_t value, const char *what);

/* This worker's part of something that is laid out in the order of the ranks. */
typedef struct worker_share {
    int64_t first;
    int64_t total;
} worker_share;

risq_status find_share(risq_context *context, int64_t count, worker_share *share);

/* All workers' bytes, in the order of their ranks and in the scope. Their sizes may differ. */
risq_status gather_bytes(risq_context *context, const void *own, int64_t size, const void **all,
                         int64_t *all_size);

/* REDUCE, and then over the workers by the op's own fold. The first faulty row of any worker is
 * then in that worker's numbering, so check for faults before. */
#define REDUCE_SUMS(context, lanes, ...)                                \
    do {                                                                \
        REDUCE(context, lanes, __VA_ARGS__);                            \
        TRY(sum_on_host(context, (int64_t *)(lanes), REDUCTION_LANES)); \
    } while (0)

#define REDUCE_MAXIMA(context, lanes, ...)                  \
    do {                                                    \
        REDUCE(context, lanes, __VA_ARGS__);                \
        TRY(most_on_host(context, lanes, REDUCTION_LANES)); \
    } while (0)

#endif
