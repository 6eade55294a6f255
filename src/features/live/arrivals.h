/* The events of one call, or its rows of one source, as records. Reading them checks every value
 * and changes no state, and needs no device, so it can go on while a card is busy. */
#ifndef FEATURES_LIVE_ARRIVALS_H
#define FEATURES_LIVE_ARRIVALS_H

#include "column/frame.h"
#include "expr/graph.h"
#include "features/live/fields.h"

/* It holds its words, so it must not outlive its fields. */
typedef struct arrivals {
    object base;
    const field_list *fields;
    int64_t count;
    int32_t width;    /* all of the fields, or only the logged ones */
    int64_t *records; /* in order of time, and then as they were given */
    int32_t *places;  /* each event's record; NULL if they came in order */
    bool *is_given;   /* of reports: for each word, whether they had it; of events, scratch */
    const char *noun; /* for messages: "event" or "row"; NULL for an event on its own */
    buffer *uploaded;
} arrivals;

/* With records of 0, in the scope, as are all of these. */
risq_status arrivals_create(risq_context *context, const field_list *fields, int64_t count,
                            int32_t width, arrivals **created);

/* The same, for read_events to fill. One of a single event can be cleared and filled again. */
risq_status arrivals_for_events(risq_context *context, const field_list *fields, int64_t count,
                                int32_t width, arrivals **created);
risq_status read_events(risq_context *context, const risq_event *events, arrivals *batch);
void arrivals_clear(arrivals *batch);

/* A table on a card is downloaded first. A history without its outcomes is a mistake. */
risq_status read_table(risq_context *context, const field_list *fields, const risq_frame *table,
                       int32_t width, bool is_history, arrivals **read);

/* Only the id and the outcomes, in the order given. */
risq_status read_reports(risq_context *context, const field_list *fields, const risq_event *reports,
                         int64_t count, arrivals **read);

static inline bool are_events(const arrivals *batch)
{
    return batch->fields->table == EVENTS_TABLE;
}

static inline int64_t *arrival(const arrivals *batch, int64_t record)
{
    return batch->records + record * batch->width;
}

/* Puts before a complaint which of them it is about. */
risq_status locate_arrival(risq_context *context, risq_status status, const arrivals *batch,
                           int64_t record);

#endif
