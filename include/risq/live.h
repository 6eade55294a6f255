/* Live scoring: a fitted scorer, and the part of the history that its windows can still see.
 *
 * An answer has the bits that risq_scorer_predict gives that event over the events, reports and
 * rows of sources received so far. The events of one call are received together, and join the
 * history all or not at all: a call that fails changes nothing. docs/live.md has the rules and the
 * costs.
 *
 * Unlike other handles, a risq_live changes, so only one thread may use it at a time. */
#ifndef RISQ_LIVE_H
#define RISQ_LIVE_H

#include "risq/scorer.h"

RISQ_BEGIN

typedef struct risq_live risq_live;

/* One field of an event. Its `type` says which member holds it: `text` for RISQ_TEXT, `real` for
 * the floats, and `integer` for the rest. Null is NULL text or a NaN, whatever the field.
 *
 * A time may also be ISO 8601 text. A whole number is the same key as its plain decimal text. */
typedef struct risq_value {
    const char *name;
    risq_type type;
    int64_t integer;
    double real;
    const char *text;
} risq_value;

/* It must have every one of risq_live_fields but the outcomes and the id, which may be left out.
 * Values of other names are passed over. */
typedef struct risq_event {
    const risq_value *values;
    int64_t count;
} risq_event;

typedef struct risq_field {
    const char *name;
    /* RISQ_FLOAT64 for numbers, or RISQ_INT64 or RISQ_UINT64 if training met ones beyond 2^53, here
     * or in a field that this is merged or matched with; RISQ_TIME_NS or RISQ_TIME_US; RISQ_TEXT
     * for text and whole numbers that only identify something; RISQ_BOOL if all that matters is
     * whether it is null. */
    risq_type type;
    bool is_optional;
} risq_field;

/* Lengths of time are durations such as "5m". */
typedef struct risq_live_options {
    size_t size;
    /* How long before the latest event so far another may be. "0s" by default. */
    const char *lateness;
    /* How far an event may be ahead of both the latest event and this machine's clock. "15m" by
     * default; NULL for no limit. */
    const char *max_ahead;
    /* How long after the latest event another may be, whatever the clock says. NULL, the default,
     * for no limit. */
    const char *max_gap;
    /* Bytes of host memory from which events are refused with RISQ_OUT_OF_MEMORY. 0, the default,
     * is half of the machine's. One call may pass it by about a quarter. */
    int64_t memory_limit;
} risq_live_options;

/* Set `size` before the call. */
typedef struct risq_live_state {
    size_t size;
    int64_t events;      /* that have ever joined the history */
    int64_t held_events; /* of those, the ones that are still held whole */
    int64_t keys;  /* that have state, counted once for each distinct `by`, `where` and `of` */
    int64_t bytes; /* on the host, which is what memory_limit limits */
    int64_t card_bytes;
    int64_t latest_time; /* nanoseconds since 1970; INT64_MIN before the first event */
    int64_t source_rows; /* as the first two, for the rows of all sources */
    int64_t held_source_rows;
} risq_live_state;

RISQ_API void risq_live_defaults(risq_live_options *options, size_t size);

/* Starts from `history`, which may be NULL and need not be sorted. `options` may be NULL.
 *
 * A card computes from events, not from totals. So if the context's device is "cuda" now, or when
 * a snapshot is loaded, windows with over=all or a number of rows keep all their events. */
RISQ_API risq_status risq_live_create(risq_context *context, const risq_scorer *scorer,
                                      const risq_frame *history, const risq_live_options *options,
                                      risq_live **live);

/* The same with the first rows of the sources that from= names. One that is left out starts empty.
 */
RISQ_API risq_status risq_live_create_with(risq_context *context, const risq_scorer *scorer,
                                           const risq_frame *history, const risq_source *sources,
                                           int64_t source_count, const risq_live_options *options,
                                           risq_live **live);

RISQ_API void risq_live_free(risq_live *live);

/* Replaces the options. A longer lateness takes hold gradually: what was too late stays so. */
RISQ_API risq_status risq_live_configure(risq_context *context, risq_live *live,
                                         const risq_live_options *options);

/* Whether `scorer` computes the same features from the same fields, so that it can take over. */
RISQ_API bool risq_live_suits(const risq_live *live, const risq_scorer *scorer);

/* Scores with another scorer from now on, and keeps the history. Refuses one that does not suit. */
RISQ_API risq_status risq_live_swap(risq_context *context, risq_live *live,
                                    const risq_scorer *scorer);

/* These are borrowed, until the next swap. The id is the scorer's, or "id" if it has
 * none. */
RISQ_API const risq_scorer *risq_live_scorer(const risq_live *live);
RISQ_API const risq_field *risq_live_fields(const risq_live *live, int64_t *count);
/* Those of a source's rows, or NULL if the features read no such source. */
RISQ_API const risq_field *risq_live_source_fields(const risq_live *live, const char *source,
                                                   int64_t *count);
RISQ_API const char *risq_live_id(const risq_live *live);
/* Borrowed, until the next risq_live_configure: the options as they were given. */
RISQ_API const risq_live_options *risq_live_settings(const risq_live *live);

RISQ_API void risq_live_measure(const risq_live *live, risq_live_state *state);

/* Scores `count` events, which join the history. `features` is NULL, or gets a row for each event
 * of what the model reads: NaN for null, and a category's number. It runs on the calling thread,
 * except that the device "cuda" takes 10,000 events or more as it does a table.
 *
 * Method: each key has its rows in order of time, and each window exact totals that slide over
 * them. Cost: amortised O(1) a window; O(log rows) for changes, quantiles and ranks, when a min or
 * max leaves, and when first or last meets a null; for a late event, also O(its key's later rows).
 */
RISQ_API risq_status risq_live_score(risq_context *context, risq_live *live,
                                     const risq_event *events, int64_t count, double *scores,
                                     double *features);

/* The same, but they do not join the history, and so do not see each other. */
RISQ_API risq_status risq_live_peek(risq_context *context, risq_live *live,
                                    const risq_event *events, int64_t count, double *scores,
                                    double *features);

/* They join the history and are not scored. Only the fields that windows read are needed. */
RISQ_API risq_status risq_live_observe(risq_context *context, risq_live *live,
                                       const risq_event *events, int64_t count);

/* Each of `reports` has an id and any of the outcomes, which replace those of the latest event with
 * that id. Null puts back the default. `were_held` is NULL, or gets for each report whether a
 * window could still see such an event; one that none can is no error, and changes nothing. */
RISQ_API risq_status risq_live_update(risq_context *context, risq_live *live,
                                      const risq_event *reports, int64_t count, bool *were_held);

/* As risq_live_score, for a table, on the context's device: "auto" takes a card from 10,000 events.
 * There the batch engine runs over a copy of the history that stays on the card.
 *
 * `upcoming` is NULL, or the table of the next call, which is then uploaded while this one is
 * computed. `features` may be NULL. The results are on the device of `events`. */
RISQ_API risq_status risq_live_score_frame(risq_context *context, risq_live *live,
                                           const risq_frame *events, const risq_frame *upcoming,
                                           risq_column **scores, risq_frame **features);

RISQ_API risq_status risq_live_observe_frame(risq_context *context, risq_live *live,
                                             const risq_frame *events);

/* Adds rows to a source. Each needs every one of risq_live_source_fields.
 *
 * They do not move time on, so a source may run ahead of the events, as far as max_ahead allows. A
 * row may also be of any age, unless a window with over=all or a number of rows depends on its
 * source: then it is late when an event of that time would be. */
RISQ_API risq_status risq_live_observe_source(risq_context *context, risq_live *live,
                                              const char *source, const risq_event *rows,
                                              int64_t count);
RISQ_API risq_status risq_live_observe_source_frame(risq_context *context, risq_live *live,
                                                    const char *source, const risq_frame *rows);

/* For each of `count` rows of `features` as risq_live_score writes them, the `most` features that
 * raise its score most, greatest first: their places, and their SHAP values in units of the margin.
 * Both are [count][most]. Where fewer raise it, the rest of the places are -1. */
RISQ_API risq_status risq_live_reasons(risq_context *context, const risq_live *live,
                                       const double *features, int64_t count, int64_t most,
                                       int32_t *places, double *contributions);

/* A snapshot holds the scorer, the options and the history, and does not depend on the device. */
RISQ_API risq_status risq_live_save(risq_context *context, risq_live *live, const char *path);
RISQ_API risq_status risq_live_load(risq_context *context, const char *path, risq_live **live);
RISQ_API risq_status risq_live_to_bytes(risq_context *context, risq_live *live, risq_bytes **bytes);
RISQ_API risq_status risq_live_from_bytes(risq_context *context, const void *data, int64_t size,
                                          risq_live **live);

RISQ_END

#endif
