/* Scoring: the history and the events become one log, the features are computed over all of it, and
 * the model sees only the events' rows. */
#include "scorer/predict.h"

#include "scorer/history.h"
#include "scorer/outcomes.h"
#include "scorer/sources.h"

typedef struct scoring {
    risq_context *context;
    const risq_scorer *scorer;
    const risq_features *features; /* may be NULL */
    const risq_frame *events;
    const risq_frame *history;  /* NULL if there is none, or no window to see it */
    const risq_source *sources; /* one for each of the scorer's */
    bool as_fitted;
} scoring;

/* Integers that will join the other table's text become text now, while they are on the host, where
 * dictionaries are. Joining would otherwise have to bring them back from the device. */
static risq_status spell_early(risq_context *context, const risq_column *other,
                               const risq_column **column)
{
    if (other && other->view.type == RISQ_TEXT && type_is_integer((*column)->view.type) &&
        (*column)->device == RISQ_HOST)
        return column_spell(context, *column, column);
    return RISQ_OK;
}

/* Narrows the events or the history to the inputs that are read from it. The features' inputs are
 * the first of the scorer's, and a history needs no others. The events may lack outcomes, but a
 * history without them is a mistake. Runs on the host. */
static risq_status pick_inputs(scoring *s, bool is_history)
{
    const risq_frame **table = is_history ? &s->history : &s->events;
    const risq_frame *other = is_history ? s->events : s->history;
    int64_t count = is_history ? s->features->input_count : s->scorer->read_count;
    risq_frame *picked;
    TRY(frame_create(s->context, (*table)->rows, (*table)->device, &picked));
    for (int64_t i = 0; i < count; i++) {
        const char *name = s->scorer->inputs[i].name;
        const risq_column *column;
        if (!is_history && !frame_find(*table, name) && find_outcome(s->scorer->plan, name) >= 0)
            continue;
        TRY(frame_require(s->context, *table, name, &column));
        if (other && i < s->features->input_count)
            TRY(spell_early(s->context, frame_find(other, name), &column));
        TRY(frame_add(s->context, picked, name, column));
    }
    *table = picked;
    return RISQ_OK;
}

/* One input through the history and the events, with its default applied. */
static risq_status join_input(const scoring *s, const char *name, const risq_column **whole)
{
    risq_context *context = s->context;
    const risq_column *parts[2] = {s->history ? frame_find(s->history, name) : NULL,
                                   frame_find(s->events, name)};
    int first = !s->history;
    if (!parts[1]) {
        risq_column *unreported;
        TRY(column_of_nulls(context, s->events->rows, &unreported));
        parts[1] = unreported;
    }
    TRY(locate(context, column_concatenate(context, parts + first, 2 - first, whole),
               "column \"%s\" of the history and the events", name));
    return s->as_fitted ? RISQ_OK : apply_default(context, s->scorer->plan, name, whole);
}

static risq_status compute_features(const scoring *s, const risq_frame **computed)
{
    risq_context *context = s->context;
    int64_t earlier = s->history ? s->history->rows : 0;
    risq_frame *log;
    TRY(frame_create(context, earlier + s->events->rows, context->device, &log));
    for (int64_t i = 0; i < s->features->input_count; i++) {
        const risq_column *column;
        TRY(join_input(s, s->features->inputs[i].name, &column));
        TRY(spell_category(context, &s->scorer->inputs[i], &column));
        TRY(frame_add(context, log, s->features->inputs[i].name, column));
    }
    risq_status status = features_compute_with(context, s->features, log, s->sources,
                                               s->scorer->source_count, computed);
    if (s->history)
        return locate(context, status, "in the %lld rows of history followed by the events",
                      (long long)earlier);
    return status;
}

static risq_status pick_kept(const scoring *s, const risq_frame **kept)
{
    const risq_model *model = s->scorer->model;
    risq_frame *picked;
    TRY(frame_create(s->context, s->events->rows, s->events->device, &picked));
    for (int64_t i = s->scorer->plan->options.feature_count; i < model->width; i++) {
        const risq_column *column;
        TRY(frame_require(s->context, s->events, model->names[i], &column));
        TRY(frame_add(s->context, picked, model->names[i], column));
    }
    *kept = picked;
    return RISQ_OK;
}

static risq_status upload(scoring *s, const scoring_input *input)
{
    risq_context *context = s->context;
    const risq_model *model = s->scorer->model;
    risq_device data = s->events->device;
    int64_t rows = s->events->rows;
    double seconds =
        model_predict_seconds(model, rows) * (input->explains ? CONTRIBUTIONS_COST : 1);
    risq_source *picked;
    TRY(pick_inputs(s, false));
    TRY(pick_sources(context, s->scorer, input->sources, input->source_count, &picked));
    s->sources = picked;
    if (s->history) {
        TRY(locate(context, pick_inputs(s, true), "history"));
        data = data == RISQ_HOST ? s->history->device : data;
        rows += s->history->rows;
    }
    weigh_sources(s->scorer, picked, &data, &rows);
    seconds += s->features ? features_cpu_seconds(s->features, rows) : 0;
    TRY(choose_device(context, data, seconds));
    if (s->history)
        TRY(frame_move(context, s->history, context->device, &s->history));
    TRY(upload_sources(context, s->scorer, picked));
    return frame_move(context, s->events, context->device, &s->events);
}

static risq_status model_features(const scoring *s, const risq_frame **features)
{
    const risq_frame *computed = NULL, *kept;
    TRY(pick_kept(s, &kept));
    if (s->features)
        TRY(compute_features(s, &computed));
    return join_features(s->context, s->scorer->plan, computed, s->history ? s->history->rows : 0,
                         kept, features);
}

risq_status score_events(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                         const risq_source *sources, const risq_column **scores)
{
    scoring s = {context, scorer, scorer->plan->features, events, .sources = sources};
    const risq_frame *features;
    TRY(model_features(&s, &features));
    return model_predict(context, scorer->model, features, scores);
}

risq_status begin_scoring(risq_context *context, const risq_scorer *scorer,
                          const scoring_input *input, const risq_frame **features)
{
    const risq_frame *events = input->events, *history = input->history;
    TRY(require_fitted(context, scorer));
    REQUIRE(context, events);
    TRY(require_dense(context, events));
    scoring s = {context, scorer, scorer->plan->features, events, .as_fitted = input->as_fitted};
    bool has_windows = s.features && s.features->has_windows;
    if (has_windows && sees_history(s.features) && history && history->rows > 0)
        s.history = history;
    TRY(upload(&s, input));
    TRY(model_features(&s, features));
    if (has_windows && events->rows > 0 && !s.as_fitted)
        TRY(review_history(context, s.features, s.events, s.history, s.sources));
    return RISQ_OK;
}

static risq_status predict(risq_context *context, const risq_scorer *scorer, scoring_input input,
                           risq_column **scores)
{
    const risq_frame *features;
    const risq_column *result;
    TRY(begin_scoring(context, scorer, &input, &features));
    TRY(model_predict(context, scorer->model, features, &result));
    TRY(column_move(context, result, input.events->device, &result));
    return hand_over(context, result, scores);
}

risq_status risq_scorer_predict(risq_context *context, const risq_scorer *scorer,
                                const risq_frame *events, const risq_frame *history,
                                risq_column **scores)
{
    return risq_scorer_predict_with(context, scorer, events, history, NULL, 0, scores);
}

risq_status risq_scorer_predict_with(risq_context *context, const risq_scorer *scorer,
                                     const risq_frame *events, const risq_frame *history,
                                     const risq_source *sources, int64_t source_count,
                                     risq_column **scores)
{
    scoring_input input = {events, history, sources, .source_count = source_count};
    return PUBLIC_CALL(context, predict(context, scorer, input, scores));
}
