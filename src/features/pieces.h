/* Cutting features into pieces, each of which fits in the device's memory. A piece is some of the
 * features, over all rows, so that no window has to be put together from parts. */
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
} piece_plan;

/* For the current device, in the scope. The output is to be on `home`; if that is this card and
 * cannot hold it, and it `may_leave`, the plan's home is the host. */
risq_status plan_pieces(risq_context *context, const risq_features *features,
                        const risq_frame *const *tables, risq_device home, bool may_leave,
                        piece_plan *plan);

#endif
