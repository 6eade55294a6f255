/* What the kinds whose fitted part is an ensemble share. */
#include "ensemble/evaluate.h"
#include "model/kind.h"

static double predict_seconds(const void *fitted, int64_t rows)
{
    return ensemble_seconds(fitted, rows);
}

static int64_t outputs(const void *fitted)
{
    return ((const ensemble *)fitted)->shape.outputs;
}

static int64_t rounds(const void *fitted)
{
    return ensemble_rounds(fitted);
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    return ensemble_result_width(fitted, request, features);
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    return ensemble_evaluate(context, fitted, features, request, result);
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    return ensemble_put(context, fitted, fields);
}

const fitted_methods tree_methods = {predict_seconds, outputs, rounds, result_width, evaluate, put};
