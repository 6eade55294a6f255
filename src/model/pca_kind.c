/* Principal components and the truncated SVD as kinds of model. */
#include "model/pca_kind.h"
#include "core/repeats.h"

#include "core/numbers.h"
#include "embed/components.h"

static const char *const solvers[] = {"auto",   "full",       "covariance_eigh",
                                      "arpack", "randomized", NULL};

static const risq_option pca_options[] = {
    TEXT_OPTION(risq_pca_options, n_components),
    FLAG_OPTION(risq_pca_options, whiten, 0),
    CHOICE_OPTION(risq_pca_options, svd_solver, RISQ_SVD_AUTO, solvers),
    INTEGER_OPTION(risq_pca_options, iterated_power, -1, -1, MOST_REPEATS),
    INTEGER_OPTION(risq_pca_options, n_oversamples, 10, 1, INT32_MAX),
    INTEGER_OPTION(risq_pca_options, random_state, 0, 0, INT64_MAX),
};

static const risq_option svd_options[] = {
    INTEGER_OPTION(risq_truncated_svd_options, n_components, 2, 1, INT32_MAX),
    CHOICE_OPTION(risq_truncated_svd_options, algorithm, RISQ_SVD_RANDOMIZED, solvers),
    INTEGER_OPTION(risq_truncated_svd_options, n_iter, 5, 0, MOST_REPEATS),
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

risq_status fit_components(risq_context *context, const model_kind *kind, const void *options,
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
    return matrix_fit_add_reals(context, fit, "n_samples", &(double){(double)table->total_rows}, 1,
                                1);
}

static risq_status fit_pca(risq_context *context, const void *options, const training_set *set,
                           const void **fitted)
{
    operand table;
    return fit_components(context, &pca_kind, options, set, &table, fitted);
}

static risq_status fit_svd(risq_context *context, const void *options, const training_set *set,
                           const void **fitted)
{
    operand table;
    return fit_components(context, &truncated_svd_kind, options, set, &table, fitted);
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

projection projection_of(const matrix_fit *fit)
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

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    operand table;
    if (request->output != RISQ_OUTPUT_PREDICTION)
        return refuse_output(context,
                             matrix_named(fitted, "mean") ? &pca_kind : &truncated_svd_kind,
                             "coordinates, as its predictions");
    TRY(operand_read(context, features, &table));
    const projection axes = projection_of(fitted);
    return project_rows(context, &axes, table,
                        (real_matrix){result, features->rows, axes.count, table.table.is_double});
}

static const fitted_methods methods = {
    .predict_seconds = predict_seconds,
    .outputs = outputs,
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
    .spreads = true,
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
    .spreads = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_svd,
    .get = get_svd,
    .methods = &methods,
};
