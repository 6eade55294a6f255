#include "model/reasons.h"

/* [row][feature, then the bias], in the scope. */
static risq_status explain(risq_context *context, const risq_model *model, const double *features,
                           int64_t count, double **values)
{
    const risq_frame *rows;
    void *matrix;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, count, model->width, &rows, &matrix));
    memcpy(matrix, features, (size_t)(count * model->width) * sizeof *features);
    TRY(HOST_SCRATCH(context, *values, count * (model->width + 1)));
    return model_evaluate_numbers(context, model, rows, RISQ_OUTPUT_CONTRIBUTIONS, *values);
}

/* Keeps the best so far in order, by insertion. */
static void rank(const double *values, int64_t width, double sign, int64_t most, int32_t *places,
                 double *contributions)
{
    for (int64_t i = 0; i < most; i++) {
        places[i] = -1;
        contributions[i] = 0;
    }
    for (int32_t feature = 0; feature < width; feature++) {
        for (int64_t at = MIN(most - 1, feature);
             at >= 0 && sign * values[feature] > sign * contributions[at]; at--) {
            if (at + 1 < most) {
                places[at + 1] = places[at];
                contributions[at + 1] = contributions[at];
            }
            places[at] = feature;
            contributions[at] = values[feature];
        }
    }
}

risq_status model_reasons(risq_context *context, const risq_model *model, const double *features,
                          int64_t count, int64_t most, int32_t *places, double *contributions)
{
    TRY(check_rows(context, count));
    if (most < 0)
        return FAIL(context, RISQ_INVALID, "the number of reasons must be 0 or more, not %lld",
                    (long long)most);
    if (count == 0 || most == 0)
        return RISQ_OK;
    REQUIRE(context, features);
    REQUIRE(context, places);
    REQUIRE(context, contributions);
    double *values;
    TRY(explain(context, model, features, count, &values));
    double sign = model->kind->methods->falls_with_margin(model->fitted) ? -1 : 1;
    for (int64_t row = 0; row < count; row++)
        rank(values + row * (model->width + 1), model->width, sign, most, places + row * most,
             contributions + row * most);
    return RISQ_OK;
}
