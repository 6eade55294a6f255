/* Predicting through a calibration. */
#include "model/calibration.h"

#include "metrics/maps.h"

risq_calibration risq_model_calibration(const risq_model *model)
{
    if (!model->calibration)
        return RISQ_UNCALIBRATED;
    return model->calibration->maps[0].count ? RISQ_ISOTONIC : RISQ_SIGMOID;
}

risq_calibration_scale risq_model_calibration_scale(const risq_model *model)
{
    if (!model->calibration)
        return RISQ_SCALE_AUTO;
    return model->calibration->is_log_odds ? RISQ_SCALE_LOG_ODDS : RISQ_SCALE_PROBABILITY;
}

int64_t risq_model_members(const risq_model *model)
{
    return 1 + (model->calibration ? model->calibration->other_count : 0);
}

risq_status require_uncalibrated(risq_context *context, const risq_model *model, const char *action)
{
    if (model->calibration)
        return FAIL(context, RISQ_INVALID,
                    "a calibrated model cannot %s, which would lose its calibration. Use the "
                    "uncalibrated model, and calibrate the result.",
                    action);
    return RISQ_OK;
}

risq_status require_one_member(risq_context *context, const risq_model *model, const char *lacked)
{
    if (risq_model_members(model) > 1)
        return FAIL(context, RISQ_INVALID,
                    "an average of calibrated models has no %s of its own. Ask one of its members.",
                    lacked);
    return RISQ_OK;
}

double model_predict_row(const risq_model *model, const double *features)
{
    double prediction = model->kind->methods->predict_row(model->fitted, features);
    if (model->calibration)
        calibrate_row(model->calibration->maps, model->calibration->is_log_odds, 1, &prediction);
    return prediction;
}

/* Leaves one model's calibrated predictions in `args`, and adds them to its sums. */
static risq_status predict_member(risq_context *context, const risq_model *member,
                                  const risq_frame *features, risq_request request,
                                  calibrate_rows_args args)
{
    request.output = RISQ_OUTPUT_PREDICTION;
    request.end_round = risq_model_rounds(member);
    TRY(member->kind->methods->evaluate(context, member->fitted, features, &request,
                                        args.predictions));
    score_map *maps;
    TRY(HOST_SCRATCH(context, maps, args.outputs));
    for (int32_t i = 0; i < args.outputs; i++) {
        maps[i] = member->calibration->maps[i];
        TRY(upload_map(context, &maps[i]));
    }
    TRY(UPLOAD(context, args.maps, maps, args.outputs));
    args.is_log_odds = member->calibration->is_log_odds;
    return RUN_WITH(context, curves, calibrate_rows, &args);
}

static risq_status sum_members(risq_context *context, const risq_model *model,
                               const risq_frame *features, const risq_frame *unread,
                               const risq_request *request, double *sums)
{
    calibrate_rows_args args = {.outputs = (int32_t)risq_model_outputs(model),
                                .predictions = sums,
                                .count = features->rows};
    TRY(predict_member(context, model, features, *request, args));
    args.sums = sums;
    for (int64_t i = 0; i < model->calibration->other_count; i++) {
        scope_mark mark = scope_open(context);
        const risq_model *member = model->calibration->others[i];
        TRY(SCRATCH(context, args.predictions, args.count * args.outputs));
        TRY(model_read_features(context, member, unread, &features));
        TRY(predict_member(context, member, features, *request, args));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

risq_status evaluate_with_calibration(risq_context *context, const risq_model *model,
                                      const risq_frame *features, const risq_frame *unread,
                                      const risq_request *request, void *result)
{
    int64_t output = request->output;
    bool is_mapped = output == RISQ_OUTPUT_PREDICTION || output == RISQ_OUTPUT_PROBABILITIES ||
                     output == RISQ_OUTPUT_CLASS;
    if (!is_mapped || !unread)
        TRY(require_one_member(context, model, "margins, leaves or contributions"));
    if (!is_mapped || !model->calibration)
        return model->kind->methods->evaluate(context, model->fitted, features, request, result);
    if (request->first_round > 0 || request->end_round < risq_model_rounds(model))
        TRY(require_uncalibrated(context, model, "predict with some of its rounds"));
    int32_t outputs = (int32_t)risq_model_outputs(model);
    double *sums = result;
    if (output != RISQ_OUTPUT_PREDICTION)
        TRY(SCRATCH(context, sums, features->rows * outputs));
    TRY(sum_members(context, model, features, unread, request, sums));
    bool wants_each = output == RISQ_OUTPUT_PROBABILITIES;
    return RUN(context, curves, report_calibrated, .sums = sums,
               .members = (double)risq_model_members(model), .outputs = outputs,
               .probabilities = wants_each ? result : NULL,
               .width = wants_each ? MAX(outputs, 2) : 0,
               .classes = output == RISQ_OUTPUT_CLASS ? result : NULL, .count = features->rows);
}
