/* Features of events as they arrive.
 *
 * Events are first *offered*: they are checked, appended to the log and computed, by the index on
 * the host or by the batch engine on a card. The caller then *concludes*, with the status of all
 * that it did in between, and they stay or are taken back. The rows of a source go the same way,
 * but do not move time on. */
#ifndef FEATURES_LIVE_ENGINE_H
#define FEATURES_LIVE_ENGINE_H

#include "features/live/card.h"
#include "features/live/index.h"
#include "features/live/timing.h"

typedef struct live_engine {
    object base;
    live_design design;
    event_log log;
    live_index index;
    log_mirror mirror;
    timing times;
    int64_t memory_limit;
    int64_t swept_from;  /* the log's first row at the last thorough sweep */
    int64_t kept;        /* the number of rows that have stayed */
    int64_t source_rows; /* among those */
    bool keeps_rows;     /* the log keeps what the index has folded, for a card */
} live_engine;

/* `inputs` describes, for each table, each of the features' inputs, and then the events' id. All
 * that is passed must last as long as the result, which is in the scope. */
risq_status engine_create(risq_context *context, const risq_features *features,
                          const live_field *const *inputs, const char *id,
                          const bool *are_categories, live_engine **created);

/* A table's first rows, checked, in the scope. */
risq_status engine_read_history(risq_context *context, live_engine *engine, int32_t table,
                                const risq_frame *history, arrivals **read);

/* Adds those of each table, or NULL, whatever their times. After a failure it is of no use. */
risq_status engine_warm(risq_context *context, live_engine *engine, arrivals *const *histories);

/* Does now the work that the next event on the host would otherwise begin with. */
risq_status engine_prepare(risq_context *context, live_engine *engine);

/* `features` gets a word for each, record by record. It is NULL for a batch that is not whole. */
risq_status engine_offer(risq_context *context, live_engine *engine, const arrivals *batch,
                         int64_t *features);

/* On the current device, as compute_on_card. */
risq_status engine_offer_to_card(risq_context *context, live_engine *engine, card_job job,
                                 const risq_frame **features);

/* Returns `status`. */
risq_status engine_conclude(live_engine *engine, const arrivals *batch, risq_status status);

risq_status engine_peek(risq_context *context, live_engine *engine, const arrivals *batch,
                        int64_t *features);

risq_status engine_report(risq_context *context, live_engine *engine, const arrivals *reports,
                          bool *were_held);

/* Whether the log has, and will go on having, every row that a window can reach. */
bool engine_can_use_card(const live_engine *engine);

int64_t engine_bytes(const live_engine *engine);

#endif
