/* Live scorers from inside: a live engine, and a scorer that can be changed for another. */
#ifndef SCORER_LIVE_H
#define SCORER_LIVE_H

#include "features/live/engine.h"
#include "frame/known_values.h"
#include "frame/ops.h"
#include "scorer/scorer.h"

/* The words of one feature's categories. `known` is NULL for a number. */
typedef struct category_words {
    known_value *known;
    int32_t count;
} category_words;

/* A scorer, with what its model needs in order to read words. */
typedef struct live_model {
    object base;
    const risq_scorer *scorer;
    text_pool *texts;
    category_words *categories;
} live_model;

/* A copy of the options and their texts. */
typedef struct live_settings {
    object base;
    risq_live_options options;
} live_settings;

/* What scoring some events needs. The batch owns the rest. */
typedef struct workspace {
    arrivals *batch;
    int64_t *words;   /* of each event's features */
    double *features; /* of one event */
} workspace;

typedef struct public_fields {
    risq_field *fields;
    int64_t count;
} public_fields;

/* It releases the last four itself, since they are replaced. */
struct risq_live {
    object base;
    live_engine *engine;
    const risq_features *features; /* as they were written */
    public_fields *fields;         /* by table */
    const char *id;
    workspace single; /* kept, so that one event allocates nothing */
    const live_model *model;
    const live_settings *settings;
    const risq_frame *upcoming; /* these two are NULL unless a table has been read ahead */
    arrivals *read_ahead;
};

/* With no history, in the scope. */
risq_status live_assemble(risq_context *context, const risq_scorer *scorer,
                          const risq_live_options *options, risq_live **made);

void forget_upcoming(risq_live *live);

/* For reading events. */
static inline const field_list *event_fields(const risq_live *live)
{
    return &live->engine->design.tables[EVENTS_TABLE];
}

/* Gives a new engine its history. `events` may be NULL. */
risq_status live_warm(risq_context *context, risq_live *live, const risq_frame *events,
                      const risq_source *sources, int64_t source_count);

enum { LEAST_ROWS_FOR_CARD = 10000 };

/* risq_live_score, for a context that asks for a card. */
risq_status score_list_on_card(risq_context *context, risq_live *live, const risq_event *events,
                               int64_t count, double *scores, double *features);

/* In the scope. */
risq_status live_model_create(risq_context *context, const risq_scorer *scorer, text_pool *texts,
                              const live_model **created);

/* Writes one event's `features` as the model reads them, and returns its score. */
double live_model_score(const live_model *model, const int64_t *words, double *features);

/* The same for a frame on the current device, in which categories become their numbers. */
risq_status live_model_score_frame(risq_context *context, const live_model *model,
                                   const risq_frame **features, const risq_column **scores);

#endif
