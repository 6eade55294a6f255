/* Batches on a card: the batch engine, over a copy of the log that stays there. */
#ifndef FEATURES_LIVE_CARD_H
#define FEATURES_LIVE_CARD_H

#include "features/live/evaluator.h"
#include "features/live/log.h"

/* The log's records side by side, with room to grow. Its owner releases `records`. */
typedef struct log_mirror {
    buffer *records; /* NULL before the first batch */
    int64_t first;   /* the row that its memory starts with */
    int64_t end;     /* of the rows that have been written */
} log_mirror;

/* What a card is asked for. */
typedef struct card_job {
    arrivals *batch;
    arrivals *upcoming; /* NULL, or the next batch, to be uploaded while this one is computed */
    risq_type type;     /* of the features that are numbers */
} card_job;

/* The features of the batch, whose records are the log's last rows, on the current device, with
 * categories as words. Only what the mirror lacks is uploaded. */
risq_status compute_on_card(risq_context *context, const live_design *design, const event_log *log,
                            log_mirror *mirror, card_job job, const risq_frame **features);

#endif
