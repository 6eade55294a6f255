/* What the tests of boosting share: drawn tables on the host, and fits through the public calls. */
#ifndef TESTS_BOOSTING_H
#define TESTS_BOOSTING_H

#include "ensemble/ensemble.h"
#include "model/model.h"
#include "scoring.h"

enum { CLASSES = 3 };

#define PICK(state, ...) \
    ((const double[]){__VA_ARGS__})[next_random(state) % COUNT_OF(((const double[]){__VA_ARGS__}))]

typedef struct table {
    int64_t rows;
    int width;
    double *values; /* row-major */
    double *labels;
    double *weights;
    double *base; /* [row][output], or NULL */
    risq_examples examples;
} table;

/* A frame over a new row-major matrix on the host. */
HELPER risq_status host_matrix(risq_context *context, int64_t rows, int64_t width,
                               const risq_frame **frame, double **values)
{
    risq_device device = context->device;
    void *memory;
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, rows, width, frame, &memory));
    *values = memory;
    return use_device(context, device);
}

HELPER bool has_classes(int64_t objective)
{
    return objective == RISQ_OBJECTIVE_SOFTPROB || objective == RISQ_OBJECTIVE_SOFTMAX;
}

/* `lean` is from 0 to 1. */
HELPER double draw_label(int64_t objective, double lean, uint64_t *state)
{
    double share = (lean + 2 * next_uniform(state)) / 3;
    switch (objective) {
    case RISQ_OBJECTIVE_LOGISTIC:
    case RISQ_OBJECTIVE_LOGIT_RAW:
    case RISQ_OBJECTIVE_CUSTOM:
        return share > 0.55;
    case RISQ_OBJECTIVE_SOFT_LOGISTIC:
        return share;
    case RISQ_OBJECTIVE_SOFTPROB:
    case RISQ_OBJECTIVE_SOFTMAX:
        return floor(share * CLASSES);
    case RISQ_OBJECTIVE_POISSON:
    case RISQ_OBJECTIVE_TWEEDIE:
        return floor(share * share * 9);
    case RISQ_OBJECTIVE_GAMMA:
        return 0.25 + share * share * 9;
    default:
        return 8 * share - 3;
    }
}

/* A tenth of the values are missing, and a fifth of the rows have no weight. With an odd width,
 * one row is so heavy that gradients need two parts. */
HELPER risq_status draw_table(risq_context *context, int64_t objective, int64_t rows, int width,
                              table *t)
{
    uint64_t state = (uint64_t)(rows * width);
    const risq_frame *labels, *weights;
    *t = (table){.rows = rows, .width = width, .examples.size = sizeof t->examples};
    TRY(host_matrix(context, rows, width, &t->examples.features, &t->values));
    TRY(host_matrix(context, rows, 1, &labels, &t->labels));
    TRY(host_matrix(context, rows, 1, &weights, &t->weights));
    for (int64_t row = 0; row < rows; row++) {
        double *values = t->values + row * width;
        for (int i = 0; i < width; i++)
            values[i] =
                next_random(&state) % 10 ? (double)(next_random(&state) % (4000 >> i % 11)) : NAN;
        t->labels[row] = draw_label(objective, values[0] > 1000 ? values[0] / 4000 : 0.9, &state);
        t->weights[row] = row == 5 && width % 2 ? 1e4 : (double)((row + 1) % 5) / 2;
    }
    t->examples.labels = labels->columns[0];
    t->examples.weights = weights->columns[0];
    return RISQ_OK;
}

HELPER void drop_weights(table *t)
{
    t->examples.weights = NULL;
    for (int64_t row = 0; row < t->rows; row++)
        t->weights[row] = 1;
}

HELPER risq_status draw_base_margin(risq_context *context, int outputs, table *t)
{
    uint64_t state = 5;
    TRY(host_matrix(context, t->rows, outputs, &t->examples.base_margin, &t->base));
    for (int64_t i = 0; i < t->rows * outputs; i++)
        t->base[i] = next_uniform(&state) - 0.5;
    return RISQ_OK;
}

HELPER risq_boost_options few_trees(int64_t objective)
{
    risq_boost_options options;
    risq_boost_defaults(&options, sizeof options);
    options.objective = objective;
    options.n_estimators = 3;
    options.max_depth = 3;
    options.max_bin = 32;
    options.quantile_alpha = objective == RISQ_OBJECTIVE_QUANTILE ? "0.1, 0.5, 0.875" : NULL;
    return options;
}

HELPER int outputs_of(int64_t objective)
{
    return has_classes(objective) || objective == RISQ_OBJECTIVE_QUANTILE ? CLASSES : 1;
}

HELPER risq_status fit(risq_context *context, risq_context *caller,
                       const risq_boost_options *options, const table *t, risq_model **model)
{
    CHECK_OK(risq_model_fit(caller, "boost", options, &t->examples, model));
    return keep(context, *model);
}

/* Row-major, in the scope. */
HELPER risq_status evaluate(risq_context *context, risq_context *caller, const risq_model *model,
                            const table *t, risq_output output, const double **values)
{
    risq_request request = {sizeof request, output, 0, 0, t->examples.base_margin};
    risq_frame *result;
    CHECK_OK(risq_model_evaluate(caller, model, t->examples.features, &request, &result));
    *values = result->columns[0]->view.values;
    return keep(context, result);
}

HELPER risq_status saved_bytes(risq_context *context, risq_context *caller, const risq_model *model,
                               const void **data, int64_t *size)
{
    risq_bytes *bytes;
    CHECK_OK(risq_model_to_bytes(caller, model, &bytes));
    *data = risq_bytes_data(bytes);
    *size = risq_bytes_size(bytes);
    record_for_parity(*data, *size);
    return keep(context, bytes);
}

#endif
