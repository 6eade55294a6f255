/* Cutting the work by features: a piece is some of them, over all rows. It is the first resort when
 * the whole does not fit, and the only one for tables on a card. sweep.h cuts by rows. */
#ifndef FEATURES_PIECES_H
#define FEATURES_PIECES_H

#include "core/numbers.h"
#include "features/features.h"
#include "features/footprint.h"

typedef struct piece_plan {
    schedule whole;
    footprint need; /* in one piece */
    expression_list *pieces;
    int32_t count;
    risq_device home; /* of the output */
    int64_t peak;     /* bytes */
    int64_t room;
} piece_plan;

/* For the current device, in the scope. The output is to be on `home`; if that is this card and
 * cannot hold it, and it `may_leave`, the plan's home is the host. */
risq_status plan_pieces(risq_context *context, const risq_features *features,
                        const risq_frame *const *tables, risq_device home, bool may_leave,
                        piece_plan *plan);

/* The same in `room` bytes, and not in what the device has. The output stays at `home`. */
risq_status plan_pieces_in(risq_context *context, const risq_features *features,
                           const risq_frame *const *tables, risq_device home, int64_t room,
                           piece_plan *plan);

/* Whether it fits, and cutting by rows would be no better. */
bool works_well(const risq_context *context, const piece_plan *plan);

/* Whether a transform cuts by rows instead. */
bool needs_sweep(const risq_context *context, const risq_features *features,
                 const risq_frame *const *tables, const piece_plan *plan);

#endif
