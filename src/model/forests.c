#include "model/forests.h"

#include <float.h>

risq_status earlier_trees(risq_context *context, const risq_model *earlier, int64_t n_estimators,
                          const ensemble **trees)
{
    *trees = earlier ? earlier->fitted : NULL;
    if (*trees && n_estimators < (*trees)->tree_count)
        return FAIL(context, RISQ_INVALID,
                    "n_estimators is %lld, and the forest to go on from has %lld trees already. "
                    "Raise it, or start afresh.",
                    (long long)n_estimators, (long long)(*trees)->tree_count);
    return RISQ_OK;
}

/* More trees count their labels from the intercept. Only a regressor has one, among its labels. */
static bool has_sound_intercepts(const ensemble *model)
{
    double most = model->shape.link == LINK_IDENTITY ? FLT_MAX : 0;
    for (int32_t i = 0; i < model->shape.outputs; i++)
        if (fabs(model->intercepts[i]) > most)
            return false;
    return true;
}

risq_status get_forest(risq_context *context, const archive *fields, ensemble_shape shape,
                       int64_t width, const void **fitted)
{
    const ensemble *model;
    TRY(ensemble_get(context, fields, shape.link, width, &model));
    if (model->shape.link != shape.link || model->shape.outputs != shape.outputs ||
        model->shape.leaf_size != shape.leaf_size || !model->shape.is_averaged ||
        !has_sound_intercepts(model))
        return FAIL(context, RISQ_DAMAGED,
                    "the model is damaged: its trees do not suit its options");
    *fitted = model;
    return RISQ_OK;
}

static risq_status extend(risq_context *context, const risq_model *earlier, const void *options,
                          const risq_examples *examples, risq_model **model)
{
    REQUIRE(context, earlier);
    const model_kind *kind = earlier->kind;
    if (kind != &isolation_kind)
        TRY(require_kind(context, earlier, &forest_kind));
    TRY(place_fit(context, kind, examples, &options));
    risq_model *made;
    training_set set;
    const void *fitted;
    TRY(model_begin(context, kind, options, examples, earlier, &made, &set));
    TRY(kind == &forest_kind ? extend_random_forest(context, options, &set, earlier, &fitted)
                             : extend_isolation_forest(context, options, &set, earlier, &fitted));
    TRY(model_set_fitted(context, made, fitted));
    return hand_over(context, made, model);
}

risq_status risq_forest_extend(risq_context *context, const risq_model *earlier,
                               const void *options, const risq_examples *examples,
                               risq_model **model)
{
    return PUBLIC_CALL(context, extend(context, earlier, options, examples, model));
}
