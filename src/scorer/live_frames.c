/* Scoring many events as a table, which a card can compute. */
#include "scorer/live.h"

typedef struct scoring {
    risq_context *context;
    risq_live *live;
    arrivals *batch;
    bool wants_features;
    const risq_frame *features;
    const risq_column *scores;
} scoring;

static risq_status read_whole(risq_context *context, const risq_live *live,
                              const risq_frame *events, arrivals **batch)
{
    const field_list *fields = event_fields(live);
    return read_table(context, fields, events, fields->count, false, batch);
}

static risq_status take_arrivals(scoring *s, const risq_frame *events)
{
    risq_status status;
    s->batch = s->live->read_ahead;
    if (events == s->live->upcoming)
        status = adopt(s->context, scope_owner(s->context), s->batch);
    else
        status = read_whole(s->context, s->live, events, &s->batch);
    forget_upcoming(s->live);
    return status;
}

/* Whatever is wrong with the table is found again, and reported, when its turn comes. */
static void read_ahead(const scoring *s, const risq_frame *upcoming)
{
    risq_context *context = s->context;
    arrivals *batch = NULL;
    context->pulse.is_held = true; /* or a request to cancel would be dropped with the rest */
    risq_status status = read_whole(context, s->live, upcoming, &batch);
    context->pulse.is_held = false;
    if (status != RISQ_OK) {
        forget_failure(context);
        return;
    }
    retain(batch);
    retain(upcoming);
    s->live->read_ahead = batch;
    s->live->upcoming = upcoming;
}

static risq_status place_call(const scoring *s, const risq_frame *events)
{
    bool may_choose = s->context->requested == DEVICE_AUTO;
    if (events->rows == 0 || (may_choose && !engine_can_use_card(s->live->engine)))
        return RISQ_OK;
    return choose_device(s->context, events->device,
                         events->rows >= LEAST_ROWS_FOR_CARD ? INFINITY : 0);
}

static risq_status offer_on_host(scoring *s)
{
    risq_context *context = s->context;
    const live_design *design = &s->live->engine->design;
    int64_t rows = s->batch->count, width = design->features->count;
    buffer *words;
    risq_frame *features;
    TRY(buffer_create(context, rows * width * (int64_t)sizeof(int64_t), &words));
    TRY(frame_create(context, rows, RISQ_HOST, &features));
    for (int64_t i = 0; i < width; i++) {
        risq_column *column;
        TRY(column_in_matrix(context, words, i, width,
                             design->are_categories[i] ? RISQ_INT64 : RISQ_FLOAT64, rows, &column));
        TRY(frame_add(context, features, design->features->names[i], column));
    }
    s->features = features;
    return engine_offer(context, s->live->engine, s->batch, words->memory);
}

static risq_status offer_on_card(scoring *s, const risq_frame *upcoming)
{
    if (upcoming && upcoming->device == RISQ_HOST)
        read_ahead(s, upcoming);
    risq_type type = s->live->model->scorer->model->kind->feature_type;
    card_job job = {s->batch, s->live->read_ahead, s->wants_features ? RISQ_FLOAT64 : type};
    return engine_offer_to_card(s->context, s->live->engine, job, &s->features);
}

static risq_status put_in_given_order(scoring *s)
{
    risq_context *context = s->context;
    const int32_t *places;
    TRY(UPLOAD(context, places, s->batch->places, s->batch->count));
    if (s->wants_features)
        TRY(frame_take(context, s->features, places, s->batch->count, &s->features));
    return column_take(context, s->scores, places, s->batch->count, &s->scores);
}

static risq_status compute(scoring *s, const risq_frame *upcoming, risq_device results)
{
    risq_context *context = s->context;
    TRY(context->device == RISQ_HOST ? offer_on_host(s) : offer_on_card(s, upcoming));
    TRY(live_model_score_frame(context, s->live->model, &s->features, &s->scores));
    if (s->batch->places)
        TRY(put_in_given_order(s));
    TRY(column_move(context, s->scores, results, &s->scores));
    if (s->wants_features)
        TRY(frame_move(context, s->features, results, &s->features));
    return use_device(context, RISQ_HOST);
}

risq_status score_list_on_card(risq_context *context, risq_live *live, const risq_event *events,
                               int64_t count, double *scores, double *features)
{
    scoring s = {context, live, .wants_features = features != NULL};
    forget_upcoming(live);
    TRY(arrivals_for_events(context, event_fields(live), count, event_fields(live)->count,
                            &s.batch));
    TRY(read_events(context, events, s.batch));
    TRY(choose_device(context, RISQ_HOST, INFINITY));
    TRY(engine_conclude(live->engine, s.batch, compute(&s, NULL, RISQ_HOST)));
    for (int64_t row = 0; row < count; row++) {
        scores[row] = view_real(&s.scores->view, row);
        for (int64_t i = 0; features && i < s.features->width; i++)
            *features++ = view_real(&s.features->columns[i]->view, row);
    }
    return RISQ_OK;
}

static risq_status score_frame(risq_context *context, risq_live *live, const risq_frame *events,
                               const risq_frame *upcoming, risq_column **scores,
                               risq_frame **features)
{
    REQUIRE(context, live);
    REQUIRE(context, events);
    REQUIRE(context, scores);
    scoring s = {context, live, .wants_features = features != NULL};
    TRY(take_arrivals(&s, events));
    TRY(place_call(&s, events));
    TRY(engine_conclude(live->engine, s.batch, compute(&s, upcoming, events->device)));
    if (features)
        TRY(hand_over(context, s.features, features));
    return hand_over(context, s.scores, scores);
}

risq_status risq_live_score_frame(risq_context *context, risq_live *live, const risq_frame *events,
                                  const risq_frame *upcoming, risq_column **scores,
                                  risq_frame **features)
{
    return PUBLIC_CALL(context, score_frame(context, live, events, upcoming, scores, features));
}
