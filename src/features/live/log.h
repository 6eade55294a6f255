/* The events and the rows of sources that a window may still reach, as records of the logged
 * fields, in order of arrival. Rows are numbered from the first ever. The state of each key, and
 * the copy on a card, are derived from the log and may lag behind it.
 *
 * It is kept in chunks, so that growing never moves it. */
#ifndef FEATURES_LIVE_LOG_H
#define FEATURES_LIVE_LOG_H

#include "features/live/arrivals.h"

enum { CHUNK_ROWS = 2048 };

typedef struct log_chunk {
    int64_t mirrored; /* how many of its rows, from the first, a card has as they are now */
    int64_t records[];
} log_chunk;

typedef struct event_log {
    const field_list *fields;
    heap memory;
    int64_t first;
    int64_t end;
    int64_t source_rows; /* among those */
    log_chunk **chunks;  /* a ring, with a power of two of places */
    int64_t chunk_places;
    word_table ids; /* from an id to its latest row below `ids_end` */
    int64_t ids_end;
} event_log;

void log_start(event_log *log, const field_list *fields, int64_t first);
void log_free(event_log *log);

static inline log_chunk **log_chunk_of(const event_log *log, int64_t row)
{
    return &log->chunks[row / CHUNK_ROWS & (log->chunk_places - 1)];
}

static inline int64_t *log_record(const event_log *log, int64_t row)
{
    return (*log_chunk_of(log, row))->records + row % CHUNK_ROWS * log->fields->logged;
}

/* The end of the rows from `row` on that lie side by side, up to `end`. */
static inline int64_t log_run_end(int64_t row, int64_t end)
{
    return MIN(end, row - row % CHUNK_ROWS + CHUNK_ROWS);
}

/* Adds `count` of the records, from `first` on, or none. */
risq_status log_append(risq_context *context, event_log *log, const arrivals *batch, int64_t first,
                       int64_t count);

/* Takes back the rows from `end` on, whose ids have not been looked at. */
void log_truncate(event_log *log, int64_t end);

/* Drops rows from the front while they are before `time`. */
void log_drop_before(event_log *log, int64_t time);

risq_status log_index_ids(risq_context *context, event_log *log);

/* Among the rows whose ids have been indexed; -1 for none. */
int64_t log_find_id(const event_log *log, int64_t id);

/* Exchanges the row's outcomes with those that the report gives, so a second call undoes it. */
void log_exchange(event_log *log, int64_t row, const arrivals *reports, int64_t report);

#endif
