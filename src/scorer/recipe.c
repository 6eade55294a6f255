#include "scorer/recipe.h"

#include "core/names.h"
#include "metrics/metrics.h"
#include "risq/boost.h"

/* Refuses before any data is read what a scorer could not train or serve. */
static risq_status check_boosting(risq_context *context, const risq_boost_options *options)
{
    int64_t objective = options->objective;
    if (objective == RISQ_OBJECTIVE_SOFTPROB || objective == RISQ_OBJECTIVE_SOFTMAX)
        return FAIL(context, RISQ_INVALID,
                    ONE_SCORE ", and a multi: objective has an output for each class. Make the "
                              "label one class, as in \"grade == 2\".");
    if (objective == RISQ_OBJECTIVE_QUANTILE && options->quantile_alpha &&
        strchr(options->quantile_alpha, ','))
        return FAIL(context, RISQ_INVALID, ONE_SCORE ", so quantile_alpha must be one number");
    if (objective == RISQ_OBJECTIVE_CUSTOM)
        return FAIL(context, RISQ_INVALID,
                    "a scorer has no function to call for a custom objective. Choose one of "
                    "risq's.");
    if (options->early_stopping_rounds || (options->eval_metric && *options->eval_metric))
        return FAIL(context, RISQ_INVALID,
                    "%s needs an evaluation set, and a scorer keeps its test rows out of training. "
                    "Remove it.",
                    options->early_stopping_rounds ? "early_stopping_rounds" : "eval_metric");
    return RISQ_OK;
}

static risq_status check_model(risq_context *context, const recipe *plan, const void *options)
{
    if ((plan->kind->labels(options) != LABELS_FINITE) != plan->is_classifier)
        return FAIL(context, RISQ_INVALID,
                    "the candidates must all be classifiers or all regressors, as the model is");
    return plan->kind == &boost_kind ? check_boosting(context, options) : RISQ_OK;
}

static risq_status choose_model(risq_context *context, recipe *plan)
{
    risq_scorer_options *options = &plan->options;
    REQUIRE(context, options->model_kind);
    TRY(find_model_kind(context, options->model_kind, &plan->kind));
    if (!plan->kind->methods->predict_row)
        return FAIL(context, RISQ_INVALID,
                    "a scorer cannot hold a \"%s\" model, which does not score live events",
                    plan->kind->name);
    TRY(options_copy(context, plan, plan->kind->options, options->model_options,
                     &options->model_options));
    options->model_kind = plan->kind->name;
    plan->is_classifier = plan->kind->labels(options->model_options) != LABELS_FINITE;
    return check_model(context, plan, options->model_options);
}

static risq_status check_search_size(risq_context *context, const risq_scorer_options *options)
{
    double trials = 1;
    for (int64_t i = 0; i < options->search_axis_count; i++)
        trials *= (double)options->search_axes[i].count;
    if (options->search_trials < 0 || options->search_seed < 0)
        return FAIL(context, RISQ_INVALID, "trials and seed must not be negative");
    if (options->search_trials > 0)
        trials = MIN(trials, (double)options->search_trials);
    if (trials > RISQ_MOST_SCORER_TRIALS)
        return FAIL(context, RISQ_INVALID,
                    "there are %.15g candidates, and the limit is %d. Set trials to draw fewer.",
                    trials, RISQ_MOST_SCORER_TRIALS);
    if (options->search_folds < 2 || options->search_folds > RISQ_MOST_SCORER_FOLDS)
        return FAIL(context, RISQ_INVALID, "folds must be from 2 to %d, not %lld",
                    RISQ_MOST_SCORER_FOLDS, (long long)options->search_folds);
    return RISQ_OK;
}

static risq_status choose_metric(risq_context *context, recipe *plan)
{
    risq_scorer_options *options = &plan->options;
    plan->metric = plan->is_classifier ? RISQ_AUC : RISQ_RMSE;
    if (options->search_metric)
        TRY(find_metric(context, options->search_metric, &plan->metric));
    options->search_metric = metric_name(plan->metric);
    if (metric_needs_classes(plan->metric) && !plan->is_classifier)
        return FAIL(context, RISQ_INVALID, "%s judges classifiers, and the model is a regressor",
                    options->search_metric);
    return RISQ_OK;
}

static risq_status plan_search(risq_context *context, recipe *plan)
{
    enum { USUAL_FOLDS = 5 };
    risq_scorer_options *options = &plan->options;
    if (options->search_axis_count == 0) {
        if (options->search_trials || options->search_folds || options->search_metric ||
            options->search_seed)
            return FAIL(context, RISQ_INVALID,
                        "there is nothing to vary. List the values of an option, such as "
                        "max_depth = [4, 6].");
        return RISQ_OK;
    }
    options->search_folds = options->search_folds ? options->search_folds : USUAL_FOLDS;
    TRY(check_search_size(context, options));
    TRY(choose_metric(context, plan));
    TRY(grid_create(context, plan->kind, options->model_options, options->search_axes,
                    options->search_axis_count, options->search_trials, options->search_seed,
                    &plan->grid));
    for (int64_t i = 0; i < plan->grid->count; i++)
        TRY(check_model(context, plan, plan->grid->candidates[i]));
    return adopt(context, plan, plan->grid);
}

static risq_status plan_calibration(risq_context *context, recipe *plan)
{
    static const double usual_share = 0.2;
    risq_scorer_options *options = &plan->options;
    if (options->calibration == RISQ_UNCALIBRATED)
        return options->calibration_share == 0
                   ? RISQ_OK
                   : FAIL(context, RISQ_INVALID, "there is a share but no method");
    if (options->calibration != RISQ_SIGMOID && options->calibration != RISQ_ISOTONIC)
        return FAIL(context, RISQ_INVALID, "the method must be a risq_calibration, not %lld",
                    (long long)options->calibration);
    if (plan->kind->labels(options->model_options) != LABELS_BINARY)
        return FAIL(context, RISQ_INVALID, "only a classifier's probabilities can be calibrated");
    if (options->calibration_share == 0)
        options->calibration_share = usual_share;
    if (!(options->calibration_share > 0 && options->calibration_share < 1))
        return FAIL(context, RISQ_INVALID, "the share must be above 0 and below 1, not %g",
                    options->calibration_share);
    return RISQ_OK;
}

risq_status parse_single(risq_context *context, const char *title, const char *text,
                         const char *time, risq_type type, const risq_features **single)
{
    risq_features_options options = {.size = sizeof options, .time = time, .type = type};
    return features_create(context, NULL, &(risq_named_text){title, text}, 1, &options, single);
}

risq_status compute_single(risq_context *context, const risq_features *single,
                           const risq_frame *events, const risq_column **values)
{
    const risq_frame *computed;
    TRY(features_compute(context, single, events, &computed));
    *values = computed->columns[0];
    return RISQ_OK;
}

/* `text` may be NULL. */
static risq_status add_single(risq_context *context, recipe *plan, const char *title,
                              const char *text, const risq_features **single)
{
    if (text)
        TRY(parse_single(context, title, text, plan->options.time, RISQ_FLOAT64, single));
    return adopt(context, plan, *single);
}

/* Text with no operator but a hyphen is a name, as "default.next.month", "is-fraud" and "bad loan"
 * are, unless it is several words that make an expression, as "not paid" and "due - paid" do. */
static risq_status parse_label(risq_context *context, recipe *plan)
{
    const char *text = plan->options.label;
    if (!text || !*text)
        return FAIL(context, RISQ_INVALID, "there is no label. Name the column to predict.");
    bool has_operator = strpbrk(text, "<>=!()'`+*/") != NULL;
    if (has_operator || strchr(text, ' ')) {
        risq_status status = add_single(context, plan, "label", text, &plan->label);
        if (has_operator || status != RISQ_INVALID)
            return status;
        forget_failure(context);
    }
    TRY(quote_name(context, text, &text));
    return add_single(context, plan, "label", text, &plan->label);
}

static risq_status parse_features(risq_context *context, recipe *plan)
{
    int64_t count = plan->options.feature_count;
    if (count == 0 && plan->options.source_time_count > 0)
        return FAIL(context, RISQ_INVALID, "there are no features to read the source \"%.200s\"",
                    plan->options.source_times[0].name);
    if (count == 0)
        return RISQ_OK;
    risq_features_options options = {.size = sizeof options,
                                     .time = plan->options.time,
                                     .type = plan->kind->feature_type,
                                     .source_times = plan->options.source_times,
                                     .source_time_count = plan->options.source_time_count};
    TRY(features_create(context, "feature", plan->options.features, count, &options,
                        &plan->features));
    return adopt(context, plan, plan->features);
}

/* The leak guard knows only the events' columns, so a label that came from a source could be read
 * there by a feature, unnoticed. `single` may be NULL. */
static risq_status refuse_sources(risq_context *context, const risq_features *single)
{
    if (single && single->source_count > 0)
        return FAIL(context, RISQ_INVALID,
                    "%s reads from=%.200s, and only features may read a source. Join what it needs "
                    "to the events first.",
                    single->names[0], single->sources[0].name);
    return RISQ_OK;
}

static int32_t find_unkept(const recipe *plan, const char *column)
{
    return dictionary_find(plan->unkept, column, (int64_t)strlen(column));
}

/* `column` may be NULL. */
static risq_status add_unkept(risq_context *context, recipe *plan, const char *column)
{
    return column ? dictionary_add(context, plan->unkept, column, (int64_t)strlen(column),
                                   &(int32_t){0})
                  : RISQ_OK;
}

static risq_status add_outcome(risq_context *context, recipe *plan, const char *column)
{
    if (find_unkept(plan, column) >= 0)
        return RISQ_OK;
    TRY(GROW_ARRAY(context, plan, plan->outcomes, plan->outcome_count));
    plan->outcomes[plan->outcome_count++] = column;
    return add_unkept(context, plan, column);
}

/* An event's time is known when it happens, even if the label reads it. */
static risq_status list_outcomes(risq_context *context, recipe *plan)
{
    const risq_scorer_options *options = &plan->options;
    for (int64_t i = 0; i < plan->label->input_count; i++) {
        const char *column = plan->label->inputs[i].name;
        if (!options->time || strcmp(column, options->time) != 0)
            TRY(add_outcome(context, plan, column));
    }
    for (int64_t i = 0; i < options->outcome_column_count; i++)
        TRY(add_outcome(context, plan, options->outcome_columns[i]));
    return RISQ_OK;
}

static risq_status list_unkept(risq_context *context, recipe *plan)
{
    const risq_scorer_options *options = &plan->options;
    TRY(dictionary_create(context, &plan->unkept));
    TRY(adopt(context, plan, plan->unkept));
    TRY(list_outcomes(context, plan));
    TRY(add_unkept(context, plan, options->time));
    TRY(add_unkept(context, plan, options->weight));
    TRY(add_unkept(context, plan, options->id));
    for (int64_t i = 0; i < options->ignore_count; i++)
        TRY(add_unkept(context, plan, options->ignore[i]));
    for (int64_t i = 0; i < options->feature_count; i++)
        TRY(add_unkept(context, plan, options->features[i].name));
    return RISQ_OK;
}

static risq_status check_default(risq_context *context, const recipe *plan,
                                 const risq_outcome_default *fallback)
{
    if (find_outcome(plan, fallback->column) < 0) {
        suggestion search = {.wrong = fallback->column};
        for (int64_t i = 0; i < plan->outcome_count; i++)
            suggestion_offer(&search, plan->outcomes[i]);
        return fail_unknown_name(context, "outcome", &search);
    }
    if (!fallback->text && !is_finite(fallback->number))
        return FAIL(context, RISQ_INVALID, "\"%s\" must be finite", fallback->column);
    for (const risq_outcome_default *other = plan->options.outcome_defaults; other < fallback;
         other++)
        if (strcmp(other->column, fallback->column) == 0)
            return FAIL(context, RISQ_INVALID, "\"%s\" is given twice", fallback->column);
    return RISQ_OK;
}

/* With no stated delay, an outcome still must not be read by its own row. */
static risq_status check_outcomes(risq_context *context, recipe *plan)
{
    const risq_scorer_options *options = &plan->options;
    if (options->outcome_delay)
        TRY(locate(context, parse_duration(context, options->outcome_delay, &plan->delay),
                   "the outcomes' delay"));
    for (int64_t i = 0; i < options->outcome_default_count; i++)
        TRY(locate(context, check_default(context, plan, &options->outcome_defaults[i]),
                   "the outcomes' defaults"));
    return plan->features ? features_guard_outcomes(context, plan->features, plan->outcomes,
                                                    plan->outcome_count, plan->delay)
                          : RISQ_OK;
}

static bool keeps_any(const recipe *plan)
{
    return plan->options.keep_columns || plan->options.feature_count == 0;
}

risq_status recipe_create(risq_context *context, const risq_scorer_options *options,
                          const recipe **created)
{
    recipe *plan;
    TRY(NEW_OBJECT(context, plan));
    risq_scorer_defaults(&plan->options, sizeof plan->options);
    TRY(read_sized(context, options, &plan->options, sizeof plan->options));
    TRY(recipe_own_options(context, plan));
    if (plan->options.ignore_count > 0 && !keeps_any(plan))
        return FAIL(context, RISQ_INVALID,
                    "ignore does nothing here, since only the listed features are used. Remove it, "
                    "or set keep_columns.");
    TRY(choose_model(context, plan));
    TRY(locate(context, plan_search(context, plan), "search"));
    TRY(locate(context, plan_calibration(context, plan), "calibration"));
    TRY(parse_label(context, plan));
    TRY(parse_features(context, plan));
    TRY(add_single(context, plan, "train_where", plan->options.train_where, &plan->train_where));
    TRY(add_single(context, plan, "test_where", plan->options.test_where, &plan->test_where));
    TRY(refuse_sources(context, plan->label));
    TRY(refuse_sources(context, plan->train_where));
    TRY(refuse_sources(context, plan->test_where));
    TRY(list_unkept(context, plan));
    TRY(check_outcomes(context, plan));
    *created = plan;
    return RISQ_OK;
}

int64_t find_outcome(const recipe *plan, const char *column)
{
    int32_t place = find_unkept(plan, column);
    return place < plan->outcome_count ? place : -1;
}

/* An export of the live log has each answer in columns of this prefix, which must not train. */
bool keeps_column(const recipe *plan, const char *column)
{
    static const char reserved[] = "risq_";
    return keeps_any(plan) && strncmp(column, reserved, sizeof reserved - 1) != 0 &&
           find_unkept(plan, column) < 0;
}

bool declares_category(const recipe *plan, const char *column)
{
    for (int64_t i = 0; i < plan->options.category_count; i++)
        if (strcmp(plan->options.categories[i], column) == 0)
            return true;
    return false;
}

bool holds_out(const recipe *plan)
{
    return plan->options.hold_out && !plan->train_where && !plan->test_where;
}

bool splits_by_time(const recipe *plan)
{
    return plan->options.time && (holds_out(plan) || plan->grid || plan->options.calibration);
}
