/* Boosted trees as a kind of model. */

#include "boost/boost.h"
#include "model/kind.h"

/* Rough times on one core, to count a cell at one level and to take a row down one level. */
static const double CELL_SECONDS = 5e-10;
static const double STEP_SECONDS = 1.5e-9;
enum { USUAL_FULL_DEPTH = 20 };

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
    TRY(boost(context, options, examples, &model));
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
    .options = &boost_option_table,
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
