/* Keeping workers in step, and dividing work that all of them know in full. As in workers.h, every
 * worker must call these in the same order, and they cost one that is alone nothing. */
#ifndef CORE_SHARING_H
#define CORE_SHARING_H

#include "core/workers.h"

/* Replaces bytes on the host by those of rank 0. The last bits of BLAS and libm, and so the signs
 * of eigenvectors, differ from one machine to another, and workers must not part ways over them. */
risq_status follow_first_worker(risq_context *context, void *values, int64_t size);

/* For memory on the current device in which each worker has written its own items, and left zeros
 * for the others'. All then have every item, bit for bit. */
risq_status merge_over_workers(risq_context *context, void *memory, int64_t size);

/* The zeros for that, which a worker that is alone does without. */
risq_status clear_for_merging(risq_context *context, void *memory, int64_t size);

typedef struct item_run {
    int64_t first, end;
} item_run;

/* This worker's part of `count` items. */
item_run own_run(const risq_context *context, int64_t count);

#endif
