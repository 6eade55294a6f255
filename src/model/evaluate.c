/* Using a fitted model on rows. */
#include "column/matrix.h"
#include "frame/call.h"
#include "model/calibration.h"

double model_predict_seconds(const risq_model *model, int64_t rows)
{
    return model->kind->methods->predict_seconds(model->fitted, rows * risq_model_members(model));
}

static risq_status read_request(risq_context *context, const risq_model *model,
                                const risq_request *given, risq_request *request)
{
    *request = (risq_request){.size = sizeof *request};
    TRY(read_sized(context, given, request, sizeof *request));
    if (request->output < 0 || request->output > RISQ_OUTPUT_CONTRIBUTIONS)
        return FAIL(context, RISQ_INVALID, "output must be a risq_output, not %lld",
                    (long long)request->output);
    int64_t rounds = risq_model_rounds(model);
    int64_t end = request->end_round ? request->end_round : rounds;
    bool is_whole = request->first_round == 0 && end == rounds; /* even of no rounds */
    if (!is_whole && (request->first_round < 0 || request->first_round >= end || end > rounds))
        return FAIL(context, RISQ_INVALID,
                    "rounds from %lld up to %lld were asked for, and the model has %lld",
                    (long long)request->first_round, (long long)end, (long long)rounds);
    request->end_round = end;
    const risq_frame *base_margin = request->base_margin;
    if (base_margin && base_margin->width != risq_model_outputs(model))
        return FAIL(context, RISQ_INVALID,
                    "base_margin has %lld columns, and the model has %lld outputs",
                    (long long)base_margin->width, (long long)risq_model_outputs(model));
    return RISQ_OK;
}

static risq_type result_type(const fitted_methods *methods, const risq_request *request,
                             const risq_frame *features)
{
    if (request->output == RISQ_OUTPUT_CLASS)
        return RISQ_INT64;
    if (request->output == RISQ_OUTPUT_LEAVES)
        return RISQ_INT32;
    return methods->keeps_float32 && !features->sparse ? real_type_of(features) : RISQ_FLOAT64;
}

risq_status model_read_features(risq_context *context, const risq_model *model,
                                const risq_frame *features, const risq_frame **read)
{
    const fitted_methods *methods = model->kind->methods;
    TRY(schema_read(context, model->schema, features, read));
    return methods->check_features ? methods->check_features(context, model->fitted, *read)
                                   : RISQ_OK;
}

static risq_status compute_result(risq_context *context, const risq_model *model,
                                  const risq_frame *features, risq_request request,
                                  const risq_frame **result)
{
    const fitted_methods *methods = model->kind->methods;
    scope_mark mark = scope_open(context);
    const risq_frame *read;
    void *matrix;
    TRY(read_base_margin(context, model->kind, features->rows, &request.base_margin));
    TRY(model_read_features(context, model, features, &read));
    int64_t width = methods->result_width
                        ? methods->result_width(model->fitted, &request, model->width)
                        : risq_model_outputs(model);
    TRY(frame_of_matrix(context, result_type(methods, &request, read), features->rows, width,
                        result, &matrix));
    TRY(evaluate_with_calibration(context, model, read, features, &request, matrix));
    return scope_close_around(context, mark, *result);
}

risq_status model_evaluate(risq_context *context, const risq_model *model,
                           const risq_frame *features, const risq_request *given,
                           const risq_frame **result)
{
    risq_request request;
    TRY(read_request(context, model, given, &request));
    return IN_STAGE(context, "scoring", compute_result(context, model, features, request, result));
}

risq_status model_evaluate_numbers(risq_context *context, const risq_model *model,
                                   const risq_frame *features, risq_output output, void *result)
{
    const risq_request request = {
        .size = sizeof request, .output = output, .end_round = risq_model_rounds(model)};
    return evaluate_with_calibration(context, model, features, NULL, &request, result);
}

risq_status model_predict(risq_context *context, const risq_model *model,
                          const risq_frame *features, const risq_column **predictions)
{
    if (risq_model_outputs(model) != 1)
        return FAIL(context, RISQ_INVALID,
                    "the model has %lld outputs, which do not fit one column. Use "
                    "risq_model_evaluate.",
                    (long long)risq_model_outputs(model));
    const risq_frame *result;
    TRY(model_evaluate(context, model, features, NULL, &result));
    *predictions = result->columns[0];
    return RISQ_OK;
}

static risq_status predict(risq_context *context, const risq_model *model,
                           const risq_frame *features, risq_column **predictions)
{
    REQUIRE(context, model);
    REQUIRE(context, features);
    const risq_column *result;
    TRY(choose_device(context, features->device, model_predict_seconds(model, features->rows)));
    TRY(model_predict(context, model, features, &result));
    TRY(column_move(context, result, features->device, &result));
    return hand_over(context, result, predictions);
}

risq_status risq_model_predict(risq_context *context, const risq_model *model,
                               const risq_frame *features, risq_column **predictions)
{
    return PUBLIC_CALL(context, predict(context, model, features, predictions));
}

static risq_status evaluate(risq_context *context, const risq_model *model,
                            const risq_frame *features, const risq_request *given,
                            risq_frame **result)
{
    REQUIRE(context, model);
    REQUIRE(context, features);
    risq_request request;
    const risq_frame *computed;
    TRY(read_request(context, model, given, &request));
    double cost = request.output == RISQ_OUTPUT_CONTRIBUTIONS ? CONTRIBUTIONS_COST : 1;
    TRY(choose_device(context, features->device,
                      cost * model_predict_seconds(model, features->rows)));
    TRY(IN_STAGE(context, "scoring", compute_result(context, model, features, request, &computed)));
    return finish_frame_call(context, computed, features->device, result);
}

risq_status risq_model_evaluate(risq_context *context, const risq_model *model,
                                const risq_frame *features, const risq_request *request,
                                risq_frame **result)
{
    return PUBLIC_CALL(context, evaluate(context, model, features, request, result));
}
