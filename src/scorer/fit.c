/* Fitting a scorer: upload, label, split, features, search, model, calibration, test. The cheap
 * steps that can refuse the data come before the long ones. */
#include "core/workers.h"
#include "features/timeline.h"
#include "scorer/fitting.h"
#include "scorer/input_types.h"
#include "scorer/outcomes.h"
#include "scorer/sources.h"

/* A public call's arguments. */
typedef struct fit_call {
    const risq_scorer *scorer;
    const risq_frame *events;
    const risq_source *sources;
    int64_t source_count;
    risq_scorer **fitted;
    risq_report *report;
    risq_column **scores;
    risq_parts *parts;
    bool needs_parts;
    bool is_share;
    const risq_frame *computed; /* a share's features */
} fit_call;

/* Checks that every named column is there, and picks those that fitting computes on. */
static risq_status pick_columns(fitting *f, const risq_scorer *unfitted, const risq_frame *events)
{
    risq_context *context = f->context;
    risq_frame *picked;
    TRY(frame_create(context, events->rows, events->device, &picked));
    for (int64_t i = 0; i < events->width; i++) {
        if (keeps_column(f->plan, events->names[i]))
            TRY(frame_add(context, picked, events->names[i], events->columns[i]));
    }
    f->kept_count = picked->width;
    for (int64_t i = 0; i < unfitted->input_count; i++) {
        const char *name = unfitted->inputs[i].name;
        const risq_column *column;
        TRY(frame_require(context, events, name, &column));
        if (i < unfitted->read_count && !frame_find(picked, name))
            TRY(frame_add(context, picked, name, column));
    }
    if (f->kept_count == 0 && !f->plan->features)
        return FAIL(context, RISQ_INVALID,
                    "there are no features: every column is the id, time or weight, an outcome, or "
                    "ignored");
    f->events = picked;
    return RISQ_OK;
}

static risq_status choose_fit_device(const fitting *f, const risq_scorer *unfitted)
{
    const recipe *plan = f->plan;
    risq_device data = f->events->device;
    int64_t rows = f->events->rows;
    double seconds = plan->kind->fit_seconds(plan->options.model_options, rows, feature_width(f));
    if (plan->grid)
        seconds *= (double)(1 + plan->grid->count * plan->options.search_folds);
    weigh_sources(unfitted, f->sources, &data, &rows);
    seconds += plan->features ? features_cpu_seconds(plan->features, rows) : 0;
    return choose_device(f->context, data, seconds);
}

static risq_status place_events(fitting *f, const fit_call *call)
{
    risq_context *context = f->context;
    risq_scorer *unfitted;
    TRY(scorer_assemble(context, f->plan, NULL, &unfitted));
    TRY(pick_columns(f, unfitted, call->events));
    TRY(pick_sources(context, unfitted, call->sources, call->source_count, &f->sources));
    TRY(check_checkpoints(context, f->plan->kind));
    TRY(choose_fit_device(f, unfitted));
    TRY(call->is_share ? join_as_share(f) : decide_on_pieces(f));
    TRY(frame_move(context, f->events, context->device, &f->events));
    TRY(spell_categories(context, f->plan, &f->events));
    return upload_sources(context, unfitted, f->sources);
}

static risq_status label_and_split(fitting *f)
{
    risq_context *context = f->context;
    const recipe *plan = f->plan;
    const char *time = plan->options.time;
    targets_view view;
    TRY(label_events(context, plan, f->events, &f->all, &view));
    TRY(split_rows(context, plan, f->events, &view, &f->sets));
    TRY(check_split(context, plan, &f->sets));
    /* Later steps see only some rows, and could not say which event has no time. */
    if (splits_by_time(plan) && !holds_out(plan))
        TRY(timeline_create(context, time, frame_find(f->events, time), &(timeline){0}));
    f->training.train = f->sets.train;
    if (!plan->options.calibration)
        return RISQ_OK;
    return locate(context,
                  split_for_calibration(context, plan, f->events, f->all.labels,
                                        f->sets.train.chosen, &f->training),
                  "calibration");
}

static risq_status take_given_features(const fitting *f, const risq_frame **computed)
{
    risq_context *context = f->context;
    const risq_features *features = f->plan->features;
    const risq_frame *given = *computed;
    bool suits = given && !given->sparse && given->rows == f->events->rows &&
                 given->width == features->count;
    for (int64_t i = 0; suits && i < given->width; i++)
        suits = strcmp(given->names[i], features->names[i]) == 0;
    if (!suits)
        return FAIL(
            context, RISQ_INVALID,
            "computed must have the scorer's features, in order, with a row for each event");
    return frame_move(context, given, context->device, computed);
}

static risq_status find_features(fitting *f, const fit_call *call)
{
    risq_context *context = f->context;
    const risq_frame *computed = call->computed;
    risq_frame *kept;
    TRY(frame_create(context, f->events->rows, context->device, &kept));
    for (int64_t i = 0; i < f->kept_count; i++)
        TRY(frame_add(context, kept, f->events->names[i], f->events->columns[i]));
    if (f->is_in_pieces)
        return plan_fit_pieces(f, kept);
    if (!f->plan->features)
        computed = NULL;
    else if (call->is_share)
        TRY(take_given_features(f, &computed));
    else
        TRY(features_compute_with(context, f->plan->features, f->events, f->sources,
                                  f->source_count, &computed));
    return join_features(context, f->plan, computed, 0, kept, &f->all.features);
}

/* Replaces the recipe by one with the winner's options. */
static risq_status search(fitting *f)
{
    risq_context *context = f->context;
    risq_scorer_options options = f->plan->options;
    selection chosen = f->training.train.chosen;
    scope_mark mark = scope_open(context);
    risq_examples examples;
    const risq_column *times = NULL;
    TRY(take_examples(context, &f->all, chosen, &examples));
    if (options.time)
        TRY(column_take(context, frame_find(f->events, options.time), chosen.rows, chosen.count,
                        &times));
    TRY(tune(context, f->plan, &examples, times, &options.model_options, &f->board));
    TRY(scope_close_around(context, mark, f->board));
    return recipe_create(context, &options, &f->plan);
}

static risq_status train_in_memory(fitting *f)
{
    risq_examples examples;
    TRY(take_examples(f->context, &f->all, f->training.train.chosen, &examples));
    return model_fit(f->context, f->plan->kind, f->plan->options.model_options, &examples,
                     &f->model);
}

static risq_status find_model(fitting *f)
{
    risq_context *context = f->context;
    if (f->plan->grid)
        TRY(locate(context, search(f), "search"));
    scope_mark mark = scope_open(context);
    TRY(f->is_in_pieces ? train_in_pieces(f) : train_in_memory(f));
    TRY(scope_close_around(context, mark, f->model));
    return f->plan->options.calibration ? locate(context, calibrate_fit(f), "calibration")
                                        : RISQ_OK;
}

/* Fitting took null outcomes as they were, and scoring gives them their defaults. */
static risq_status score_all(fitting *f, const risq_scorer *fitted)
{
    risq_context *context = f->context;
    if (!defaults_would_apply(f->plan, f->events))
        return score_fitted_events(f);
    if (f->is_in_pieces)
        TRY(use_device(context, f->card));
    /* Computing the features again would only repeat their warnings. */
    return QUIETLY(
        context, score_events(context, fitted, f->events, f->sources, f->is_in_pieces, &f->scores));
}

static risq_status describe_parts(fitting *f, risq_parts *parts)
{
    const selection chosen[] = {f->sets.train.chosen, f->sets.test.chosen};
    for (int i = 0; i < 2; i++)
        TRY(describe_fitted_part(f, chosen[i], parts->samples[i],
                                 (const risq_frame **)&parts->features[i],
                                 (const risq_frame **)&parts->rows[i]));
    return RISQ_OK;
}

static risq_status check_call(risq_context *context, const fit_call *call, risq_report *report,
                              risq_parts *parts)
{
    const risq_scorer *scorer = call->scorer;
    const risq_frame *events = call->events;
    risq_scorer **fitted = call->fitted;
    REQUIRE(context, scorer);
    REQUIRE(context, events);
    REQUIRE(context, fitted);
    TRY(require_dense(context, events));
    TRY(read_sized(context, call->report, report, sizeof *report));
    TRY(read_sized(context, call->parts, parts, sizeof *parts));
    if (call->needs_parts && !call->parts)
        return FAIL(context, RISQ_INVALID, "parts must not be NULL");
    if (MIN(parts->samples[0], parts->samples[1]) < RISQ_ALL_ROWS)
        return FAIL(context, RISQ_INVALID, "a part's sample must be 0 or more, or RISQ_ALL_ROWS");
    if (!call->is_share && context->options.workers)
        return FAIL(context, RISQ_INVALID, "workers fit a scorer with risq_scorer_fit_share");
    if (events->rows == 0 && !call->is_share)
        return FAIL(context, RISQ_INVALID, "there are no events to learn from");
    return check_defaults(context, scorer->plan, events);
}

static risq_status fit(risq_context *context, const fit_call *call)
{
    risq_report report;
    risq_parts parts = {0};
    risq_scorer *made;
    TRY(check_call(context, call, &report, &parts));
    fitting f = {context, call->scorer->plan, .source_count = call->scorer->source_count,
                 .all.size = sizeof f.all};
    TRY(place_events(&f, call));
    TRY(IN_STAGE(context, "splitting", label_and_split(&f)));
    TRY(check_judged_rows(&f));
    TRY(find_features(&f, call));
    TRY(find_model(&f));
    TRY(scorer_assemble(context, f.plan, f.model, &made));
    TRY(scorer_set_board(context, made, f.board));
    TRY(learn_input_types(context, made, f.events, f.sources));
    if (call->parts)
        TRY(describe_parts(&f, &parts));
    if (call->report || has_workers(context))
        TRY(test_fit(&f, &report));
    if (call->scores) {
        TRY(score_all(&f, made));
        TRY(column_move(context, f.scores, call->events->device, &f.scores));
    }
    TRY(hand_over(context, made, call->fitted));
    /* The device has finished, so nothing from here on can fail. */
    for (int i = 0; call->parts && i < 2; i++) {
        TRY(hand_over(context, parts.features[i], &call->parts->features[i]));
        TRY(hand_over(context, parts.rows[i], &call->parts->rows[i]));
    }
    if (call->report)
        write_sized(call->report, call->report->size, &report, sizeof report);
    return call->scores ? hand_over(context, f.scores, call->scores) : RISQ_OK;
}

risq_status risq_scorer_fit(risq_context *context, const risq_scorer *scorer,
                            const risq_frame *events, risq_scorer **fitted, risq_report *report,
                            risq_column **scores)
{
    fit_call call = {scorer, events, .fitted = fitted, .report = report, .scores = scores};
    return PUBLIC_CALL(context, fit(context, &call));
}

risq_status risq_scorer_fit_with(risq_context *context, const risq_scorer *scorer,
                                 const risq_frame *events, const risq_source *sources,
                                 int64_t source_count, risq_scorer **fitted, risq_report *report,
                                 risq_column **scores)
{
    fit_call call = {scorer, events, sources, source_count, fitted, report, .scores = scores};
    return PUBLIC_CALL(context, fit(context, &call));
}

risq_status risq_scorer_fit_parts(risq_context *context, const risq_scorer *scorer,
                                  const risq_frame *events, const risq_source *sources,
                                  int64_t source_count, risq_scorer **fitted, risq_report *report,
                                  risq_parts *parts)
{
    fit_call call = {scorer, events, sources,        source_count,
                     fitted, report, .parts = parts, .needs_parts = true};
    return PUBLIC_CALL(context, fit(context, &call));
}

risq_status risq_scorer_fit_share(risq_context *context, const risq_scorer *scorer,
                                  const risq_frame *events, const risq_frame *computed,
                                  const risq_source *sources, int64_t source_count,
                                  risq_scorer **fitted, risq_report *report, risq_parts *parts)
{
    fit_call call = {scorer, events,         sources,          source_count,        fitted,
                     report, .parts = parts, .is_share = true, .computed = computed};
    return PUBLIC_CALL(context, fit(context, &call));
}
