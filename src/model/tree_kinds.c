/* What the kinds whose fitted part is an ensemble share. */
#include "ensemble/ensemble.h"
#include "model/kind.h"

/* A rough time on one core to take a row down one level. */
static const double STEP_SECONDS = 1.5e-9;

static double predict_seconds(const void *fitted, int64_t rows)
{
    const ensemble *model = fitted;
    double levels = 0;
    for (int64_t i = 0; i < model->tree_count; i++)
        levels += bit_length((uint64_t)model->trees[i].size);
    return levels * (double)rows * STEP_SECONDS;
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
    (void)request, (void)features;
    return outputs(fitted);
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    if (request->output || request->first_round || request->end_round != rounds(fitted) ||
        request->base_margin)
        return FAIL(context, RISQ_INVALID, "trees give only predictions, from all their rounds");
    return features->rows ? ensemble_predict(context, fitted, features, result) : RISQ_OK;
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    return ensemble_put(context, fitted, fields);
}

const fitted_methods tree_methods = {predict_seconds, outputs, rounds, result_width, evaluate, put};
