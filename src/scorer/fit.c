/* Fitting a scorer: upload, label, split, features, search, model, calibration, test. The cheap
 * steps that can refuse the data come before the long ones. */
#include "features/timeline.h"
#include "metrics/metrics.h"
#include "model/calibration.h"
#include "scorer/examples.h"
#include "scorer/input_types.h"
#include "scorer/outcomes.h"
#include "scorer/scorer.h"
#include "scorer/sources.h"

typedef struct fitting {
    risq_context *context;
    const recipe *plan;
    const risq_frame *events; /* only the columns that are read, on the current device */
    risq_source *sources;     /* likewise, one for each of the features' */
    int64_t source_count;
    int64_t kept_count;
    risq_examples all; /* a row for each event */
    row_split sets;
    row_split training; /* the rows that the model learns from, and those that calibrate it */
    const leaderboard *board;
    const risq_model *model;
    const risq_column *scores; /* of every event, if they are wanted */
} fitting;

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

static risq_status upload(fitting *f, const risq_scorer *unfitted)
{
    risq_context *context = f->context;
    const recipe *plan = f->plan;
    risq_device data = f->events->device;
    int64_t rows = f->events->rows;
    double seconds = plan->kind->fit_seconds(plan->options.model_options, rows,
                                             plan->options.feature_count + f->kept_count);
    if (plan->grid)
        seconds *= (double)(1 + plan->grid->count * plan->options.search_folds);
    weigh_sources(unfitted, f->sources, &data, &rows);
    seconds += plan->features ? features_cpu_seconds(plan->features, rows) : 0;
    TRY(choose_device(context, data, seconds));
    TRY(frame_move(context, f->events, context->device, &f->events));
    TRY(spell_categories(context, plan, &f->events));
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

static risq_status compute_features(fitting *f)
{
    risq_context *context = f->context;
    const risq_frame *computed = NULL;
    risq_frame *kept;
    if (f->plan->features)
        TRY(features_compute_with(context, f->plan->features, f->events, f->sources,
                                  f->source_count, &computed));
    TRY(frame_create(context, f->events->rows, context->device, &kept));
    for (int64_t i = 0; i < f->kept_count; i++)
        TRY(frame_add(context, kept, f->events->names[i], f->events->columns[i]));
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

static risq_status train(fitting *f)
{
    scope_mark mark = scope_open(f->context);
    risq_examples examples;
    TRY(take_examples(f->context, &f->all, f->training.train.chosen, &examples));
    TRY(model_fit(f->context, f->plan->kind, f->plan->options.model_options, &examples, &f->model));
    return scope_close_around(f->context, mark, f->model);
}

static risq_status calibrate(fitting *f)
{
    risq_examples held;
    TRY(take_examples(f->context, &f->all, f->training.test.chosen, &held));
    return model_calibrate(f->context, f->model, (risq_calibration)f->plan->options.calibration,
                           held.features, held.labels, held.weights, &f->model);
}

static risq_status test(const fitting *f, risq_report *report)
{
    static const risq_metric metrics[] = {
        RISQ_AUC, RISQ_AVERAGE_PRECISION, RISQ_KS, RISQ_LOG_LOSS, RISQ_RMSE, RISQ_MAE};
    enum { CLASSIFIER_METRICS = 4 };
    double values[COUNT_OF(metrics)];
    for (int i = 0; i < COUNT_OF(metrics); i++)
        values[i] = the_nan();
    if (f->sets.test.chosen.count > 0) {
        int first = f->plan->is_classifier ? 0 : CLASSIFIER_METRICS;
        int end = f->plan->is_classifier ? CLASSIFIER_METRICS : COUNT_OF(metrics);
        risq_examples examples;
        const risq_column *scores;
        TRY(take_examples(f->context, &f->all, f->sets.test.chosen, &examples));
        TRY(model_predict(f->context, f->model, examples.features, &scores));
        TRY(compute_metrics(f->context, examples.labels, scores, examples.weights, metrics + first,
                            end - first, values + first));
    }
    *report = (risq_report){.train_rows = f->sets.train.chosen.count,
                            .train_positives = f->sets.train.positives,
                            .test_rows = f->sets.test.chosen.count,
                            .test_positives = f->sets.test.positives,
                            .auc = values[0],
                            .average_precision = values[1],
                            .ks = values[2],
                            .log_loss = values[3],
                            .rmse = values[4],
                            .mae = values[5],
                            .model_rows = f->training.train.chosen.count,
                            .calibration_rows = f->training.test.chosen.count};
    return RISQ_OK;
}

/* Fitting took null outcomes as they were, and scoring gives them their defaults. */
static risq_status score_all(fitting *f, const risq_scorer *fitted)
{
    risq_context *context = f->context;
    if (!defaults_would_apply(f->plan, f->events))
        return model_predict(context, f->model, f->all.features, &f->scores);
    /* Computing the features again would only repeat their warnings. */
    risq_context_options usual = context->options;
    context->options.warning = NULL;
    risq_status status = score_events(context, fitted, f->events, f->sources, &f->scores);
    context->options = usual;
    return status;
}

/* Where risq_scorer_fit_parts wants its frames. */
typedef struct wanted_parts {
    risq_frame **features;
    risq_frame **rows;
} wanted_parts;

static risq_status hand_over_parts(const fitting *f, const wanted_parts *parts)
{
    const selection chosen[] = {f->sets.train.chosen, f->sets.test.chosen};
    const risq_frame *features[2], *rows[2];
    for (int i = 0; i < 2; i++)
        TRY(describe_part(f->context, f->model, &f->all, chosen[i], &features[i], &rows[i]));
    for (int i = 0; i < 2; i++) {
        TRY(hand_over(f->context, features[i], &parts->features[i]));
        TRY(hand_over(f->context, rows[i], &parts->rows[i]));
    }
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                       const risq_source *sources, int64_t source_count, risq_scorer **fitted,
                       risq_report *report, risq_column **scores, const wanted_parts *parts)
{
    if (parts && !(parts->features && parts->rows))
        return FAIL(context, RISQ_INVALID, "features and rows must not be NULL");
    REQUIRE(context, scorer);
    REQUIRE(context, events);
    REQUIRE(context, fitted);
    TRY(require_dense(context, events));
    fitting f = {context, scorer->plan, .source_count = scorer->source_count,
                 .all.size = sizeof f.all};
    risq_scorer *unfitted, *made;
    risq_report found;
    TRY(read_sized(context, report, &found, sizeof found));
    if (events->rows == 0)
        return FAIL(context, RISQ_INVALID, "there are no events to learn from");
    TRY(scorer_assemble(context, f.plan, NULL, &unfitted));
    TRY(pick_columns(&f, unfitted, events));
    TRY(pick_sources(context, unfitted, sources, source_count, &f.sources));
    TRY(upload(&f, unfitted));
    TRY(label_and_split(&f));
    TRY(compute_features(&f));
    if (f.plan->grid)
        TRY(locate(context, search(&f), "search"));
    TRY(train(&f));
    if (f.plan->options.calibration)
        TRY(locate(context, calibrate(&f), "calibration"));
    TRY(scorer_assemble(context, f.plan, f.model, &made));
    TRY(scorer_set_board(context, made, f.board));
    TRY(learn_input_types(context, made, f.events, f.sources));
    if (report)
        TRY(test(&f, &found));
    if (scores) {
        TRY(score_all(&f, made));
        TRY(column_move(context, f.scores, events->device, &f.scores));
    }
    if (parts)
        TRY(hand_over_parts(&f, parts));
    TRY(hand_over(context, made, fitted));
    /* The device has finished, so nothing from here on can fail. */
    if (report)
        write_sized(report, report->size, &found, sizeof found);
    return scores ? hand_over(context, f.scores, scores) : RISQ_OK;
}

risq_status risq_scorer_fit(risq_context *context, const risq_scorer *scorer,
                            const risq_frame *events, risq_scorer **fitted, risq_report *report,
                            risq_column **scores)
{
    return risq_scorer_fit_with(context, scorer, events, NULL, 0, fitted, report, scores);
}

risq_status risq_scorer_fit_with(risq_context *context, const risq_scorer *scorer,
                                 const risq_frame *events, const risq_source *sources,
                                 int64_t source_count, risq_scorer **fitted, risq_report *report,
                                 risq_column **scores)
{
    return PUBLIC_CALL(
        context, fit(context, scorer, events, sources, source_count, fitted, report, scores, NULL));
}

risq_status risq_scorer_fit_parts(risq_context *context, const risq_scorer *scorer,
                                  const risq_frame *events, const risq_source *sources,
                                  int64_t source_count, risq_scorer **fitted, risq_report *report,
                                  risq_frame *features[2], risq_frame *rows[2])
{
    return PUBLIC_CALL(context, fit(context, scorer, events, sources, source_count, fitted, report,
                                    NULL, &(wanted_parts){features, rows}));
}
