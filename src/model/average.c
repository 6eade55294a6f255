/* Averages of calibrated models. */
#include "model/calibration.h"

#include "frame/known_values.h"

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

risq_status check_averageable(risq_context *context, const risq_model *first,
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

risq_status add_to_average(risq_context *context, calibration *averaged, const risq_model *member)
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
        TRY(check_averageable(context, models[0], models[i]));
    const calibration *first = models[0]->calibration;
    risq_model *made;
    calibration *joint;
    TRY(model_with_fitted(context, models[0], models[0]->fitted, &made));
    TRY(attach_calibration(context, made, &joint));
    TRY(adopt(context, joint, first));
    joint->maps = first->maps;
    joint->is_log_odds = first->is_log_odds;
    for (int64_t i = 1; i < count; i++)
        TRY(add_to_average(context, joint, models[i]));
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
    const risq_model *chosen = member ? model->calibration->others[member - 1] : model;
    TRY(model_with_fitted(context, chosen, chosen->fitted, &made));
    return hand_over(context, made, uncalibrated);
}

risq_status risq_model_uncalibrated(risq_context *context, const risq_model *model, int64_t member,
                                    risq_model **uncalibrated)
{
    return PUBLIC_CALL(context, give_member(context, model, member, uncalibrated));
}
