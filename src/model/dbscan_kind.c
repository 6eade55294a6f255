/* DBSCAN as a kind of model, which only keeps what it found. */
#include <float.h>

#include "cluster/dbscan.h"
#include "model/matrix_fit.h"
#include "neighbors/nearest.h"
#include "primitives/sketch.h"

static const risq_option dbscan_options[] = {
    REAL_OPTION(risq_dbscan_options, eps, 0.5, 0, DBL_MAX),
    INTEGER_OPTION(risq_dbscan_options, min_samples, 5, 1, INT32_MAX),
    CHOICE_OPTION(risq_dbscan_options, metric, RISQ_EUCLIDEAN, distance_names),
};

static const risq_option_table dbscan_table = {sizeof(risq_dbscan_options),
                                               COUNT_OF(dbscan_options), dbscan_options};

void risq_dbscan_defaults(risq_dbscan_options *options, size_t size)
{
    risq_options_defaults(&dbscan_table, options, size);
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    (void)fitted;
    (void)rows;
    return 0;
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    (void)fitted;
    (void)features;
    (void)request;
    (void)result;
    return refuse_output(context, &dbscan_kind, "only the labels of its training rows");
}

static const fitted_methods dbscan_methods = {
    .predict_seconds = predict_seconds, .evaluate = evaluate, .put = matrix_fit_put};

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    (void)options;
    return search_seconds(rows, rows, width);
}

static risq_status fit_clusters(risq_context *context, const void *options, const training_set *set,
                                const void **fitted)
{
    dense_matrix points;
    dbscan_result found;
    matrix_fit *fit;
    TRY(require_points(context, set));
    TRY(matrix_of_frame(context, set->features, &points));
    TRY(fit_dbscan(context, options, &points, set->weights, &found));
    TRY(matrix_fit_create(context, &dbscan_kind, options, &fit));
    *fitted = fit;
    TRY(matrix_fit_add(context, fit, "labels", &found.labels));
    TRY(matrix_fit_add(context, fit, "core_rows", &found.core_rows));
    return matrix_fit_add(context, fit, "cores", &found.cores);
}

static risq_status get_dbscan(risq_context *context, const archive *fields, const void *options,
                              int64_t width, const void **fitted)
{
    const matrix_shape list = {RISQ_INT32, ANY_COUNT, 1};
    const dense_matrix *core_rows;
    matrix_fit *fit;
    TRY(matrix_fit_create(context, &dbscan_kind, options, &fit));
    *fitted = fit;
    TRY(matrix_fit_get(context, fields, fit, "labels", list, NULL));
    TRY(matrix_fit_get(context, fields, fit, "core_rows", list, &core_rows));
    return matrix_fit_get(context, fields, fit, "cores",
                          (matrix_shape){RISQ_FLOAT32, core_rows->rows, width}, NULL);
}

const model_kind dbscan_kind = {
    .name = "dbscan",
    .version = 1,
    .options = &dbscan_table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = needs_no_labels,
    .fit_seconds = fit_seconds,
    .fit = fit_clusters,
    .get = get_dbscan,
    .methods = &dbscan_methods,
};
