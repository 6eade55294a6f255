/* Putting the results of pieces back in the order of their rows, on the host. */
#ifndef FEATURES_PASSES_COLLECTOR_H
#define FEATURES_PASSES_COLLECTOR_H

#include "column/frame.h"

typedef struct collector collector;

/* In the scope, for the rows from `first` up to `first + count`. */
risq_status collector_create(risq_context *context, int64_t first, int64_t count,
                             collector **created);

/* Keeps a part, which may be on any device. All parts have the same columns. On the host it shares
 * them, so they must not change. `rows` is on the host, ascends, and must outlive the collector. */
risq_status collect(risq_context *context, collector *parts, const risq_frame *part,
                    const int32_t *rows);

/* Once, after at least one part, when each row has been given once. Parts are freed column by
 * column. Leaves the current device as it was. */
risq_status collector_finish(risq_context *context, collector *parts, const risq_frame **whole);

#endif
