/* Principal components and the truncated SVD as kinds of model. */
#include "core/numbers.h"
#include "embed/components.h"
#include "embed/projection.h"
#include "model/forests.h"
#include "model/matrix_fit.h"

static const char *const solvers[] = {"auto",   "full",       "covariance_eigh",
                                      "arpack", "randomized", NULL};

static const risq_option pca_options[] = {
    TEXT_OPTION(risq_pca_options, n_components),
    FLAG_OPTION(risq_pca_options, whiten, 0),
    CHOICE_OPTION(risq_pca_options, svd_solver, RISQ_SVD_AUTO, solvers),
    INTEGER_OPTION(risq_pca_options, iterated_power, -1, -1, INT32_MAX),
    INTEGER_OPTION(risq_pca_options, n_oversamples, 10, 1, INT32_MAX),
    INTEGER_OPTION(risq_pca_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option svd_options[] = {
    INTEGER_OPTION(risq_truncated_svd_options, n_components, 2, 1, INT32_MAX),
    CHOICE_OPTION(risq_truncated_svd_options, algorithm, RISQ_SVD_RANDOMIZED, solvers),
    INTEGER_OPTION(risq_truncated_svd_options, n_iter, 5, 0, INT32_MAX),
    INTEGER_OPTION(risq_truncated_svd_options, n_oversamples, 10, 1, INT32_MAX),
    INTEGER_OPTION(risq_truncated_svd_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option_table pca_table = {sizeof(risq_pca_options), COUNT_OF(pca_options),
                                            pca_options};
static const risq_option_table svd_table = {sizeof(risq_truncated_svd_options),
                                            COUNT_OF(svd_options), svd_options};

static const double PRODUCT_SECONDS = 1e-10; /* of a multiply-add on one core, roughly */

void risq_pca_defaults(risq_pca_options *options, size_t size)
{
    risq_options_defaults(&pca_table, options, size);
}

void risq_truncated_svd_defaults(risq_truncated_svd_options *options, size_t size)
{
    risq_options_defaults(&svd_table, options, size);
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    enum { USUAL_MOST_PRODUCTS = 500 }; /* for each cell; beyond, the solver is randomized */
    (void)options;
    int64_t products = MIN(MIN(rows, width) / 2 + 10, USUAL_MOST_PRODUCTS);
    return (double)rows * (double)width * (double)products * PRODUCT_SECONDS;
}

static risq_status read_size(risq_context *context, const char *text, component_request *request)
{
    request->by_evidence = text && strcmp(text, "mle") == 0;
    if (!text || request->by_evidence)
        return RISQ_OK;
    char *end;
    double size;
    uint64_t count;
    TRY(parse_real(context, text, &end, &size));
    if (read_plain_integer(text, (int64_t)strlen(text), true, &count) && count >= 1 &&
        count <= INT32_MAX)
        request->count = (int64_t)count;
    else if (!*end && size > 0 && size < 1)
        request->share = size;
    else
        return FAIL(context, RISQ_INVALID,
                    "n_components must be a whole number of at least 1, a share between 0 and 1, "
                    "or \"mle\", not \"%.100s\"",
                    text);
    return RISQ_OK;
}

static risq_status read_request(risq_context *context, const model_kind *kind, const void *options,
                                component_request *request)
{
    if (kind == &truncated_svd_kind) {
        const risq_truncated_svd_options *svd = options;
        *request = (component_request){.count = svd->n_components,
                                       .solver = svd->algorithm,
                                       .iterations = svd->n_iter,
                                       .oversamples = svd->n_oversamples,
                                       .seed = (uint64_t)svd->random_state};
        return RISQ_OK;
    }
    const risq_pca_options *pca = options;
    *request = (component_request){.is_centred = true,
                                   .solver = pca->svd_solver,
                                   .iterations = pca->iterated_power,
                                   .oversamples = pca->n_oversamples,
                                   .seed = (uint64_t)pca->random_state};
    return read_size(context, pca->n_components, request);
}

/* Leaves the features in `table`, checked. */
static risq_status fit_table(risq_context *context, const model_kind *kind, const void *options,
                             const training_set *set, operand *table, const void **fitted)
{
    int64_t width = set->features->width;
    component_request request;
    components found;
    matrix_fit *fit;
    TRY(read_request(context, kind, options, &request));
    TRY(require_points(context, set));
    TRY(refuse_weights(context, kind, set));
    TRY(operand_survey(context, set->features, table));
    TRY(find_components(context, table, &request, &found));
    TRY(matrix_fit_create(context, kind, options, &fit));
    *fitted = fit;
    int64_t count = found.count;
    TRY(matrix_fit_add_reals(context, fit, "components", found.vectors, count, width));
    TRY(matrix_fit_add_reals(context, fit, "explained_variance", found.variances, 1, count));
    TRY(matrix_fit_add_reals(context, fit, "explained_variance_ratio", found.shares, 1, count));
    TRY(matrix_fit_add_reals(context, fit, "singular_values", found.singular_values, 1, count));
    if (!request.is_centred)
        return RISQ_OK;
    TRY(matrix_fit_add_reals(context, fit, "mean", table->means, 1, width));
    TRY(matrix_fit_add_reals(context, fit, "noise_variance", &found.noise, 1, 1));
    return matrix_fit_add_reals(context, fit, "n_samples", &(double){(double)set->features->rows},
                                1, 1);
}

static risq_status fit_pca(risq_context *context, const void *options, const training_set *set,
                           const void **fitted)
{
    operand table;
    return fit_table(context, &pca_kind, options, set, &table, fitted);
}

static risq_status fit_svd(risq_context *context, const void *options, const training_set *set,
                           const void **fitted)
{
    operand table;
    return fit_table(context, &truncated_svd_kind, options, set, &table, fitted);
}

/* One row of numbers that are not negative. */
static risq_status get_sizes(risq_context *context, const archive *fields, matrix_fit *fit,
                             const char *name, int64_t count)
{
    const dense_matrix *row;
    TRY(matrix_fit_get(context, fields, fit, name, (matrix_shape){RISQ_FLOAT64, 1, count}, &row));
    for (int64_t i = 0; i < count; i++)
        if (((const double *)row->cells)[i] < 0)
            return FAIL(context, RISQ_DAMAGED, "the model is damaged: \"%s\" is negative", name);
    return RISQ_OK;
}

static risq_status get_components(risq_context *context, const model_kind *kind,
                                  const archive *fields, const void *options, int64_t width,
                                  const void **fitted)
{
    matrix_fit *fit;
    const dense_matrix *vectors;
    TRY(matrix_fit_create(context, kind, options, &fit));
    *fitted = fit;
    TRY(matrix_fit_get(context, fields, fit, "components",
                       (matrix_shape){RISQ_FLOAT64, ANY_COUNT, width}, &vectors));
    if (vectors->rows < 1 || vectors->rows > width)
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: it has %lld components",
                    (long long)vectors->rows);
    TRY(get_sizes(context, fields, fit, "explained_variance", vectors->rows));
    TRY(get_sizes(context, fields, fit, "explained_variance_ratio", vectors->rows));
    TRY(get_sizes(context, fields, fit, "singular_values", vectors->rows));
    if (kind != &pca_kind)
        return RISQ_OK;
    TRY(matrix_fit_get(context, fields, fit, "mean", (matrix_shape){RISQ_FLOAT64, 1, width}, NULL));
    TRY(get_sizes(context, fields, fit, "noise_variance", 1));
    return get_sizes(context, fields, fit, "n_samples", 1);
}

static risq_status get_pca(risq_context *context, const archive *fields, const void *options,
                           int64_t width, const void **fitted)
{
    return get_components(context, &pca_kind, fields, options, width, fitted);
}

static risq_status get_svd(risq_context *context, const archive *fields, const void *options,
                           int64_t width, const void **fitted)
{
    return get_components(context, &truncated_svd_kind, fields, options, width, fitted);
}

static projection projection_of(const matrix_fit *fit)
{
    const dense_matrix *vectors = matrix_named(fit, "components");
    const dense_matrix *mean = matrix_named(fit, "mean");
    projection made = {.count = (int32_t)vectors->rows,
                       .width = (int32_t)vectors->width,
                       .vectors = vectors->cells,
                       .variances = matrix_named(fit, "explained_variance")->cells};
    if (mean) {
        made.mean = mean->cells;
        made.noise = *(const double *)matrix_named(fit, "noise_variance")->cells;
        made.whitens = ((const risq_pca_options *)fit->options)->whiten;
    }
    return made;
}

static int64_t outputs(const void *fitted)
{
    return matrix_named(fitted, "components")->rows;
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    const dense_matrix *vectors = matrix_named(fitted, "components");
    return (double)rows * (double)vectors->width * (double)(vectors->rows + 10) * PRODUCT_SECONDS;
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    (void)request;
    (void)features;
    return outputs(fitted);
}

static risq_type coordinate_type(const risq_frame *features)
{
    return features->sparse ? RISQ_FLOAT64 : real_type_of(features);
}

static risq_status write_coordinates(risq_context *context, const void *fitted,
                                     const risq_frame *features, const operand *table, void *result)
{
    const projection axes = projection_of(fitted);
    return project_rows(context, &axes, *table,
                        (real_matrix){result, features->rows, axes.count,
                                      coordinate_type(features) == RISQ_FLOAT64});
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    operand table;
    if (request->output != RISQ_OUTPUT_PREDICTION)
        return refuse_output(context,
                             matrix_named(fitted, "mean") ? &pca_kind : &truncated_svd_kind,
                             "coordinates, as its predictions");
    TRY(operand_read(context, features, &table));
    return write_coordinates(context, fitted, features, &table, result);
}

static const fitted_methods methods = {
    .predict_seconds = predict_seconds,
    .outputs = outputs,
    .result_width = result_width,
    .keeps_float32 = true,
    .evaluate = evaluate,
    .put = matrix_fit_put,
};

const model_kind pca_kind = {
    .name = "pca",
    .version = 1,
    .options = &pca_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_pca,
    .get = get_pca,
    .methods = &methods,
};

const model_kind truncated_svd_kind = {
    .name = "truncated_svd",
    .version = 1,
    .options = &svd_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_svd,
    .get = get_svd,
    .methods = &methods,
};

static risq_status require_components(risq_context *context, const model_kind *kind)
{
    if (kind->methods == &methods)
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the model must be of kind \"pca\" or \"truncated_svd\", not \"%s\"", kind->name);
}

static risq_status fit_transform(risq_context *context, const char *kind, const void *options,
                                 const risq_examples *examples, risq_model **model,
                                 risq_frame **coordinates)
{
    REQUIRE(context, kind);
    REQUIRE(context, model);
    REQUIRE(context, coordinates);
    const model_kind *found;
    const risq_frame *result;
    const void *fitted;
    risq_model *made;
    training_set set;
    operand table;
    void *cells;
    TRY(find_model_kind(context, kind, &found));
    TRY(require_components(context, found));
    TRY(place_fit(context, found, examples, &options));
    TRY(model_begin(context, found, options, examples, NULL, &made, &set));
    TRY(fit_table(context, found, made->options, &set, &table, &fitted));
    TRY(model_set_fitted(context, made, fitted));
    TRY(frame_of_matrix(context, coordinate_type(set.features), set.features->rows, outputs(fitted),
                        &result, &cells));
    TRY(write_coordinates(context, fitted, set.features, &table, cells));
    TRY(frame_move(context, result, examples->features->device, &result));
    TRY(hand_over(context, result, coordinates));
    return hand_over(context, made, model);
}

risq_status risq_pca_fit_transform(risq_context *context, const char *kind, const void *options,
                                   const risq_examples *examples, risq_model **model,
                                   risq_frame **coordinates)
{
    return PUBLIC_CALL(context,
                       fit_transform(context, kind, options, examples, model, coordinates));
}

static risq_status invert(risq_context *context, const risq_model *model,
                          const risq_frame *coordinates, risq_frame **features)
{
    REQUIRE(context, model);
    REQUIRE(context, coordinates);
    TRY(require_components(context, model->kind));
    const projection axes = projection_of(model->fitted);
    if (coordinates->width != axes.count)
        return FAIL(context, RISQ_INVALID,
                    "the coordinates have %lld columns, and the model has %d components",
                    (long long)coordinates->width, axes.count);
    const risq_frame *moved, *result;
    dense_matrix given, rows;
    TRY(choose_device(context, coordinates->device,
                      predict_seconds(model->fitted, coordinates->rows)));
    TRY(frame_move(context, coordinates, context->device, &moved));
    TRY(matrix_of_frame(context, moved, &given));
    TRY(matrix_allocate(context, given.type, given.rows, axes.width, &rows));
    TRY(restore_rows(context, &axes, reals_of(&given), reals_of(&rows)));
    TRY(frame_over_matrix(context, &rows, &result));
    TRY(frame_move(context, result, coordinates->device, &result));
    return hand_over(context, result, features);
}

risq_status risq_pca_invert(risq_context *context, const risq_model *model,
                            const risq_frame *coordinates, risq_frame **features)
{
    return PUBLIC_CALL(context, invert(context, model, coordinates, features));
}

static risq_status covariance(risq_context *context, const risq_model *model, bool inverts,
                              risq_frame **matrix)
{
    TRY(require_kind(context, model, &pca_kind));
    const projection axes = projection_of(model->fitted);
    const risq_frame *result;
    void *cells;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, axes.width, axes.width, &result, &cells));
    TRY(find_covariance(context, &axes, inverts, cells));
    return hand_over(context, result, matrix);
}

risq_status risq_pca_covariance(risq_context *context, const risq_model *model, bool inverts,
                                risq_frame **matrix)
{
    return PUBLIC_CALL(context, covariance(context, model, inverts, matrix));
}

static risq_status score(risq_context *context, const risq_model *model, const risq_frame *features,
                         double *mean, risq_column **scores)
{
    TRY(require_kind(context, model, &pca_kind));
    REQUIRE(context, features);
    REQUIRE(context, mean);
    TRY(require_dense(context, features));
    const projection axes = projection_of(model->fitted);
    const risq_frame *read;
    const risq_column *moved;
    risq_column *made;
    operand table;
    TRY(choose_device(context, features->device,
                      10 * predict_seconds(model->fitted, features->rows)));
    TRY(model_read_features(context, model, features, &read));
    TRY(operand_read(context, read, &table));
    TRY(column_allocate(context, RISQ_FLOAT64, read->rows, &made));
    TRY(score_rows(context, &axes, table, made->values->memory, mean));
    TRY(column_move(context, made, features->device, &moved));
    return hand_over(context, moved, scores);
}

risq_status risq_pca_score(risq_context *context, const risq_model *model,
                           const risq_frame *features, double *mean, risq_column **scores)
{
    return PUBLIC_CALL(context, score(context, model, features, mean, scores));
}
