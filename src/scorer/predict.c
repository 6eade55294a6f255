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
    const risq_frame *history; /* NULL if there is none, or no window to see it */
    risq_source *sources;      /* one for each of the scorer's */
    bool as_fitted;
    bool in_pieces;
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

/* One input through the history and the events. */
static risq_status join_input(risq_context *context, const risq_frame *history,
                              const risq_frame *events, const char *name, const risq_column **whole)
{
    const risq_column *parts[2] = {history ? frame_find(history, name) : NULL,
                                   frame_find(events, name)};
    int first = !history;
    if (!parts[1]) {
        risq_column *unreported;
        TRY(column_of_nulls(context, events->rows, &unreported));
        parts[1] = unreported;
    }
    return locate(context, column_concatenate(context, parts + first, 2 - first, whole),
                  "column \"%s\" of the history and the events", name);
}

risq_status make_log(risq_context *context, const risq_scorer *scorer, const risq_frame *history,
                     const risq_frame *events, bool as_fitted, const risq_frame **log)
{
    const risq_features *features = scorer->plan->features;
    risq_frame *made;
    TRY(frame_create(context, (history ? history->rows : 0) + events->rows, context->device,
                     &made));
    for (int64_t i = 0; features && i < features->input_count; i++) {
        const char *name = features->inputs[i].name;
        const risq_column *column;
        TRY(join_input(context, history, events, name, &column));
        if (!as_fitted)
            TRY(apply_default(context, scorer->plan, name, &column));
        TRY(spell_category(context, &scorer->inputs[i], &column));
        TRY(frame_add(context, made, name, column));
    }
    *log = made;
    return RISQ_OK;
}

risq_status pick_kept(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                      const risq_frame **kept)
{
    const risq_model *model = scorer->model;
    risq_frame *picked;
    TRY(frame_create(context, events->rows, events->device, &picked));
    for (int64_t i = scorer->plan->options.feature_count; i < model->width; i++) {
        const risq_column *column;
        TRY(frame_require(context, events, model->names[i], &column));
        TRY(frame_add(context, picked, model->names[i], column));
    }
    *kept = picked;
    return RISQ_OK;
}

static risq_status place(scoring *s, const scoring_input *input, const scoring_step *step)
{
    risq_context *context = s->context;
    risq_device data = s->events->device;
    int64_t rows = s->events->rows;
    double seconds = model_predict_seconds(s->scorer->model, rows) *
                     (step->reasons > 0 ? CONTRIBUTIONS_COST : 1);
    TRY(pick_inputs(s, false));
    TRY(pick_sources(context, s->scorer, input->sources, input->source_count, &s->sources));
    if (s->history) {
        TRY(locate(context, pick_inputs(s, true), "history"));
        data = data == RISQ_HOST ? s->history->device : data;
        rows += s->history->rows;
    }
    weigh_sources(s->scorer, s->sources, &data, &rows);
    seconds += s->features ? features_cpu_seconds(s->features, rows) : 0;
    TRY(choose_device(context, data, seconds));
    if (data != RISQ_HOST || s->events->rows == 0)
        return RISQ_OK;
    return needs_pieces(context, s->scorer, s->events, s->history ? s->history->rows : 0,
                        s->sources, step, &s->in_pieces);
}

static risq_status upload(scoring *s)
{
    risq_context *context = s->context;
    if (s->history)
        TRY(frame_move(context, s->history, context->device, &s->history));
    TRY(upload_sources(context, s->scorer, s->sources));
    return frame_move(context, s->events, context->device, &s->events);
}

static risq_status lay_out(const scoring *s, scored_rows *rows)
{
    *rows = (scored_rows){s->features, .sources = s->sources,
                          .earlier = s->history ? s->history->rows : 0};
    TRY(pick_kept(s->context, s->scorer, s->events, &rows->kept));
    return make_log(s->context, s->scorer, s->history, s->events, s->as_fitted, &rows->log);
}

static risq_status model_features(risq_context *context, const risq_scorer *scorer,
                                  const scored_rows *rows, const risq_frame **features)
{
    const risq_frame *computed = NULL;
    if (rows->features)
        TRY(locate_in_log(context,
                          features_compute_with(context, rows->features, rows->log, rows->sources,
                                                scorer->source_count, &computed),
                          rows));
    return join_features(context, scorer->plan, computed, rows->earlier, rows->kept, features);
}

risq_status score_events(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                         const risq_source *sources, bool in_pieces, const risq_column **scores)
{
    scoring s = {context, scorer, scorer->plan->features, events,
                 .sources = (risq_source *)sources};
    scored_rows rows;
    const risq_frame *result;
    risq_device device = context->device;
    TRY(use_device(context, events->device));
    TRY(lay_out(&s, &rows));
    TRY(use_device(context, device));
    if (!in_pieces) {
        TRY(model_features(context, scorer, &rows, &result));
        return model_predict(context, scorer->model, result, scores);
    }
    scoring_step step = predicting(scorer->model);
    TRY(score_in_pieces(context, scorer, &rows, &step, &result));
    *scores = result->columns[0];
    return RISQ_OK;
}

static risq_status review(const scoring *s, const scoring_input *input)
{
    if (!s->features || !s->features->has_windows || s->events->rows == 0 || s->as_fitted)
        return RISQ_OK;
    if (s->history)
        review_history_keys(s->context, s->features, input->events, input->history);
    return review_history(s->context, s->features, s->events, s->history, s->sources);
}

risq_status score_input(risq_context *context, const risq_scorer *scorer,
                        const scoring_input *input, const scoring_step *step,
                        const risq_frame **result)
{
    const risq_frame *events = input->events, *history = input->history;
    REQUIRE(context, events);
    TRY(require_dense(context, events));
    scoring s = {context, scorer, scorer->plan->features, events, .as_fitted = input->as_fitted};
    bool has_windows = s.features && s.features->has_windows;
    if (has_windows && sees_history(s.features) && history && history->rows > 0)
        s.history = history;
    TRY(place(&s, input, step));
    risq_device device = context->device;
    scored_rows rows;
    TRY(use_device(context, s.in_pieces ? RISQ_HOST : device));
    TRY(upload(&s));
    TRY(lay_out(&s, &rows));
    if (!s.in_pieces) {
        TRY(model_features(context, scorer, &rows, result));
        TRY(review(&s, input));
        return step->run(context, step, *result, result);
    }
    TRY(use_device(context, device));
    TRY(score_in_pieces(context, scorer, &rows, step, result));
    TRY(use_device(context, RISQ_HOST));
    return review(&s, input);
}

static risq_status predict(risq_context *context, const risq_scorer *scorer, scoring_input input,
                           risq_column **scores)
{
    const risq_frame *result;
    const risq_column *moved;
    TRY(require_fitted(context, scorer));
    scoring_step step = predicting(scorer->model);
    TRY(score_input(context, scorer, &input, &step, &result));
    TRY(column_move(context, result->columns[0], input.events->device, &moved));
    return hand_over(context, moved, scores);
}

risq_status risq_scorer_predict(risq_context *context, const risq_scorer *scorer,
                                const risq_frame *events, const risq_frame *history,
                                risq_column **scores)
{
    scoring_input input = {.events = events, .history = history};
    return PUBLIC_CALL(context, predict(context, scorer, input, scores));
}

risq_status risq_scorer_predict_with(risq_context *context, const risq_scorer *scorer,
                                     const risq_frame *events, const risq_frame *history,
                                     const risq_source *sources, int64_t source_count,
                                     risq_column **scores)
{
    scoring_input input = {events, history, sources, .source_count = source_count};
    return PUBLIC_CALL(context, predict(context, scorer, input, scores));
}
