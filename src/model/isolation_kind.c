/* Isolation forests as a kind of model. */
#include "core/repeats.h"
#include "forest/isolation.h"
#include "forest/ops.h"
#include "model/forests.h"

static const risq_option isolation_options[] = {
    INTEGER_OPTION(risq_isolation_options, n_estimators, 100, 1, MOST_REPEATS),
    TEXT_OPTION(risq_isolation_options, max_samples),
    REAL_OPTION(risq_isolation_options, contamination, 0, 0, 0.5),
    TEXT_OPTION(risq_isolation_options, max_features),
    FLAG_OPTION(risq_isolation_options, bootstrap, 0),
    INTEGER_OPTION(risq_isolation_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table table = {sizeof(risq_isolation_options), COUNT_OF(isolation_options),
                                        isolation_options};

/* Rough times on one core: to grow a tree of the usual size, and to take a row down it. */
static const double TREE_SECONDS = 2e-4;
static const double WALK_SECONDS = 1.2e-8;

void risq_isolation_defaults(risq_isolation_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static double fit_seconds(const void *settings, int64_t rows, int64_t width)
{
    (void)width;
    const risq_isolation_options *options = settings;
    double walked = options->contamination > 0 ? (double)rows : 0;
    return (double)options->n_estimators * (TREE_SECONDS + walked * WALK_SECONDS);
}

risq_status extend_isolation_forest(risq_context *context, const risq_isolation_options *options,
                                    const training_set *set, const risq_model *earlier,
                                    const void **fitted)
{
    if (set->bins)
        return FAIL(context, RISQ_INVALID,
                    "an isolation forest splits raw values, not bins. Give it the features alone.");
    const ensemble *trees;
    population members;
    ensemble *model;
    weight_source source = {0};
    if (set->weights)
        source.weights = set->weights->view;
    TRY(earlier_trees(context, earlier, options->n_estimators, &trees));
    TRY(find_population(context, &source, set->features->rows, &members));
    TRY(grow_isolation_forest(context, options, set, &members, trees, 0, &model));
    *fitted = model;
    return set_isolation_offset(context, set->features, &members, options->contamination, model);
}

static risq_status fit(risq_context *context, const void *options, const training_set *set,
                       const void **fitted)
{
    return extend_isolation_forest(context, options, set, NULL, fitted);
}

static risq_status get(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted)
{
    (void)options;
    return get_forest(context, fields, isolation_shape(), width, fitted);
}

const model_kind isolation_kind = {
    .name = "isolation",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT32,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &tree_methods,
};

double risq_isolation_offset(const risq_model *model)
{
    return model->kind == &isolation_kind ? ((const ensemble *)model->fitted)->offset : the_nan();
}

int64_t risq_isolation_samples(const risq_model *model)
{
    if (model->kind != &isolation_kind)
        return 0;
    const ensemble *trees = model->fitted;
    return (int64_t)MIN(trees->trees[trees->tree_count - 1].nodes[0].cover, 0x1p31);
}

static risq_status evaluate(risq_context *context, const risq_model *model,
                            const risq_frame *features, risq_isolation_output output,
                            risq_column **result)
{
    TRY(require_kind(context, model, &isolation_kind));
    REQUIRE(context, features);
    if ((unsigned)output > RISQ_ISOLATION_LABEL)
        return FAIL(context, RISQ_INVALID, "output must be a risq_isolation_output, not %d",
                    (int)output);
    bool wants_labels = output == RISQ_ISOLATION_LABEL;
    const risq_column *scores;
    risq_column *judged;
    TRY(choose_device(context, features->device, model_predict_seconds(model, features->rows)));
    TRY(model_predict(context, model, features, &scores));
    TRY(column_allocate(context, wants_labels ? RISQ_INT64 : RISQ_FLOAT64, scores->rows, &judged));
    TRY(RUN(context, forest, judge_anomalies, .scores = scores->view.values,
            .offset = output == RISQ_ISOLATION_SCORE ? 0 : risq_isolation_offset(model),
            .decisions = wants_labels ? NULL : judged->values->memory,
            .labels = wants_labels ? judged->values->memory : NULL, .count = scores->rows));
    const risq_column *moved;
    TRY(column_move(context, judged, features->device, &moved));
    return hand_over(context, moved, result);
}

risq_status risq_isolation_evaluate(risq_context *context, const risq_model *model,
                                    const risq_frame *features, risq_isolation_output output,
                                    risq_column **result)
{
    return PUBLIC_CALL(context, evaluate(context, model, features, output, result));
}
