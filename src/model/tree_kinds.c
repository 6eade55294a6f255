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

static double predict_row(const void *fitted, const double *features)
{
    return ensemble_predict_row(fitted, features);
}

static bool falls_with_margin(const void *fitted)
{
    return ((const ensemble *)fitted)->shape.link == LINK_ISOLATION;
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    return ensemble_put(context, fitted, fields);
}

/* A forest's leaves hold the second class's share. */
static bool has_one_class(const void *fitted)
{
    const ensemble *model = fitted;
    for (int64_t i = 0; i < model->tree_count; i++)
        for (int32_t place = 0; place < model->trees[i].size; place++)
            if (model->trees[i].values[place] != 0)
                return false;
    return model->shape.link == LINK_SHARES;
}

const fitted_methods tree_methods = {.predict_seconds = predict_seconds,
                                     .outputs = outputs,
                                     .has_one_class = has_one_class,
                                     .rounds = rounds,
                                     .result_width = result_width,
                                     .evaluate = evaluate,
                                     .predict_row = predict_row,
                                     .falls_with_margin = falls_with_margin,
                                     .put = put};
