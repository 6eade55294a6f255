/* The calls that take events and reports as values. */
#include "scorer/live.h"
#include "scorer/reasons.h"

static risq_status create_workspace(risq_context *context, const live_design *design, int64_t count,
                                    workspace *made)
{
    TRY(arrivals_for_events(context, &design->tables[EVENTS_TABLE], count, design->fields.count,
                            &made->batch));
    TRY(OWNED_ARRAY(context, made->batch, made->words, count * design->features->count));
    return OWNED_ARRAY(context, made->batch, made->features, design->features->count);
}

static risq_status find_workspace(risq_context *context, risq_live *live, int64_t count,
                                  workspace *found)
{
    if (count == 1 && live->single.batch) {
        *found = live->single;
        return RISQ_OK;
    }
    TRY(create_workspace(context, &live->engine->design, count, found));
    if (count == 1) {
        TRY(adopt(context, live, found->batch));
        live->single = *found;
    }
    return RISQ_OK;
}

static risq_status compute_words(risq_context *context, live_engine *engine,
                                 const risq_event *events, bool joins, const workspace *space)
{
    TRY(read_events(context, events, space->batch));
    if (!joins)
        return engine_peek(context, engine, space->batch, space->words);
    return engine_conclude(engine, space->batch,
                           engine_offer(context, engine, space->batch, space->words));
}

/* `features` may be NULL. */
static risq_status answer(risq_context *context, risq_live *live, const risq_event *events,
                          int64_t count, bool joins, double *scores, double *features)
{
    REQUIRE(context, live);
    if (count > 0)
        REQUIRE(context, scores);
    if (joins && count >= LEAST_ROWS_FOR_CARD && asks_for_card(context))
        return score_list_on_card(context, live, events, count, scores, features);
    int64_t width = live->engine->design.features->count;
    workspace space;
    TRY(find_workspace(context, live, count, &space));
    risq_status status = compute_words(context, live->engine, events, joins, &space);
    for (int64_t i = 0; i < count && status == RISQ_OK; i++) {
        int64_t record = space.batch->places ? space.batch->places[i] : i;
        scores[i] = live_model_score(live->model, space.words + record * width,
                                     features ? features + i * width : space.features);
    }
    arrivals_clear(space.batch);
    return status;
}

risq_status risq_live_score(risq_context *context, risq_live *live, const risq_event *events,
                            int64_t count, double *scores, double *features)
{
    return PUBLIC_CALL(context, answer(context, live, events, count, true, scores, features));
}

risq_status risq_live_peek(risq_context *context, risq_live *live, const risq_event *events,
                           int64_t count, double *scores, double *features)
{
    return PUBLIC_CALL(context, answer(context, live, events, count, false, scores, features));
}

static risq_status check_report(risq_context *context, const risq_live *live,
                                const risq_event *report)
{
    const recipe *plan = live->model->scorer->plan;
    bool has_id = false, has_outcome = false;
    for (int64_t i = 0; i < report->count; i++) {
        const risq_value *value = &report->values[i];
        bool is_outcome = find_outcome(plan, value->name) >= 0;
        if (strcmp(value->name, live->id) == 0)
            has_id = !value_is_null(value);
        else if (!is_outcome)
            return FAIL(context, RISQ_INVALID,
                        "field \"%.200s\" is not an outcome, and only those can be reported later",
                        value->name);
        has_outcome |= is_outcome;
    }
    if (!has_id)
        return FAIL(context, RISQ_INVALID,
                    "field \"%.200s\" is missing or null, and must say which event this is about",
                    live->id);
    if (!has_outcome)
        return FAIL(context, RISQ_INVALID, "it reports no outcome, such as \"%.200s\"",
                    plan->outcome_count ? plan->outcomes[0] : plan->options.label);
    return RISQ_OK;
}

static risq_status update(risq_context *context, risq_live *live, const risq_event *reports,
                          int64_t count, bool *were_held)
{
    REQUIRE(context, live);
    if (count > 0)
        REQUIRE(context, reports);
    arrivals *batch;
    TRY(read_reports(context, event_fields(live), reports, count, &batch));
    for (int64_t i = 0; i < count; i++)
        TRY(locate_arrival(context, check_report(context, live, &reports[i]), batch, i));
    return engine_report(context, live->engine, batch, were_held);
}

risq_status risq_live_update(risq_context *context, risq_live *live, const risq_event *reports,
                             int64_t count, bool *were_held)
{
    return PUBLIC_CALL(context, update(context, live, reports, count, were_held));
}

static risq_status reasons(risq_context *context, const risq_live *live, const double *features,
                           int64_t count, int64_t most, int32_t *places, double *contributions)
{
    REQUIRE(context, live);
    return model_reasons(context, live->model->scorer->model, features, count, most, places,
                         contributions);
}

risq_status risq_live_reasons(risq_context *context, const risq_live *live, const double *features,
                              int64_t count, int64_t most, int32_t *places, double *contributions)
{
    return PUBLIC_CALL(context,
                       reasons(context, live, features, count, most, places, contributions));
}
