/* Boosted trees as a kind of model. */
#include <float.h>

#include "bins/page.h"
#include "boost/boost.h"
#include "model/kind.h"

static const char *const grow_policies[] = {
    [RISQ_GROW_DEPTHWISE] = "depthwise", [RISQ_GROW_LOSSGUIDE] = "lossguide", NULL};

static const char *const sampling_methods[] = {
    [RISQ_SAMPLING_UNIFORM] = "uniform", [RISQ_SAMPLING_GRADIENT_BASED] = "gradient_based", NULL};

static const risq_option boost_options[] = {
    CHOICE_OPTION(risq_boost_options, objective, RISQ_OBJECTIVE_LOGISTIC, objective_names),
    INTEGER_OPTION(risq_boost_options, n_estimators, 100, 1, INT32_MAX),
    INTEGER_OPTION(risq_boost_options, max_depth, 6, 0, INT32_MAX),
    REAL_OPTION(risq_boost_options, learning_rate, 0.3, 0, DBL_MAX),
    INTEGER_OPTION(risq_boost_options, max_bin, 256, 2, MOST_BINS),
    REAL_OPTION(risq_boost_options, reg_lambda, 1, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, reg_alpha, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, gamma, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, min_child_weight, 1, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, scale_pos_weight, 1, 0, DBL_MAX),
    INTEGER_OPTION(risq_boost_options, random_state, 0, 0, INT64_MAX),
    INTEGER_OPTION(risq_boost_options, num_class, 0, 0, MOST_TREES),
    TEXT_OPTION(risq_boost_options, base_score),
    REAL_OPTION(risq_boost_options, huber_slope, 1, 0, DBL_MAX),
    TEXT_OPTION(risq_boost_options, quantile_alpha),
    REAL_OPTION(risq_boost_options, tweedie_variance_power, 1.5, 1, 2),
    CHOICE_OPTION(risq_boost_options, grow_policy, RISQ_GROW_DEPTHWISE, grow_policies),
    INTEGER_OPTION(risq_boost_options, max_leaves, 0, 0, INT32_MAX),
    REAL_OPTION(risq_boost_options, max_delta_step, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, subsample, 1, 0, 1),
    CHOICE_OPTION(risq_boost_options, sampling_method, RISQ_SAMPLING_UNIFORM, sampling_methods),
    REAL_OPTION(risq_boost_options, colsample_bytree, 1, 0, 1),
    REAL_OPTION(risq_boost_options, colsample_bylevel, 1, 0, 1),
    REAL_OPTION(risq_boost_options, colsample_bynode, 1, 0, 1),
    TEXT_OPTION(risq_boost_options, monotone_constraints),
    TEXT_OPTION(risq_boost_options, interaction_constraints),
    INTEGER_OPTION(risq_boost_options, max_cat_to_onehot, 4, 1, INT32_MAX),
    INTEGER_OPTION(risq_boost_options, max_cat_threshold, 64, 1, INT32_MAX),
    TEXT_OPTION(risq_boost_options, eval_metric),
    INTEGER_OPTION(risq_boost_options, early_stopping_rounds, 0, 0, INT32_MAX),
};

static const risq_option_table table = {sizeof(risq_boost_options), COUNT_OF(boost_options),
                                        boost_options};

/* Rough times on one core, to count a cell at one level and to take a row down one level. */
static const double CELL_SECONDS = 5e-10;
static const double STEP_SECONDS = 1.5e-9;
enum { USUAL_FULL_DEPTH = 20 };

void risq_boost_defaults(risq_boost_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static int64_t max_bin(const void *options)
{
    return ((const risq_boost_options *)options)->max_bin;
}

static label_rule labels(const void *options)
{
    bool is_binary = ((const risq_boost_options *)options)->objective == RISQ_OBJECTIVE_LOGISTIC;
    return is_binary ? LABELS_BINARY : LABELS_FINITE;
}

static double levels(const risq_boost_options *options)
{
    int64_t depth =
        options->max_depth ? MIN(options->max_depth, USUAL_FULL_DEPTH) : USUAL_FULL_DEPTH;
    return (double)options->n_estimators * (double)depth * (double)MAX(options->num_class, 1);
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    return levels(options) * (double)rows * ((double)width * CELL_SECONDS + 4 * STEP_SECONDS);
}

static risq_status fit(risq_context *context, const void *options, const training_set *examples,
                       const void **fitted)
{
    const ensemble *model;
    TRY(boost(context, options, &table, examples, &model));
    *fitted = model;
    return RISQ_OK;
}

static risq_status get(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted)
{
    const ensemble *model;
    TRY(ensemble_get(context, fields, objective_link(options), width, &model));
    if (model->shape.link != objective_link(options) || model->shape.is_averaged)
        return FAIL(context, RISQ_DAMAGED,
                    "the model is damaged: its trees do not suit its objective");
    *fitted = model;
    return RISQ_OK;
}

const model_kind boost_kind = {
    .name = "boost",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT32,
    .takes_base_margin = true,
    .spreads = true,
    .labels = labels,
    .max_bin = max_bin,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &tree_methods,
};
