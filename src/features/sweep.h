/* Visiting the features of events on the host a piece at a time, so that no device holds them all.
 * passes/plan.h says how they are cut. */
#ifndef FEATURES_SWEEP_H
#define FEATURES_SWEEP_H

#include "features/features.h"

typedef struct sweep sweep;

/* Some of the events. There is at least one. */
typedef struct swept_piece {
    const risq_frame *features; /* on the current device */
    const int32_t *host_rows;   /* their numbers, ascending; they last as long as the sweep */
    int64_t count;
} swept_piece;

/* What it adds to the scope is released after each piece. It leaves the current device as it is. */
typedef risq_status sweep_visitor(risq_context *context, const swept_piece *piece, void *state);

/* Bytes of the device's memory that the pieces must leave alone. */
typedef struct sweep_reserve {
    int64_t per_row; /* of a piece, for what the visitor allocates */
    int64_t fixed;   /* whatever else will be allocated between now and the last visit */
} sweep_reserve;

/* Whether features_compute_with would work well in `room` bytes of the current device, counting its
 * output and its copies of the input. It reads no rows. */
risq_status features_fit_in(risq_context *context, const risq_features *features,
                            const risq_frame *events, const risq_source *sources,
                            int64_t source_count, int64_t room, bool *fits);

/* In the scope, for the current device and its memory_room. The tables are on the host. It gives
 * the warnings of features_compute_with, and computes all passes but the last. RISQ_OUT_OF_MEMORY
 * if no cut is small enough. With `features` NULL, pieces are runs of rows with no columns. */
risq_status sweep_create(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_source *sources, int64_t source_count,
                         sweep_reserve reserve, const sweep **created);

/* Visits each event once, with the same pieces each time that it is called. */
risq_status sweep_features(risq_context *context, const sweep *planned, sweep_visitor *visitor,
                           void *state);

/* Every event's features as one frame on the host. `tables` is by table. */
risq_status sweep_to_host(risq_context *context, const risq_features *features,
                          const risq_frame *const *tables, const risq_frame **result);

/* Rows `rows[i] - first` of a host frame, which ascend, on the current device. `rows` is on the
 * host. */
risq_status fetch_rows(risq_context *context, const risq_frame *frame, const int32_t *rows,
                       int64_t count, int64_t first, const risq_frame **fetched);

#endif
