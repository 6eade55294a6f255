/* A model's saved form: docs/formats.md lists its fields. */
#include "core/container.h"
#include "model/calibration.h"
#include "model/named_texts.h"

/* A release that knows no categories would misread their numbers, and one that knows no calibration
 * would skip it, so each raises the version. */
enum { NUMBERS_VERSION = 1, CATEGORIES_VERSION = 2, MODEL_VERSION = 3 };

risq_status model_to_archive(risq_context *context, const risq_model *model, const archive **stored)
{
    archive *whole, *fields;
    TRY(archive_create(context, model->kind->name, model->kind->version, &fields));
    TRY(model->kind->methods->put(context, model->fitted, fields));
    int32_t version = model->schema->has_categories ? CATEGORIES_VERSION : NUMBERS_VERSION;
    TRY(archive_create(context, MODEL_ARCHIVE, model->calibration ? MODEL_VERSION : version,
                       &whole));
    TRY(schema_put(context, model->schema, whole));
    TRY(options_put(context, whole, "options", model->kind->options, model->options));
    if (model->classes)
        TRY(classes_put(context, model->classes, whole));
    if (model->note_count > 0)
        TRY(put_named_texts(context, whole, "notes", model->notes, model->note_count));
    TRY(archive_put_child(context, whole, "fitted", fields));
    *stored = whole;
    return calibration_put(context, model, whole);
}

static risq_status get_classes_and_notes(risq_context *context, const archive *stored,
                                         risq_model *model)
{
    const risq_column *classes;
    TRY(classes_get(context, stored, &classes));
    TRY(model_set_classes(context, model, classes));
    if (!archive_has(stored, "notes"))
        return RISQ_OK;
    const risq_named_text *notes;
    int64_t count;
    TRY(get_named_texts(context, stored, "notes", &notes, &count));
    return model_set_notes(context, model, notes, count);
}

risq_status model_from_archive(risq_context *context, const archive *stored, void *model)
{
    const archive *fields;
    TRY(archive_expect(context, stored, MODEL_ARCHIVE, MODEL_VERSION));
    TRY(archive_get_child(context, stored, "fitted", &fields));
    const model_kind *kind = model_kind_named(archive_kind(fields));
    if (!kind)
        return FAIL(context, RISQ_DAMAGED,
                    "it holds a \"%.40s\" model, which risq %s does not know. Upgrade risq.",
                    archive_kind(fields), RISQ_VERSION);
    const void *options, *fitted;
    const feature_schema *schema;
    risq_model *made;
    TRY(archive_expect(context, fields, kind->name, kind->version));
    TRY(options_get(context, stored, "options", kind->options, &options));
    TRY(schema_get(context, stored, &schema));
    TRY(model_create(context, kind, options, schema, &made));
    TRY(get_classes_and_notes(context, stored, made));
    TRY(kind->get(context, fields, made->options, made->width, &fitted));
    if (kind->methods->suits_categories &&
        !kind->methods->suits_categories(fitted, schema->category_counts))
        return FAIL(context, RISQ_DAMAGED,
                    "the model is damaged: what was fitted does not suit its categories");
    *(const void **)model = made;
    TRY(model_set_fitted(context, made, fitted));
    return calibration_get(context, stored, made);
}

static risq_status save(risq_context *context, const risq_model *model, const char *path)
{
    REQUIRE(context, model);
    const archive *stored;
    TRY(model_to_archive(context, model, &stored));
    return container_save(context, stored, path);
}

risq_status risq_model_save(risq_context *context, const risq_model *model, const char *path)
{
    return PUBLIC_CALL(context, save(context, model, path));
}

risq_status risq_model_load(risq_context *context, const char *path, risq_model **model)
{
    return PUBLIC_CALL(context, container_load(context, path, model_from_archive, model));
}

static risq_status to_bytes(risq_context *context, const risq_model *model, risq_bytes **bytes)
{
    REQUIRE(context, model);
    const archive *stored;
    TRY(model_to_archive(context, model, &stored));
    return container_to_bytes(context, stored, bytes);
}

risq_status risq_model_to_bytes(risq_context *context, const risq_model *model, risq_bytes **bytes)
{
    return PUBLIC_CALL(context, to_bytes(context, model, bytes));
}

risq_status risq_model_from_bytes(risq_context *context, const void *data, int64_t size,
                                  risq_model **model)
{
    return PUBLIC_CALL(context,
                       container_from_bytes(context, data, size, model_from_archive, model));
}
