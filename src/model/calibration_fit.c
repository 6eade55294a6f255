/* Fitting a calibration to held-out rows. */
#include "model/calibration.h"

#include "metrics/maps.h"

risq_status attach_calibration(risq_context *context, risq_model *model, calibration **created)
{
    TRY(NEW_OBJECT(context, *created));
    TRY(OWNED_ARRAY(context, *created, (*created)->maps, risq_model_outputs(model)));
    model->calibration = *created;
    return adopt(context, model, *created);
}

/* A kind refuses to give the probabilities of even no rows, unless it has classes. */
risq_status require_classifier(risq_context *context, const risq_model *model)
{
    const risq_frame *nothing;
    void *memory;
    TRY(frame_of_matrix(context, model->kind->feature_type, 0, model->width, &nothing, &memory));
    return model_evaluate_numbers(context, model, nothing, RISQ_OUTPUT_PROBABILITIES, memory);
}

static risq_status fit_map(risq_context *context, calibration *made, risq_calibration method,
                           targets_view view, const risq_column *predictions, int32_t output,
                           bool is_binary)
{
    scope_mark mark = scope_open(context);
    int64_t rows = predictions->rows;
    risq_column *indicators, *scores;
    double totals[2];
    TRY(require_numbers(context, predictions, "predictions", rows));
    TRY(column_move(context, predictions, context->device, &predictions));
    TRY(check_values(context, &view, predictions, &probability_scores, NULL));
    TRY(column_allocate(context, RISQ_INT32, rows, &indicators));
    TRY(column_allocate(context, RISQ_FLOAT64, rows, &scores));
    TRY(RUN(context, curves, single_out, .labels = view.labels, .probabilities = predictions->view,
            .label = is_binary ? 1 : output, .is_log_odds = made->is_log_odds,
            .indicators = indicators->values->memory, .scores = scores->values->memory,
            .count = rows));
    view.labels = indicators->view;
    TRY(weigh_places(context, &view, view.labels.values, NULL, rows, 2, totals));
    if (totals[0] == 0 || (is_binary && totals[1] == 0))
        return FAIL(context, RISQ_INVALID,
                    "the rows to calibrate on are all of one class, and it takes two or more");
    TRY(method == RISQ_SIGMOID
            ? fit_sigmoid(context, &view, scores, totals, &made->maps[output])
            : fit_isotonic(context, &view, scores, 1, (isotonic_rules){.least = 0, .most = 1}, made,
                           &made->maps[output]));
    scope_close(context, mark);
    return RISQ_OK;
}

/* The examples' features are predictions if `are_predicted`. */
static risq_status calibrate(risq_context *context, const risq_model *model,
                             risq_calibration method, risq_calibration_scale scale,
                             const risq_examples *examples, bool are_predicted,
                             const risq_model **calibrated)
{
    const risq_column *labels = examples->labels;
    REQUIRE(context, labels);
    if (method != RISQ_SIGMOID && method != RISQ_ISOTONIC)
        return FAIL(context, RISQ_INVALID, "%d is not a method of calibration", (int)method);
    if ((unsigned)scale > RISQ_SCALE_LOG_ODDS)
        return FAIL(context, RISQ_INVALID, "%d is not a risq_calibration_scale", (int)scale);
    if (are_predicted && examples->base_margin)
        return FAIL(context, RISQ_INVALID,
                    "predictions take no base_margin. Give it to the models that make them.");
    TRY(require_one_member(context, model, "margins"));
    scope_mark mark = scope_open(context);
    int32_t outputs = (int32_t)risq_model_outputs(model);
    const risq_frame *predictions = examples->features;
    risq_model *made;
    TRY(model_with_fitted(context, model, model->fitted, &made));
    TRY(locate(context, require_classifier(context, made), "calibration"));
    if (!are_predicted)
        TRY(model_evaluate(
            context, made, predictions,
            &(risq_request){sizeof(risq_request), .base_margin = examples->base_margin},
            &predictions));
    TRY(require_dense(context, predictions));
    if (predictions->width != outputs)
        return FAIL(context, RISQ_INVALID,
                    "the predictions have %lld columns, and the model has %d outputs",
                    (long long)predictions->width, (int)outputs);
    targets given = {.labels = labels, .weights = examples->weights};
    targets_view view;
    calibration *fitted;
    TRY(prepare_targets(context, &given, predictions->rows, &view));
    TRY(check_classes(context, &view, given.labels, MAX(outputs, 2), NULL));
    TRY(attach_calibration(context, made, &fitted));
    fitted->is_log_odds =
        scale == RISQ_SCALE_AUTO ? model->kind != &forest_kind : scale == RISQ_SCALE_LOG_ODDS;
    for (int32_t i = 0; i < outputs; i++)
        TRY(fit_map(context, fitted, method, view, predictions->columns[i], i, outputs == 1));
    *calibrated = made;
    return scope_close_around(context, mark, made);
}

risq_status model_calibrate(risq_context *context, const risq_model *model, risq_calibration method,
                            const risq_column *predictions, const risq_column *labels,
                            const risq_column *weights, const risq_model **calibrated)
{
    risq_frame *features;
    TRY(frame_create(context, predictions->rows, predictions->device, &features));
    TRY(frame_add_numbered(context, features, predictions));
    const risq_examples examples = {.features = features, .labels = labels, .weights = weights};
    return calibrate(context, model, method, RISQ_SCALE_AUTO, &examples, true, calibrated);
}

static risq_status give_calibrated(risq_context *context, const risq_model *model,
                                   risq_calibration method, risq_calibration_scale scale,
                                   const risq_examples *given, bool are_predicted,
                                   risq_model **calibrated)
{
    REQUIRE(context, model);
    risq_examples examples;
    const risq_model *made;
    TRY(read_examples(context, given, &examples));
    TRY(place_metric(context, examples.features->device,
                     examples.features->rows * (risq_model_outputs(model) + !are_predicted)));
    TRY(calibrate(context, model, method, scale, &examples, are_predicted, &made));
    return hand_over(context, made, calibrated);
}

risq_status risq_model_calibrate(risq_context *context, const risq_model *model,
                                 risq_calibration method, risq_calibration_scale scale,
                                 const risq_examples *held_out, risq_model **calibrated)
{
    return PUBLIC_CALL(context,
                       give_calibrated(context, model, method, scale, held_out, false, calibrated));
}

risq_status risq_model_calibrate_predictions(risq_context *context, const risq_model *model,
                                             risq_calibration method, risq_calibration_scale scale,
                                             const risq_examples *predicted,
                                             risq_model **calibrated)
{
    return PUBLIC_CALL(context,
                       give_calibrated(context, model, method, scale, predicted, true, calibrated));
}
