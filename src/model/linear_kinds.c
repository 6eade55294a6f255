/* Linear and logistic regression as kinds of model. */
#include <float.h>

#include "ensemble/result.h"
#include "linear/logistic.h"
#include "linear/regression.h"
#include "metrics/targets.h"
#include "model/calibration.h"

enum { MOST_CLASSES = 256 };

static const char *const missing_rules[] = {
    [RISQ_MISSING_ERROR] = "error", [RISQ_MISSING_INDICATOR] = "indicator", NULL};

static const char *const methods[] = {[RISQ_LEAST_SQUARES] = "least_squares",
                                      [RISQ_RIDGE] = "ridge",
                                      [RISQ_LASSO] = "lasso",
                                      [RISQ_ELASTIC_NET] = "elastic_net",
                                      NULL};

static const char *const selections[] = {
    [RISQ_SWEEP_CYCLIC] = "cyclic", [RISQ_SWEEP_RANDOM] = "random", NULL};

static const risq_option linear_options[] = {
    CHOICE_OPTION(risq_linear_options, method, RISQ_LEAST_SQUARES, methods),
    REAL_OPTION(risq_linear_options, alpha, 1, 0, DBL_MAX),
    REAL_OPTION(risq_linear_options, l1_ratio, 0.5, 0, 1),
    FLAG_OPTION(risq_linear_options, fit_intercept, 1),
    FLAG_OPTION(risq_linear_options, positive, 0),
    REAL_OPTION(risq_linear_options, cutoff, 1e-6, 0, 1),
    REAL_OPTION(risq_linear_options, tol, 1e-4, 0, DBL_MAX),
    INTEGER_OPTION(risq_linear_options, max_iter, 1000, 1, INT32_MAX),
    CHOICE_OPTION(risq_linear_options, selection, RISQ_SWEEP_CYCLIC, selections),
    INTEGER_OPTION(risq_linear_options, random_state, 0, 0, INT64_MAX),
    FLAG_OPTION(risq_linear_options, standardize, 0),
    CHOICE_OPTION(risq_linear_options, missing, RISQ_MISSING_ERROR, missing_rules),
};

static const risq_option logistic_options[] = {
    INTEGER_OPTION(risq_logistic_options, num_class, 2, 2, MOST_CLASSES),
    REAL_OPTION(risq_logistic_options, C, 1, 0, INFINITY),
    REAL_OPTION(risq_logistic_options, l1_ratio, 0, 0, 1),
    FLAG_OPTION(risq_logistic_options, fit_intercept, 1),
    TEXT_OPTION(risq_logistic_options, class_weight),
    REAL_OPTION(risq_logistic_options, tol, 1e-4, 0, DBL_MAX),
    INTEGER_OPTION(risq_logistic_options, max_iter, 100, 0, INT32_MAX),
    INTEGER_OPTION(risq_logistic_options, random_state, 0, 0, INT64_MAX),
    FLAG_OPTION(risq_logistic_options, standardize, 0),
    CHOICE_OPTION(risq_logistic_options, missing, RISQ_MISSING_ERROR, missing_rules),
};

static const risq_option_table linear_table = {sizeof(risq_linear_options),
                                               COUNT_OF(linear_options), linear_options};
static const risq_option_table logistic_table = {sizeof(risq_logistic_options),
                                                 COUNT_OF(logistic_options), logistic_options};

/* Rough times on one core, for a cell in a pass over the rows and in a sum of products. */
static const double CELL_SECONDS = 1e-9;
static const double PRODUCT_SECONDS = 3e-11;
enum { USUAL_STEPS = 10 };

void risq_linear_defaults(risq_linear_options *options, size_t size)
{
    risq_options_defaults(&linear_table, options, size);
}

void risq_logistic_defaults(risq_logistic_options *options, size_t size)
{
    risq_options_defaults(&logistic_table, options, size);
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    const linear_model *model = fitted;
    return 2 * CELL_SECONDS * (double)rows * model->terms.features * model->outputs;
}

static int64_t outputs(const void *fitted)
{
    return ((const linear_model *)fitted)->outputs;
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    return output_width((risq_output)request->output, outputs(fitted), features);
}

static risq_status check_features(risq_context *context, const void *fitted,
                                  const risq_frame *features)
{
    return linear_check_features(context, fitted, features);
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    const linear_model *model = fitted;
    risq_output wanted = (risq_output)request->output;
    if (wanted == RISQ_OUTPUT_LEAVES)
        return FAIL(context, RISQ_INVALID, "a linear model has no leaves");
    if (model->link == LINK_IDENTITY &&
        (wanted == RISQ_OUTPUT_CLASS || wanted == RISQ_OUTPUT_PROBABILITIES))
        return FAIL(context, RISQ_INVALID, "a regression has no classes");
    return linear_evaluate(context, model, features, wanted, result);
}

static double predict_row(const void *fitted, const double *features)
{
    return linear_predict_row(fitted, features);
}

static bool suits_categories(const void *fitted, const int32_t *category_counts)
{
    const term_list *terms = &((const linear_model *)fitted)->terms;
    for (int32_t i = 0; i < terms->features; i++)
        if (terms->layout[i].categories != category_counts[i])
            return false;
    return true;
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    return linear_put(context, fitted, fields);
}

const fitted_methods linear_methods = {.predict_seconds = predict_seconds,
                                       .outputs = outputs,
                                       .result_width = result_width,
                                       .check_features = check_features,
                                       .evaluate = evaluate,
                                       .predict_row = predict_row,
                                       .suits_categories = suits_categories,
                                       .put = put};

static double linear_seconds(const void *options, int64_t rows, int64_t width)
{
    (void)options;
    return (double)rows * (double)width * (3 * CELL_SECONDS + (double)width * PRODUCT_SECONDS);
}

static risq_status refuse_unused(risq_context *context, const risq_linear_options *options)
{
    risq_linear_options usual;
    risq_linear_defaults(&usual, sizeof usual);
    const char *unused = NULL;
    if (options->method == RISQ_LEAST_SQUARES && options->alpha != usual.alpha)
        unused = "alpha";
    if (options->method != RISQ_ELASTIC_NET && options->l1_ratio != usual.l1_ratio)
        unused = "l1_ratio";
    if (options->method != RISQ_LEAST_SQUARES && options->cutoff != usual.cutoff)
        unused = "cutoff";
    return unused ? FAIL(context, RISQ_INVALID,
                         "the method \"%s\" has no use for %s. Leave it out, or choose another.",
                         methods[options->method], unused)
                  : RISQ_OK;
}

static risq_status fit_targets(risq_context *context, const risq_linear_options *options,
                               const training_set *set, const risq_frame *labels,
                               const void **fitted)
{
    TRY(refuse_unused(context, options));
    return fit_regression(context, options, set, labels, (const linear_model **)fitted);
}

static risq_status fit_linear(risq_context *context, const void *options, const training_set *set,
                              const void **fitted)
{
    risq_frame *labels;
    TRY(frame_create(context, set->labels->rows, context->device, &labels));
    TRY(frame_add(context, labels, "y", set->labels));
    return fit_targets(context, options, set, labels, fitted);
}

static risq_status get_linear(risq_context *context, const archive *fields, const void *settings,
                              int64_t width, const void **fitted)
{
    const risq_linear_options *options = settings;
    return linear_get(context, fields, LINK_IDENTITY, 0, (risq_missing_rule)options->missing, width,
                      (const linear_model **)fitted);
}

const model_kind linear_kind = {
    .name = "linear",
    .version = 1,
    .options = &linear_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .spreads = true,
    .labels = needs_finite_labels,
    .fit_seconds = linear_seconds,
    .fit = fit_linear,
    .get = get_linear,
    .methods = &linear_methods,
};

static label_rule logistic_labels(const void *options)
{
    return logistic_link(options) == LINK_LOGISTIC ? LABELS_BINARY : LABELS_FINITE;
}

static double logistic_seconds(const void *options, int64_t rows, int64_t width)
{
    int64_t classes = ((const risq_logistic_options *)options)->num_class;
    return (double)(classes - 1) * (linear_seconds(options, rows, width) +
                                    USUAL_STEPS * CELL_SECONDS * (double)rows * (double)width);
}

static risq_status fit_classes(risq_context *context, const void *options, const training_set *set,
                               const void **fitted)
{
    return fit_logistic(context, options, set, (const linear_model **)fitted);
}

static risq_status get_logistic(risq_context *context, const archive *fields, const void *settings,
                                int64_t width, const void **fitted)
{
    const risq_logistic_options *options = settings;
    return linear_get(context, fields, logistic_link(options),
                      options->num_class == 2 ? 1 : (int32_t)options->num_class,
                      (risq_missing_rule)options->missing, width, (const linear_model **)fitted);
}

const model_kind logistic_kind = {
    .name = "logistic",
    .version = 1,
    .options = &logistic_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .spreads = true,
    .labels = logistic_labels,
    .fit_seconds = logistic_seconds,
    .fit = fit_classes,
    .get = get_logistic,
    .methods = &linear_methods,
};

static risq_status fit_many(risq_context *context, const void *options,
                            const risq_examples *examples, const risq_frame *labels,
                            risq_model **model)
{
    risq_examples given;
    risq_model *made;
    training_set set;
    const void *fitted;
    REQUIRE(context, labels);
    TRY(locate(context, require_dense(context, labels), "y"));
    if (labels->width == 0 || labels->width > RISQ_MOST_COEFFICIENTS)
        return FAIL(context, RISQ_INVALID, "y must have from 1 to %d columns",
                    RISQ_MOST_COEFFICIENTS);
    TRY(read_examples(context, examples, &given));
    TRY(place_fit(context, &linear_kind, &given, &options));
    TRY(frame_move(context, labels, context->device, &labels));
    given.labels = labels->columns[0];
    TRY(model_begin(context, &linear_kind, options, &given, NULL, &made, &set));
    for (int64_t i = 1; i < labels->width; i++) {
        targets other = {.labels = labels->columns[i], .weights = set.weights};
        TRY(locate(context, prepare_targets(context, &other, labels->rows, &(targets_view){0}),
                   "column %lld of y", (long long)i + 1));
    }
    TRY(fit_targets(context, made->options, &set, labels, &fitted));
    TRY(model_set_fitted(context, made, fitted));
    return hand_over(context, made, model);
}

risq_status risq_linear_fit_many(risq_context *context, const risq_linear_options *options,
                                 const risq_examples *examples, const risq_frame *labels,
                                 risq_model **model)
{
    return PUBLIC_CALL(context, fit_many(context, options, examples, labels, model));
}

static risq_status describe(risq_context *context, const risq_model *model,
                            risq_linear_description *fit)
{
    REQUIRE(context, model);
    REQUIRE(context, fit);
    if (model->kind->methods != &linear_methods)
        return FAIL(context, RISQ_INVALID, "a \"%s\" model is not linear", model->kind->name);
    TRY(require_one_member(context, model, "coefficients"));
    const linear_model *own = model->fitted;
    risq_linear_description found;
    TRY(read_sized(context, fit, &found, sizeof found));
    found = (risq_linear_description){.term_count = own->terms.count,
                                      .terms = own->terms.items,
                                      .means = own->means,
                                      .deviations = own->deviations,
                                      .coefficients = own->coefficients,
                                      .intercepts = own->intercepts,
                                      .iterations = own->iterations,
                                      .dual_gaps = own->dual_gaps,
                                      .rank = own->rank};
    write_sized(fit, fit->size, &found, sizeof found);
    return RISQ_OK;
}

risq_status risq_linear_describe(risq_context *context, const risq_model *model,
                                 risq_linear_description *fit)
{
    return PUBLIC_CALL(context, describe(context, model, fit));
}
