/* k-means as a kind of model. */
#include <float.h>

#include "cluster/kmeans.h"
#include "core/repeats.h"
#include "model/matrix_fit.h"
#include "model/model.h"
#include "neighbors/nearest.h"

static const char *const starts[] = {[RISQ_START_GREEDY] = "k-means++",
                                     [RISQ_START_RANDOM] = "random",
                                     [RISQ_START_GIVEN] = "given",
                                     NULL};

static const risq_option kmeans_options[] = {
    INTEGER_OPTION(risq_kmeans_options, n_clusters, 8, 1, INT32_MAX),
    CHOICE_OPTION(risq_kmeans_options, init, RISQ_START_GREEDY, starts),
    INTEGER_OPTION(risq_kmeans_options, n_init, 0, 0, MOST_REPEATS),
    INTEGER_OPTION(risq_kmeans_options, max_iter, 300, 1, INT32_MAX),
    REAL_OPTION(risq_kmeans_options, tol, 1e-4, 0, DBL_MAX),
    INTEGER_OPTION(risq_kmeans_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table kmeans_table = {sizeof(risq_kmeans_options),
                                               COUNT_OF(kmeans_options), kmeans_options};

void risq_kmeans_defaults(risq_kmeans_options *options, size_t size)
{
    risq_options_defaults(&kmeans_table, options, size);
}

static int64_t outputs(const void *fitted)
{
    return matrix_named(fitted, "centres")->rows;
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    return search_seconds(rows, outputs(fitted), matrix_named(fitted, "centres")->width);
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    (void)features;
    return request->output == RISQ_OUTPUT_PREDICTION ? outputs(fitted) : 1;
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    dense_matrix points;
    kmeans_result found;
    if (request->output != RISQ_OUTPUT_CLASS && request->output != RISQ_OUTPUT_PREDICTION)
        return refuse_output(context, &kmeans_kind, "classes, and distances as its predictions");
    TRY(matrix_of_frame(context, features, &points));
    TRY(matrix_fit_fetch(context, fitted, "centres", &found.centres));
    if (request->output == RISQ_OUTPUT_CLASS) {
        TRY(assign_to_centres(context, &points, NULL, &found));
        return widen_places(context, found.labels.cells, points.rows, result);
    }
    const real_matrix distances = {result, points.rows, (int32_t)found.centres.rows,
                                   points.type == RISQ_FLOAT64};
    return RUN(context, cluster, measure_centres, .points = {.matrix = reals_of(&points)},
               .centres = {.matrix = reals_of(&found.centres)}, .distances = distances,
               .count = distances.rows * distances.width);
}

static const fitted_methods kmeans_methods = {.predict_seconds = predict_seconds,
                                              .outputs = outputs,
                                              .result_width = result_width,
                                              .keeps_float32 = true,
                                              .evaluate = evaluate,
                                              .put = matrix_fit_put};

static double fit_seconds(const void *settings, int64_t rows, int64_t width)
{
    enum { USUAL_ROUNDS = 30 };
    const risq_kmeans_options *options = settings;
    return (double)(MAX(options->n_init, 1) * MIN(options->max_iter, USUAL_ROUNDS)) *
           search_seconds(rows, options->n_clusters, width);
}

static risq_status read_centres(risq_context *context, const risq_kmeans_options *options,
                                const risq_frame *given, const dense_matrix *points,
                                dense_matrix *centres)
{
    int64_t width = points->width;
    if (given->rows != options->n_clusters || given->width != width)
        return FAIL(context, RISQ_INVALID,
                    "its shape is (%lld, %lld), and must be that of n_clusters and the features, "
                    "(%lld, %lld)",
                    (long long)given->rows, (long long)given->width, (long long)options->n_clusters,
                    (long long)width);
    if (options->n_init > 1)
        warn(context, "every start from given centres is the same, so n_init counts as 1");
    TRY(frame_move(context, given, context->device, &given));
    TRY(matrix_of_frame(context, given, centres));
    const weighted_rows alike = {.rows = centres->rows};
    magnitudes span;
    TRY(span_weighted(context, &alike, reals_of(centres), &span));
    return points->type == RISQ_FLOAT32 && span.largest > FLT_MAX
               ? FAIL(context, RISQ_INVALID, "%g is too large for the features' float32",
                      span.largest)
               : RISQ_OK;
}

static risq_status fit_from(risq_context *context, const void *settings, const training_set *set,
                            void *state, const void **fitted)
{
    const risq_kmeans_options *options = settings;
    const risq_frame *given = state;
    dense_matrix points, centres;
    kmeans_result best;
    matrix_fit *fit;
    TRY(require_points(context, set));
    if (options->init == RISQ_START_GIVEN && !given)
        return FAIL(context, RISQ_INVALID,
                    "init \"given\" only records that a model started from centres. Give those "
                    "centres, or \"k-means++\" or \"random\".");
    TRY(matrix_of_frame(context, set->features, &points));
    if (given)
        TRY(locate(context, read_centres(context, options, given, &points, &centres), "init"));
    TRY(fit_kmeans(context, options, &points, set->weights, given ? &centres : NULL, &best));
    if (!is_finite(best.inertia))
        return FAIL(context, RISQ_INVALID, "the inertia overflows. Scale the weights down.");
    TRY(matrix_fit_create(context, &kmeans_kind, options, &fit));
    *fitted = fit;
    TRY(matrix_move(context, &best.centres, RISQ_HOST, &best.centres));
    TRY(matrix_fit_add(context, fit, "centres", &best.centres));
    TRY(matrix_fit_add(context, fit, "labels", &best.labels));
    TRY(matrix_fit_add_reals(context, fit, "inertia", &best.inertia, 1, 1));
    return matrix_fit_add_reals(context, fit, "rounds", &(double){(double)best.rounds}, 1, 1);
}

static risq_status fit_drawn(risq_context *context, const void *options, const training_set *set,
                             const void **fitted)
{
    return fit_from(context, options, set, NULL, fitted);
}

static risq_status get_kmeans(risq_context *context, const archive *fields, const void *settings,
                              int64_t width, const void **fitted)
{
    const risq_kmeans_options *options = settings;
    const matrix_shape number = {RISQ_FLOAT64, 1, 1};
    matrix_fit *fit;
    TRY(matrix_fit_create(context, &kmeans_kind, options, &fit));
    *fitted = fit;
    TRY(matrix_fit_get_points(context, fields, fit, "centres", options->n_clusters, width, NULL));
    TRY(matrix_fit_get(context, fields, fit, "labels", (matrix_shape){RISQ_INT32, ANY_COUNT, 1},
                       NULL));
    TRY(matrix_fit_get(context, fields, fit, "inertia", number, NULL));
    return matrix_fit_get(context, fields, fit, "rounds", number, NULL);
}

const model_kind kmeans_kind = {
    .name = "kmeans",
    .version = 1,
    .options = &kmeans_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .spreads = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_drawn,
    .get = get_kmeans,
    .methods = &kmeans_methods,
};

static risq_status fit_given(risq_context *context, const void *options,
                             const risq_examples *examples, const risq_frame *centres,
                             risq_model **model)
{
    REQUIRE(context, centres);
    risq_kmeans_options own;
    risq_kmeans_defaults(&own, sizeof own);
    TRY(read_sized(context, options, &own, sizeof own));
    own.init = RISQ_START_GIVEN;
    return fit_and_hand_over(context, &kmeans_kind, &own, examples, fit_from, (void *)centres,
                             model);
}

risq_status risq_kmeans_fit_from(risq_context *context, const risq_kmeans_options *options,
                                 const risq_examples *examples, const risq_frame *centres,
                                 risq_model **model)
{
    return PUBLIC_CALL(context, fit_given(context, options, examples, centres, model));
}

static risq_status measure(risq_context *context, const risq_model *model,
                           const risq_examples *examples, double *inertia)
{
    REQUIRE(context, inertia);
    TRY(require_kind(context, model, &kmeans_kind));
    risq_examples given;
    training_set set;
    dense_matrix points;
    kmeans_result found = {0};
    TRY(read_examples(context, examples, &given));
    TRY(choose_device(context, given.features->device,
                      predict_seconds(model->fitted, given.features->rows)));
    TRY(model_read_examples(context, model, &given, &set));
    TRY(matrix_of_frame(context, set.features, &points));
    TRY(matrix_fit_fetch(context, model->fitted, "centres", &found.centres));
    TRY(assign_to_centres(context, &points, set.weights, &found));
    *inertia = found.inertia;
    return RISQ_OK;
}

risq_status risq_kmeans_inertia(risq_context *context, const risq_model *model,
                                const risq_examples *examples, double *inertia)
{
    return PUBLIC_CALL(context, measure(context, model, examples, inertia));
}
