/* Nearest neighbours as a kind of model. */
#include "metrics/targets.h"
#include "model/matrix_fit.h"
#include "neighbors/nearest.h"
#include "primitives/sketch.h"

enum { MOST_CLASSES = 65535 };

static const char *const tasks[] = {[RISQ_NEIGHBORS_SEARCH] = "search",
                                    [RISQ_NEIGHBORS_CLASSIFY] = "classify",
                                    [RISQ_NEIGHBORS_REGRESS] = "regress",
                                    NULL};

static const char *const vote_rules[] = {
    [RISQ_VOTES_UNIFORM] = "uniform", [RISQ_VOTES_DISTANCE] = "distance", NULL};

static const risq_option neighbors_options[] = {
    CHOICE_OPTION(risq_neighbors_options, task, RISQ_NEIGHBORS_SEARCH, tasks),
    CHOICE_OPTION(risq_neighbors_options, metric, RISQ_EUCLIDEAN, distance_names),
    INTEGER_OPTION(risq_neighbors_options, n_neighbors, 5, 1, INT32_MAX),
    REAL_OPTION(risq_neighbors_options, radius, 1, 0, INFINITY),
    CHOICE_OPTION(risq_neighbors_options, weights, RISQ_VOTES_UNIFORM, vote_rules),
    INTEGER_OPTION(risq_neighbors_options, num_class, 2, 1, MOST_CLASSES),
};

static const risq_option_table neighbors_table = {sizeof(risq_neighbors_options),
                                                  COUNT_OF(neighbors_options), neighbors_options};

void risq_neighbors_defaults(risq_neighbors_options *options, size_t size)
{
    risq_options_defaults(&neighbors_table, options, size);
}

static const risq_neighbors_options *options_of(const void *fitted)
{
    return ((const matrix_fit *)fitted)->options;
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    const dense_matrix *points = matrix_named(fitted, "points");
    return search_seconds(points->rows, rows, points->width);
}

static int64_t outputs(const void *fitted)
{
    const risq_neighbors_options *options = options_of(fitted);
    return options->task == RISQ_NEIGHBORS_CLASSIFY ? options->num_class : 1;
}

static bool has_one_class(const void *fitted)
{
    return options_of(fitted)->task == RISQ_NEIGHBORS_CLASSIFY;
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    (void)features;
    return request->output == RISQ_OUTPUT_CLASS ? 1 : outputs(fitted);
}

static risq_status require_output(risq_context *context, int64_t task, int64_t output)
{
    bool is_of_classes = output == RISQ_OUTPUT_CLASS || output == RISQ_OUTPUT_PROBABILITIES;
    if (task == RISQ_NEIGHBORS_SEARCH)
        return refuse_output(context, &neighbors_kind,
                             "only neighbours, if its task is \"search\"");
    if (output == RISQ_OUTPUT_PREDICTION || (is_of_classes && task == RISQ_NEIGHBORS_CLASSIFY))
        return RISQ_OK;
    return refuse_output(context, &neighbors_kind,
                         "predictions, and as a classifier classes and probabilities");
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    const risq_neighbors_options *options = options_of(fitted);
    dense_matrix points, labels, queries;
    poll_neighbors_args vote = {
        .weights = (risq_vote_weights)options->weights, .shares = result, .count = features->rows};
    TRY(require_output(context, options->task, request->output));
    TRY(matrix_of_frame(context, features, &queries));
    TRY(matrix_fit_fetch(context, fitted, "points", &points));
    TRY(matrix_fit_fetch(context, fitted, "labels", &labels));
    TRY(find_nearest(context, &points, &queries, (risq_distance)options->metric,
                     options->n_neighbors, &vote.lists));
    vote.labels = labels.cells;
    vote.classes = options->task == RISQ_NEIGHBORS_CLASSIFY ? (int32_t)options->num_class : 0;
    if (request->output == RISQ_OUTPUT_CLASS) {
        vote.decisions = result;
        TRY(SCRATCH(context, vote.shares, vote.count * vote.classes));
    }
    return RUN_WITH(context, neighbors, poll_neighbors, &vote);
}

static const fitted_methods neighbors_methods = {.predict_seconds = predict_seconds,
                                                 .outputs = outputs,
                                                 .has_one_class = has_one_class,
                                                 .result_width = result_width,
                                                 .evaluate = evaluate,
                                                 .put = matrix_fit_put};

static label_rule neighbors_labels(const void *options)
{
    return ((const risq_neighbors_options *)options)->task == RISQ_NEIGHBORS_SEARCH ? LABELS_NONE
                                                                                    : LABELS_FINITE;
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    (void)options;
    return 1e-9 * (double)rows * (double)width;
}

static risq_status keep_labels(risq_context *context, matrix_fit *fit, const risq_column *labels)
{
    const risq_neighbors_options *options = fit->options;
    dense_matrix kept;
    if (options->task == RISQ_NEIGHBORS_CLASSIFY) {
        const targets_view view = view_of_targets(labels, NULL);
        TRY(check_classes(context, &view, labels, (int32_t)options->num_class, NULL));
    }
    TRY(matrix_of_column(context, labels, &kept));
    return matrix_fit_add(context, fit, "labels", &kept);
}

static risq_status fit_neighbors(risq_context *context, const void *options,
                                 const training_set *set, const void **fitted)
{
    matrix_fit *fit;
    dense_matrix points;
    TRY(require_points(context, set));
    TRY(refuse_weights(context, &neighbors_kind, set));
    TRY(matrix_fit_create(context, &neighbors_kind, options, &fit));
    TRY(matrix_copy_of_frame(context, set->features, &points));
    TRY(matrix_fit_add(context, fit, "points", &points));
    *fitted = fit;
    return set->labels ? keep_labels(context, fit, set->labels) : RISQ_OK;
}

static risq_status get_neighbors(risq_context *context, const archive *fields, const void *settings,
                                 int64_t width, const void **fitted)
{
    const risq_neighbors_options *options = settings;
    const dense_matrix *points, *labels;
    matrix_fit *fit;
    TRY(matrix_fit_create(context, &neighbors_kind, options, &fit));
    TRY(matrix_fit_get_points(context, fields, fit, "points", ANY_COUNT, width, &points));
    *fitted = fit;
    if (options->task == RISQ_NEIGHBORS_SEARCH)
        return RISQ_OK;
    TRY(matrix_fit_get(context, fields, fit, "labels",
                       (matrix_shape){RISQ_FLOAT64, points->rows, 1}, &labels));
    for (int64_t row = 0; options->task == RISQ_NEIGHBORS_CLASSIFY && row < points->rows; row++) {
        double label = ((const double *)labels->cells)[row];
        if (label < 0 || label >= (double)options->num_class)
            return FAIL(context, RISQ_DAMAGED, "the model is damaged: a label is not a class");
    }
    return RISQ_OK;
}

const model_kind neighbors_kind = {
    .name = "neighbors",
    .version = 1,
    .options = &neighbors_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = neighbors_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_neighbors,
    .get = get_neighbors,
    .methods = &neighbors_methods,
};
