/* From a caller's examples to a training set, and from that to a model. */
#include "core/workers.h"
#include "metrics/targets.h"
#include "model/calibration.h"

risq_status require_spreading(risq_context *context, const model_kind *kind)
{
    if (!kind->spreads)
        return FAIL(context, RISQ_INVALID,
                    "models of the kind \"%s\" cannot be fitted across workers. Fit this one in "
                    "one process.",
                    kind->name);
    return RISQ_OK;
}

risq_status join_fit(risq_context *context, const model_kind *kind, const void *options,
                     bool has_weights)
{
    TRY(join_workers(context));
    if (!has_workers(context))
        return RISQ_OK;
    TRY(require_spreading(context, kind));
    uint64_t print;
    TRY(options_fingerprint(context, kind->options, options, &print));
    TRY(require_agreement(context, print, "the model's options"));
    TRY(require_agreement(context, context->options.checkpoints != NULL,
                          "whether they have checkpoints"));
    TRY(require_agreement(context, has_weights, "whether their rows have weights"));
    return require_agreement(context, context->device == RISQ_HOST,
                             "their device, which is a card for only some");
}

risq_status check_checkpoints(risq_context *context, const model_kind *kind)
{
    if (context->options.checkpoints && kind != &boost_kind)
        return FAIL(context, RISQ_INVALID, "only boosting has checkpoints, and this kind is \"%s\"",
                    kind->name);
    return RISQ_OK;
}

risq_status place_fit(risq_context *context, const model_kind *kind, const risq_examples *examples,
                      const void **options)
{
    risq_examples given;
    TRY(read_examples(context, examples, &given));
    TRY(check_checkpoints(context, kind));
    TRY(options_copy(context, scope_owner(context), kind->options, *options, options));
    const risq_frame *features = given.features;
    bool has_card = given.bins && given.bins->device != RISQ_HOST;
    TRY(choose_device(context, has_card ? given.bins->device : features->device,
                      kind->fit_seconds(*options, features->rows, features->width)));
    if (given.bins && context->options.workers)
        return FAIL(context, RISQ_INVALID, "workers make their bins together. Leave the bins out.");
    return join_fit(context, kind, *options, given.weights);
}

risq_status read_base_margin(risq_context *context, const model_kind *kind, int64_t rows,
                             const risq_frame **base_margin)
{
    if (!*base_margin)
        return RISQ_OK;
    if (!kind->takes_base_margin)
        return FAIL(context, RISQ_INVALID, "a \"%s\" model takes no base_margin", kind->name);
    TRY(locate(context, require_dense(context, *base_margin), "base_margin"));
    if ((*base_margin)->width == 0)
        return FAIL(context, RISQ_INVALID, "base_margin has no columns. Give it one an output.");
    TRY(frame_move(context, *base_margin, context->device, base_margin));
    for (int64_t i = 0; i < (*base_margin)->width; i++)
        TRY(require_finite(context, (*base_margin)->columns[i], "base margins", rows));
    return RISQ_OK;
}

/* All of a set but its features. */
static risq_status read_targets(risq_context *context, const model_kind *kind, const void *options,
                                const risq_examples *examples, training_set *set)
{
    TRY(read_labels_and_weights(context, kind->labels(options), examples, set));
    set->base_margin = examples->base_margin;
    return read_base_margin(context, kind, examples->features->rows, &set->base_margin);
}

static risq_status read_features(risq_context *context, const model_kind *kind,
                                 const risq_examples *examples, const risq_model *earlier,
                                 training_set *set, const feature_schema **schema)
{
    const risq_bins *bins = examples->bins;
    set->features = examples->features;
    set->bins = bins;
    if (bins && !frames_share_values(bins->source, set->features))
        return FAIL(context, RISQ_INVALID,
                    "the bins were made from other features. Give the frame that they were made "
                    "from, or leave them out.");
    if (kind->reads_values)
        set->bins = bins = NULL;
    if (bins && !earlier) {
        *schema = bins->schema;
        return bins->device == context->device
                   ? RISQ_OK
                   : schema_read(context, *schema, set->features, &set->features);
    }
    TRY(schema_learn(context, earlier ? earlier->schema : NULL, set->weights, &set->features,
                     schema));
    if (bins && !schemas_agree(*schema, bins->schema))
        set->bins = NULL; /* they number the features or the categories in another way */
    return RISQ_OK;
}

risq_status model_begin(risq_context *context, const model_kind *kind, const void *options,
                        const risq_examples *examples, const risq_model *earlier,
                        risq_model **model, training_set *set)
{
    risq_examples given;
    const feature_schema *schema;
    if (earlier)
        TRY(require_uncalibrated(context, earlier, "go on training"));
    TRY(read_examples(context, examples, &given));
    TRY(options_copy(context, scope_owner(context), kind->options, options, &options));
    TRY(read_targets(context, kind, options, &given, set));
    TRY(read_features(context, kind, &given, earlier, set, &schema));
    set->category_counts = schema->category_counts;
    TRY(model_create(context, kind, options, schema, model));
    return model_set_classes(context, *model,
                             earlier && !given.classes ? earlier->classes : given.classes);
}

risq_status model_read_examples(risq_context *context, const risq_model *model,
                                const risq_examples *examples, training_set *set)
{
    risq_examples given;
    TRY(read_examples(context, examples, &given));
    TRY(read_targets(context, model->kind, model->options, &given, set));
    set->category_counts = model->schema->category_counts;
    return schema_read(context, model->schema, given.features, &set->features);
}

risq_status model_fit(risq_context *context, const model_kind *kind, const void *options,
                      const risq_examples *examples, const risq_model **model)
{
    scope_mark mark = scope_open(context);
    risq_model *made;
    training_set set;
    const void *fitted;
    TRY(model_begin(context, kind, options, examples, NULL, &made, &set));
    TRY(kind->fit(context, made->options, &set, &fitted));
    TRY(model_set_fitted(context, made, fitted));
    *model = made;
    return scope_close_around(context, mark, made);
}

risq_status fit_and_hand_over(risq_context *context, const model_kind *kind, const void *options,
                              const risq_examples *examples, special_fit *special, void *state,
                              risq_model **model)
{
    risq_model *made;
    training_set set;
    const void *fitted;
    TRY(place_fit(context, kind, examples, &options));
    TRY(model_begin(context, kind, options, examples, NULL, &made, &set));
    TRY(special(context, made->options, &set, state, &fitted));
    TRY(model_set_fitted(context, made, fitted));
    return hand_over(context, made, model);
}

static risq_status fit(risq_context *context, const char *kind, const void *options,
                       const risq_examples *examples, risq_model **model)
{
    REQUIRE(context, kind);
    const model_kind *found;
    const risq_model *fitted;
    TRY(find_model_kind(context, kind, &found));
    TRY(place_fit(context, found, examples, &options));
    TRY(model_fit(context, found, options, examples, &fitted));
    return hand_over(context, fitted, model);
}

risq_status risq_model_fit(risq_context *context, const char *kind, const void *options,
                           const risq_examples *examples, risq_model **model)
{
    return PUBLIC_CALL(context, fit(context, kind, options, examples, model));
}
