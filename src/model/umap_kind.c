/* UMAP as a kind of model. */
#include "embed/umap.h"
#include "model/matrix_fit.h"
#include "model/model.h"
#include "primitives/sketch.h"

enum { MOST_EXPONENT = 100 };

static const char *const starts[] = {"spectral", "random", "pca", "given", NULL};

/* The ranges keep every force and position finite in float32. */
static const risq_option umap_options[] = {
    INTEGER_OPTION(risq_umap_options, n_neighbors, 15, 2, INT32_MAX),
    INTEGER_OPTION(risq_umap_options, n_components, 2, 1, RISQ_MOST_UMAP_COMPONENTS),
    CHOICE_OPTION(risq_umap_options, metric, RISQ_EUCLIDEAN, distance_names),
    INTEGER_OPTION(risq_umap_options, n_epochs, -1, -1, 1000000),
    REAL_OPTION(risq_umap_options, learning_rate, 1, 0, 1000),
    CHOICE_OPTION(risq_umap_options, init, RISQ_INIT_SPECTRAL, starts),
    REAL_OPTION(risq_umap_options, min_dist, 0.1, 0, 1000),
    REAL_OPTION(risq_umap_options, spread, 1, 0.001, 1000),
    REAL_OPTION(risq_umap_options, set_op_mix_ratio, 1, 0, 1),
    REAL_OPTION(risq_umap_options, local_connectivity, 1, 0, INT32_MAX),
    REAL_OPTION(risq_umap_options, repulsion_strength, 1, 0, 1e6),
    INTEGER_OPTION(risq_umap_options, negative_sample_rate, 5, 0, MOST_PUSHES),
    REAL_OPTION(risq_umap_options, a, 0, 0, 1e12),
    REAL_OPTION(risq_umap_options, b, 0, 0, MOST_EXPONENT),
    INTEGER_OPTION(risq_umap_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table table = {sizeof(risq_umap_options), COUNT_OF(umap_options),
                                        umap_options};

static const double ROW_SECONDS = 6e-5; /* of one row's epochs on one core, roughly */

void risq_umap_defaults(risq_umap_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    (void)options;
    return (double)rows * ROW_SECONDS + search_seconds(rows, rows, width);
}

static risq_status fit_layout(risq_context *context, const risq_umap_options *options,
                              const training_set *set, const dense_matrix *start,
                              const void **fitted)
{
    umap_layout layout = {.options = options};
    fuzzy_graph graph;
    matrix_fit *fit;
    TRY(require_points(context, set));
    TRY(refuse_weights(context, &umap_kind, set));
    TRY(check_umap(context, options, set->features->rows));
    TRY(matrix_copy_of_frame(context, set->features, &layout.points));
    TRY(lay_out(context, start, &layout, &graph));
    TRY(matrix_fit_create(context, &umap_kind, options, &fit));
    *fitted = fit;
    TRY(matrix_fit_add(context, fit, "points", &layout.points));
    TRY(matrix_fit_add(context, fit, "embedding", &layout.embedding));
    TRY(matrix_fit_add_reals(context, fit, "curve", (double[]){layout.curve.a, layout.curve.b}, 1,
                             2));
    TRY(matrix_fit_add(context, fit, "graph_starts", &graph.starts));
    TRY(matrix_fit_add(context, fit, "graph_neighbors", &graph.tails));
    return matrix_fit_add(context, fit, "graph_weights", &graph.weights);
}

static risq_status fit(risq_context *context, const void *options, const training_set *set,
                       const void **fitted)
{
    if (((const risq_umap_options *)options)->init == RISQ_INIT_GIVEN)
        return FAIL(context, RISQ_INVALID,
                    "init \"given\" only records that a model started from an array. Give that "
                    "array, or \"spectral\", \"random\" or \"pca\".");
    return fit_layout(context, options, set, NULL, fitted);
}

static risq_status get_graph(risq_context *context, const archive *fields, int64_t rows,
                             matrix_fit *fit)
{
    const dense_matrix *firsts, *tails;
    TRY(matrix_fit_get(context, fields, fit, "graph_starts",
                       (matrix_shape){RISQ_INT32, rows + 1, 1}, &firsts));
    TRY(matrix_fit_get(context, fields, fit, "graph_neighbors",
                       (matrix_shape){RISQ_INT32, ANY_COUNT, 1}, &tails));
    const int32_t *places = firsts->cells, *neighbors = tails->cells;
    bool is_sound = places[0] == 0 && places[rows] == tails->rows;
    for (int64_t row = 0; row < rows; row++)
        is_sound &= places[row] <= places[row + 1];
    for (int64_t edge = 0; edge < tails->rows; edge++)
        is_sound &= neighbors[edge] >= 0 && neighbors[edge] < rows;
    if (!is_sound)
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: its graph is not of its rows");
    return matrix_fit_get(context, fields, fit, "graph_weights",
                          (matrix_shape){RISQ_FLOAT32, tails->rows, 1}, NULL);
}

static bool is_within(const dense_matrix *matrix, double least, double most)
{
    const real_matrix reals = reals_of(matrix);
    bool is_inside = true;
    for (int64_t i = 0; i < matrix->rows * matrix->width; i++) {
        double value = matrix_cell(&reals, reals.is_double, i);
        is_inside &= value >= least && value <= most;
    }
    return is_inside;
}

static risq_status get(risq_context *context, const archive *fields, const void *settings,
                       int64_t width, const void **fitted)
{
    const risq_umap_options *options = settings;
    const dense_matrix *points, *embedding, *curve;
    matrix_fit *made;
    TRY(matrix_fit_create(context, &umap_kind, options, &made));
    *fitted = made;
    TRY(matrix_fit_get_points(context, fields, made, "points", ANY_COUNT, width, &points));
    TRY(matrix_fit_get(context, fields, made, "embedding",
                       (matrix_shape){RISQ_FLOAT32, points->rows, options->n_components},
                       &embedding));
    TRY(matrix_fit_get(context, fields, made, "curve", (matrix_shape){RISQ_FLOAT64, 1, 2}, &curve));
    if (points->rows < 2 || !is_within(embedding, -1e12, 1e12) || !is_within(curve, 0, 1e15) ||
        ((const double *)curve->cells)[1] > MOST_EXPONENT)
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: no fit gives its layout");
    return get_graph(context, fields, points->rows, made);
}

static int64_t outputs(const void *fitted)
{
    return matrix_named(fitted, "embedding")->width;
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    const dense_matrix *points = matrix_named(fitted, "points");
    return (double)rows * ROW_SECONDS / 5 + search_seconds(points->rows, rows, points->width);
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    const matrix_fit *made = fitted;
    const double *curve = matrix_named(made, "curve")->cells;
    umap_layout layout = {.options = made->options, .curve = {curve[0], curve[1]}};
    dense_matrix rows;
    if (request->output != RISQ_OUTPUT_PREDICTION)
        return refuse_output(context, &umap_kind, "coordinates, as its predictions");
    TRY(matrix_of_frame(context, features, &rows));
    TRY(matrix_fit_fetch(context, made, "points", &layout.points));
    TRY(matrix_fit_fetch(context, made, "embedding", &layout.embedding));
    return place_rows(
        context, &layout, &rows,
        (real_matrix){result, rows.rows, (int32_t)outputs(made), rows.type == RISQ_FLOAT64});
}

static const fitted_methods methods = {
    .predict_seconds = predict_seconds,
    .outputs = outputs,
    .keeps_float32 = true,
    .evaluate = evaluate,
    .put = matrix_fit_put,
};

const model_kind umap_kind = {
    .name = "umap",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &methods,
};

static risq_status fit_given(risq_context *context, const void *options, const training_set *set,
                             void *state, const void **fitted)
{
    const risq_frame *start = state;
    dense_matrix given;
    long long dimensions = ((const risq_umap_options *)options)->n_components;
    if (start->rows != set->features->rows || start->width != dimensions)
        return FAIL(context, RISQ_INVALID,
                    "init is %lld by %lld, and must have a row for each of the %lld rows, and %lld "
                    "columns",
                    (long long)start->rows, (long long)start->width, (long long)set->features->rows,
                    dimensions);
    TRY(frame_move(context, start, context->device, &start));
    TRY(locate(context, matrix_of_frame(context, start, &given), "init"));
    return fit_layout(context, options, set, &given, fitted);
}

static risq_status fit_from(risq_context *context, const risq_umap_options *options,
                            const risq_examples *examples, const risq_frame *start,
                            risq_model **model)
{
    REQUIRE(context, start);
    risq_umap_options own;
    risq_umap_defaults(&own, sizeof own);
    TRY(read_sized(context, options, &own, sizeof own));
    own.init = RISQ_INIT_GIVEN;
    return fit_and_hand_over(context, &umap_kind, &own, examples, fit_given, (void *)start, model);
}

risq_status risq_umap_fit_from(risq_context *context, const risq_umap_options *options,
                               const risq_examples *examples, const risq_frame *start,
                               risq_model **model)
{
    return PUBLIC_CALL(context, fit_from(context, options, examples, start, model));
}
