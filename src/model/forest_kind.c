/* Random forests as a kind of model. */
#include <float.h>

#include "core/names.h"
#include "core/repeats.h"
#include "forest/lesson.h"
#include "forest/random_forest.h"
#include "model/forests.h"

enum { MOST_CLASSES = 4096 };

static const char *const criteria[] = {[RISQ_CRITERION_GINI] = "gini",
                                       [RISQ_CRITERION_ENTROPY] = "entropy",
                                       [RISQ_CRITERION_LOG_LOSS] = "log_loss",
                                       [RISQ_CRITERION_SQUARED_ERROR] = "squared_error",
                                       [RISQ_CRITERION_FRIEDMAN_MSE] = "friedman_mse",
                                       [RISQ_CRITERION_POISSON] = "poisson",
                                       NULL};

static const risq_option forest_options[] = {
    CHOICE_OPTION(risq_forest_options, criterion, RISQ_CRITERION_GINI, criteria),
    INTEGER_OPTION(risq_forest_options, n_classes, 2, 2, MOST_CLASSES),
    INTEGER_OPTION(risq_forest_options, n_estimators, 100, 1, MOST_REPEATS),
    INTEGER_OPTION(risq_forest_options, max_depth, 0, 0, INT32_MAX),
    TEXT_OPTION(risq_forest_options, min_samples_split),
    TEXT_OPTION(risq_forest_options, min_samples_leaf),
    REAL_OPTION(risq_forest_options, min_weight_fraction_leaf, 0, 0, 0.5),
    TEXT_OPTION(risq_forest_options, max_features),
    INTEGER_OPTION(risq_forest_options, max_leaf_nodes, 0, 0, INT32_MAX),
    REAL_OPTION(risq_forest_options, min_impurity_decrease, 0, 0, DBL_MAX),
    FLAG_OPTION(risq_forest_options, bootstrap, 1),
    TEXT_OPTION(risq_forest_options, max_samples),
    TEXT_OPTION(risq_forest_options, class_weight),
    REAL_OPTION(risq_forest_options, ccp_alpha, 0, 0, DBL_MAX),
    TEXT_OPTION(risq_forest_options, monotonic_cst),
    INTEGER_OPTION(risq_forest_options, max_bin, 256, 2, MOST_BINS),
    INTEGER_OPTION(risq_forest_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table table = {sizeof(risq_forest_options), COUNT_OF(forest_options),
                                        forest_options};

/* Rough times on one core, to count a cell at one level and to take a row down one level. */
static const double CELL_SECONDS = 5e-10;
static const double STEP_SECONDS = 1e-8;

void risq_forest_defaults(risq_forest_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static int64_t max_bin(const void *options)
{
    return ((const risq_forest_options *)options)->max_bin;
}

static label_rule labels(const void *options)
{
    return forest_classes(options) == 2 ? LABELS_BINARY : LABELS_FINITE;
}

static double fit_seconds(const void *settings, int64_t rows, int64_t width)
{
    const risq_forest_options *options = settings;
    int64_t depth = bit_length((uint64_t)rows);
    if (options->max_depth)
        depth = MIN(depth, options->max_depth);
    return (double)(options->n_estimators * depth) * (double)rows *
           ((double)width * CELL_SECONDS + STEP_SECONDS);
}

/* These options are all that tells which rows the earlier trees drew. */
static bool draws_alike(const risq_forest_options *a, const risq_forest_options *b)
{
    return a->random_state == b->random_state && a->bootstrap == b->bootstrap &&
           texts_agree(a->max_samples, b->max_samples) &&
           texts_agree(a->class_weight, b->class_weight);
}

risq_status extend_random_forest(risq_context *context, const risq_forest_options *options,
                                 const training_set *set, const risq_model *earlier,
                                 const void **fitted)
{
    if (!forest_classes(options) && options->n_classes != 2)
        return FAIL(context, RISQ_INVALID, "n_classes is for a classifier. Leave it at 2.");
    const risq_forest_options *before = earlier ? earlier->options : options;
    if (before->criterion != options->criterion || before->n_classes != options->n_classes ||
        !draws_alike(before, options))
        return FAIL(context, RISQ_INVALID,
                    "a forest must go on with the classes, criterion, bootstrap, max_samples, "
                    "class_weight and random_state that it has. Keep them, or start afresh.");
    const ensemble *trees;
    ensemble *model;
    TRY(earlier_trees(context, earlier, options->n_estimators, &trees));
    TRY(grow_random_forest(context, options, set, trees, 0, &model));
    *fitted = model;
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const void *options, const training_set *set,
                       const void **fitted)
{
    return extend_random_forest(context, options, set, NULL, fitted);
}

static risq_status get(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted)
{
    return get_forest(context, fields, random_forest_shape(forest_classes(options)), width, fitted);
}

const model_kind forest_kind = {
    .name = "forest",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT32,
    .spreads = true,
    .labels = labels,
    .max_bin = max_bin,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &tree_methods,
};
