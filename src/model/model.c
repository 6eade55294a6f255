/* The table of kinds, and what a model holds. */
#include "model/model.h"

#include "core/names.h"

static const model_kind *const kinds[] = {
    &boost_kind,    &forest_kind,        &isolation_kind, &linear_kind, &logistic_kind,
    &isotonic_kind, &scorecard_kind,     &neighbors_kind, &kmeans_kind, &dbscan_kind,
    &pca_kind,      &truncated_svd_kind, &umap_kind};

const model_kind *model_kind_named(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

risq_status find_model_kind(risq_context *context, const char *name, const model_kind **kind)
{
    *kind = model_kind_named(name);
    if (*kind)
        return RISQ_OK;
    suggestion search = {.wrong = name};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        suggestion_offer(&search, kinds[i]->name);
    return fail_unknown_name(context, "kind of model", &search);
}

label_rule needs_no_labels(const void *options)
{
    (void)options;
    return LABELS_NONE;
}

label_rule needs_finite_labels(const void *options)
{
    (void)options;
    return LABELS_FINITE;
}

risq_status model_create(risq_context *context, const model_kind *kind, const void *options,
                         const feature_schema *schema, risq_model **model)
{
    risq_model *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, schema));
    made->kind = kind;
    made->schema = schema;
    made->names = schema->names;
    made->width = schema->width;
    *model = made;
    return options_copy(context, made, kind->options, options, &made->options);
}

risq_status model_set_notes(risq_context *context, risq_model *model, const risq_named_text *notes,
                            int64_t count)
{
    if (count < 0)
        return FAIL(context, RISQ_INVALID, "a model cannot have %lld notes", (long long)count);
    TRY(OWNED_ARRAY(context, model, model->notes, count));
    for (int64_t i = 0; i < count; i++) {
        REQUIRE(context, notes);
        REQUIRE(context, notes[i].name);
        REQUIRE(context, notes[i].text);
        TRY(owned_text(context, model, notes[i].name, &model->notes[i].name));
        TRY(owned_text(context, model, notes[i].text, &model->notes[i].text));
    }
    model->note_count = count;
    return RISQ_OK;
}

risq_status model_set_fitted(risq_context *context, risq_model *model, const void *fitted)
{
    model->fitted = fitted;
    TRY(adopt(context, model, fitted));
    return check_class_count(context, model);
}

/* A copy of all but the notes and the fitted part. */
static risq_status imitate(risq_context *context, const risq_model *like, risq_model **model)
{
    TRY(model_create(context, like->kind, like->options, like->schema, model));
    (*model)->classes = like->classes;
    return adopt(context, *model, like->classes);
}

risq_status model_with_fitted(risq_context *context, const risq_model *like, const void *fitted,
                              risq_model **model)
{
    TRY(imitate(context, like, model));
    TRY(model_set_notes(context, *model, like->notes, like->note_count));
    return model_set_fitted(context, *model, fitted);
}

static risq_status with_notes(risq_context *context, const risq_model *model,
                              const risq_named_text *notes, int64_t count, risq_model **noted)
{
    REQUIRE(context, model);
    risq_model *made;
    TRY(imitate(context, model, &made));
    TRY(model_set_notes(context, made, notes, count));
    TRY(model_set_fitted(context, made, model->fitted));
    TRY(adopt(context, made, made->calibration = model->calibration));
    return hand_over(context, made, noted);
}

risq_status risq_model_with_notes(risq_context *context, const risq_model *model,
                                  const risq_named_text *notes, int64_t count, risq_model **noted)
{
    return PUBLIC_CALL(context, with_notes(context, model, notes, count, noted));
}

const risq_option_table *risq_model_options(const char *kind)
{
    const model_kind *found = model_kind_named(kind);
    return found ? found->options : NULL;
}

void risq_model_free(risq_model *model)
{
    release(model);
}

const char *risq_model_kind(const risq_model *model)
{
    return model->kind->name;
}

const void *risq_model_settings(const risq_model *model)
{
    return model->options;
}

const char *const *risq_model_features(const risq_model *model, int64_t *count)
{
    *count = model->width;
    return model->names;
}

const char *const *risq_model_categories(const risq_model *model, int64_t feature, int64_t *count)
{
    bool exists = feature >= 0 && feature < model->width;
    *count = exists ? model->schema->category_counts[feature] : 0;
    return exists ? model->schema->categories[feature].texts : NULL;
}

const risq_column *risq_model_classes(const risq_model *model)
{
    return model->classes;
}

const risq_named_text *risq_model_notes(const risq_model *model, int64_t *count)
{
    *count = model->note_count;
    return model->notes;
}

int64_t risq_model_outputs(const risq_model *model)
{
    const fitted_methods *methods = model->kind->methods;
    return methods->outputs ? methods->outputs(model->fitted) : 1;
}

int64_t risq_model_rounds(const risq_model *model)
{
    const fitted_methods *methods = model->kind->methods;
    return methods->rounds ? methods->rounds(model->fitted) : 1;
}

risq_status require_kind(risq_context *context, const risq_model *model, const model_kind *kind)
{
    REQUIRE(context, model);
    if (model->kind != kind)
        return FAIL(context, RISQ_INVALID, "the model must be of kind \"%s\", not \"%s\"",
                    kind->name, model->kind->name);
    return RISQ_OK;
}
