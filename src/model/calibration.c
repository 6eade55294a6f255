#include "model/calibration.h"

#include <stdio.h>

#include "frame/distinct.h"
#include "metrics/maps.h"

struct calibration {
    object base;
    bool is_log_odds;
    score_map *maps; /* one an output */
    /* The calibrated models that this one is averaged with, none of which is an average. */
    const risq_model **others;
    int64_t other_count;
};

static const char CALIBRATION[] = "calibration";
enum { CALIBRATION_VERSION = 1, FIELD_NAME_SIZE = 32 };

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

/* For a model that is not shared yet. */
static risq_status attach(risq_context *context, risq_model *model, calibration **created)
{
    TRY(NEW_OBJECT(context, *created));
    TRY(OWNED_ARRAY(context, *created, (*created)->maps, risq_model_outputs(model)));
    model->calibration = *created;
    return adopt(context, model, *created);
}

static risq_status without_calibration(risq_context *context, const risq_model *model,
                                       risq_model **made)
{
    const risq_model *copy;
    TRY(model_with_fitted(context, model, model->fitted, &copy));
    *made = (risq_model *)copy;
    return RISQ_OK;
}

/* A kind refuses to give the probabilities of even no rows, unless it has classes. */
static risq_status require_classifier(risq_context *context, const risq_model *model)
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
    TRY(without_calibration(context, model, &made));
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
    TRY(attach(context, made, &fitted));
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

static risq_status compare_classes(risq_context *context, const risq_column *a,
                                   const risq_column *b, bool *agree)
{
    *agree = a == b;
    if (!a || !b)
        return RISQ_OK;
    const dictionary *left, *right;
    TRY(spell_values(context, a, &left));
    TRY(spell_values(context, b, &right));
    *agree = left->count == right->count;
    for (int32_t code = 0; *agree && code < left->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(left, code, &size);
        *agree = dictionary_find(right, bytes, size) == code;
    }
    return RISQ_OK;
}

static risq_status check_member(risq_context *context, const risq_model *first,
                                const risq_model *member)
{
    REQUIRE(context, member);
    if (!member->calibration || risq_model_members(member) > 1)
        return FAIL(context, RISQ_INVALID,
                    "the models to average must be calibrated, and not averages themselves");
    bool agree;
    TRY(compare_classes(context, first->classes, member->classes, &agree));
    if (!agree || member->kind != first->kind ||
        risq_model_outputs(member) != risq_model_outputs(first))
        return FAIL(context, RISQ_INVALID,
                    "the models to average must be of one kind, and have the same classes");
    return RISQ_OK;
}

static risq_status add_member(risq_context *context, calibration *averaged,
                              const risq_model *member)
{
    TRY(GROW_ARRAY(context, averaged, averaged->others, averaged->other_count));
    averaged->others[averaged->other_count++] = member;
    return adopt(context, averaged, member);
}

static risq_status average(risq_context *context, const risq_model *const *models, int64_t count,
                           risq_model **averaged)
{
    REQUIRE(context, models);
    if (count < 1)
        return FAIL(context, RISQ_INVALID, "there are no models to average");
    for (int64_t i = 0; i < count; i++)
        TRY(check_member(context, models[0], models[i]));
    const calibration *first = models[0]->calibration;
    risq_model *made;
    calibration *joint;
    TRY(without_calibration(context, models[0], &made));
    TRY(attach(context, made, &joint));
    TRY(adopt(context, joint, first));
    joint->maps = first->maps;
    joint->is_log_odds = first->is_log_odds;
    for (int64_t i = 1; i < count; i++)
        TRY(add_member(context, joint, models[i]));
    return hand_over(context, made, averaged);
}

risq_status risq_model_average(risq_context *context, const risq_model *const *models,
                               int64_t count, risq_model **averaged)
{
    return PUBLIC_CALL(context, average(context, models, count, averaged));
}

static risq_status give_member(risq_context *context, const risq_model *model, int64_t member,
                               risq_model **uncalibrated)
{
    REQUIRE(context, model);
    if (member < 0 || member >= risq_model_members(model))
        return FAIL(context, RISQ_INVALID, "there is no member %lld among the model's %lld",
                    (long long)member, (long long)risq_model_members(model));
    risq_model *made;
    TRY(without_calibration(context, member ? model->calibration->others[member - 1] : model,
                            &made));
    return hand_over(context, made, uncalibrated);
}

risq_status risq_model_uncalibrated(risq_context *context, const risq_model *model, int64_t member,
                                    risq_model **uncalibrated)
{
    return PUBLIC_CALL(context, give_member(context, model, member, uncalibrated));
}

static const char *numbered(char *name, const char *stem, int64_t number)
{
    snprintf(name, FIELD_NAME_SIZE, "%s%lld", stem, (long long)number);
    return name;
}

risq_status calibration_put(risq_context *context, const risq_model *model, archive *stored)
{
    const calibration *own = model->calibration;
    if (!own)
        return RISQ_OK;
    char name[FIELD_NAME_SIZE];
    archive *fields;
    TRY(archive_create(context, CALIBRATION, CALIBRATION_VERSION, &fields));
    TRY(archive_put(context, fields, "log_odds", ARCHIVE_INT32, &(int32_t){own->is_log_odds}, 1));
    for (int64_t i = 0; i < risq_model_outputs(model); i++)
        TRY(map_put(context, &own->maps[i], fields, numbered(name, "map", i)));
    for (int64_t i = 0; i < own->other_count; i++) {
        const archive *member;
        TRY(model_to_archive(context, own->others[i], &member));
        TRY(archive_put_child(context, fields, numbered(name, "member", i + 1), member));
    }
    return archive_put_child(context, stored, CALIBRATION, fields);
}

/* Looks before it loads, so that a file cannot nest averages without end. */
static risq_status get_member(risq_context *context, const archive *fields, const char *name,
                              const risq_model **member)
{
    const archive *stored, *inner;
    TRY(archive_get_child(context, fields, name, &stored));
    TRY(archive_get_child(context, stored, CALIBRATION, &inner));
    if (archive_has(inner, "member1"))
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: it averages an average");
    return model_from_archive(context, stored, (void *)member);
}

risq_status calibration_get(risq_context *context, const archive *stored, risq_model *model)
{
    if (!archive_has(stored, CALIBRATION))
        return RISQ_OK;
    char name[FIELD_NAME_SIZE];
    const archive *fields;
    calibration *own;
    int32_t log_odds;
    TRY(archive_get_child(context, stored, CALIBRATION, &fields));
    TRY(archive_expect(context, fields, CALIBRATION, CALIBRATION_VERSION));
    TRY(archive_get_one(context, fields, "log_odds", ARCHIVE_INT32, &log_odds));
    TRY(require_classifier(context, model));
    TRY(attach(context, model, &own));
    own->is_log_odds = log_odds != 0;
    for (int64_t i = 0; i < risq_model_outputs(model); i++)
        TRY(map_get(context, fields, numbered(name, "map", i), own, &own->maps[i]));
    while (archive_has(fields, numbered(name, "member", own->other_count + 1))) {
        const risq_model *member = NULL;
        TRY(get_member(context, fields, name, &member));
        TRY(check_member(context, model, member));
        TRY(add_member(context, own, member));
    }
    return RISQ_OK;
}
