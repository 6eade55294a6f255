/* The state of every key: the log's rows, up to some row, sorted into each ledger's tracks.
 *
 * A change that fails half done leaves it *spoiled*. All that is not settled is then taken out, and
 * read again from the log. */
#ifndef FEATURES_LIVE_INDEX_H
#define FEATURES_LIVE_INDEX_H

#include "features/live/evaluator.h"
#include "features/live/ledgers.h"
#include "features/live/log.h"

typedef struct live_index {
    const event_log *log;
    live_plan plan;
    evaluator row;
    heap memory;
    ledger_state *ledgers;
    int64_t end;     /* the next row of the log to take */
    int64_t floor;   /* that the horizons go by; no row from `end` on that matters is before it */
    int64_t unswept; /* rows taken since the last sweep */
    int64_t passes;  /* see repair.c */
    bool is_spoiled;
} live_index;

/* What it does not count in `memory` is in the scope. */
risq_status index_start(risq_context *context, const live_design *design, const event_log *log,
                        live_index *index);
void index_free(live_index *index);

/* Summed over the ledgers. */
int64_t index_keys(const live_index *index);

/* These two refuse a record with a value that no sum can hold. The first looks only at what needs
 * no window. The second evaluates it as the next row, and with `wants_features`, for which it must
 * be whole, leaves those in the evaluator. */
risq_status index_check(risq_context *context, live_index *index, const int64_t *record);
risq_status index_peek(risq_context *context, live_index *index, const int64_t *record,
                       int32_t width, bool wants_features);

/* Takes the log's next row, which has just been peeked at. */
risq_status index_take(risq_context *context, live_index *index);

/* Takes the rest of the log, or stops once it has more than `most_bytes`. */
risq_status index_catch_up(risq_context *context, live_index *index, int64_t most_bytes);

/* Runs the stages before `stage` as far as later ones read them, and then its own program. */
void index_evaluate(live_index *index, stamp at, int32_t stage);

/* Lets rows be settled, now that no event can be before `floor`. */
void index_advance(live_index *index, int64_t floor);

/* Lets go of idle keys: of all, or of a share that keeps pace with the rows taken. */
risq_status index_sweep(risq_context *context, live_index *index, bool is_thorough);

/* Does nothing unless it is spoiled. */
void index_mend(live_index *index);

#endif
