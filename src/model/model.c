#include "model/model.h"

#include "core/container.h"
#include "core/names.h"
#include "metrics/targets.h"

enum { MODEL_VERSION = 1 };

static const model_kind *const kinds[] = {&boost_kind};

static const model_kind *kind_named(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

risq_status find_model_kind(risq_context *context, const char *name, const model_kind **kind)
{
    *kind = kind_named(name);
    if (*kind)
        return RISQ_OK;
    suggestion search = {.wrong = name};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        suggestion_offer(&search, kinds[i]->name);
    return fail_unknown_name(context, "kind of model", &search);
}

/* A model with all but its fitted part. */
static risq_status start_model(risq_context *context, const model_kind *kind, const void *options,
                               const char *const *names, int64_t width, risq_model **model)
{
    if (width < 1 || width > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "a model needs from 1 to %d features, not %lld",
                    RISQ_MOST_FEATURES, (long long)width);
    risq_model *made;
    TRY(NEW_OBJECT(context, made));
    made->kind = kind;
    made->width = width;
    TRY(options_copy(context, made, kind->options, options, &made->options));
    TRY(OWNED_ARRAY(context, made, made->names, width));
    for (int64_t i = 0; i < width; i++)
        TRY(owned_text(context, made, names[i], &made->names[i]));
    *model = made;
    return RISQ_OK;
}

/* The model's columns, in its order, on the current device. */
static risq_status gather_features(risq_context *context, const risq_model *model,
                                   const risq_frame *given, const risq_frame **features)
{
    risq_frame *chosen;
    TRY(frame_create(context, given->rows, given->device, &chosen));
    for (int64_t i = 0; i < model->width; i++) {
        const risq_column *column;
        TRY(frame_require(context, given, model->names[i], &column));
        if (!type_is_number(column->view.type))
            return FAIL(context, RISQ_INVALID,
                        "column \"%s\" is %s, and a model reads only numbers. Convert it or leave "
                        "it out.",
                        model->names[i], type_name(column->view.type));
        TRY(frame_add(context, chosen, model->names[i], column));
    }
    return frame_move(context, chosen, context->device, features);
}

risq_status model_fit(risq_context *context, const model_kind *kind, const void *options,
                      const risq_examples *examples, const risq_model **model)
{
    const risq_frame *features = examples->features;
    risq_model *made;
    TRY(start_model(context, kind, options, features->names, features->width, &made));
    scope_mark mark = scope_open(context);
    targets given = {.labels = examples->labels,
                     .weights = examples->weights,
                     .binary = kind->is_classifier(made->options)};
    TRY(prepare_targets(context, &given, features->rows, &(targets_view){0}));
    TRY(gather_features(context, made, features, &features));
    risq_examples moved = {sizeof moved, features, given.labels, given.weights};
    TRY(kind->fit(context, made->options, &moved, &made->fitted));
    TRY(adopt(context, made, made->fitted));
    scope_close(context, mark);
    *model = made;
    return RISQ_OK;
}

risq_status model_predict(risq_context *context, const risq_model *model,
                          const risq_frame *features, const risq_column **predictions)
{
    risq_column *made;
    TRY(column_allocate(context, RISQ_FLOAT64, features->rows, &made));
    scope_mark mark = scope_open(context);
    TRY(gather_features(context, model, features, &features));
    if (features->rows > 0)
        TRY(model->kind->predict(context, model->fitted, features, made->values->memory));
    scope_close(context, mark);
    *predictions = made;
    return RISQ_OK;
}

risq_status model_to_archive(risq_context *context, const risq_model *model, const archive **stored)
{
    archive *whole, *fields;
    TRY(archive_create(context, model->kind->name, model->kind->version, &fields));
    TRY(model->kind->put(context, model->fitted, fields));
    TRY(archive_create(context, MODEL_ARCHIVE, MODEL_VERSION, &whole));
    TRY(archive_put_texts(context, whole, "features", model->names, model->width));
    TRY(options_put(context, whole, "options", model->kind->options, model->options));
    TRY(archive_put_child(context, whole, "fitted", fields));
    *stored = whole;
    return RISQ_OK;
}

risq_status model_from_archive(risq_context *context, const archive *stored, void *model)
{
    const archive *fields;
    TRY(archive_expect(context, stored, MODEL_ARCHIVE, MODEL_VERSION));
    TRY(archive_get_child(context, stored, "fitted", &fields));
    const model_kind *kind = kind_named(archive_kind(fields));
    if (!kind)
        return FAIL(context, RISQ_DAMAGED,
                    "it holds a \"%.40s\" model, which risq %s does not know. Upgrade risq.",
                    archive_kind(fields), RISQ_VERSION);
    const void *options;
    const char *const *names;
    int64_t width = ANY_COUNT;
    risq_model *made;
    TRY(archive_expect(context, fields, kind->name, kind->version));
    TRY(options_get(context, stored, "options", kind->options, &options));
    TRY(archive_get_texts(context, stored, "features", &names, &width));
    TRY(start_model(context, kind, options, names, width, &made));
    TRY(kind->get(context, fields, made->options, width, &made->fitted));
    *(const void **)model = made;
    return adopt(context, made, made->fitted);
}

const risq_option_table *risq_model_options(const char *kind)
{
    const model_kind *found = kind_named(kind);
    return found ? found->options : NULL;
}

static risq_status fit(risq_context *context, const char *kind, const void *options,
                       const risq_examples *examples, risq_model **model)
{
    REQUIRE(context, kind);
    REQUIRE(context, examples);
    risq_examples given = {0};
    TRY(read_sized(context, examples, &given, sizeof given));
    const risq_frame *features = given.features;
    const risq_column *labels = given.labels;
    REQUIRE(context, features);
    REQUIRE(context, labels);
    const model_kind *found;
    const risq_model *fitted;
    TRY(find_model_kind(context, kind, &found));
    TRY(options_copy(context, scope_owner(context), found->options, options, &options));
    TRY(choose_device(context, features->device,
                      found->fit_seconds(options, features->rows, features->width)));
    TRY(model_fit(context, found, options, &given, &fitted));
    return hand_over(context, fitted, model);
}

risq_status risq_model_fit(risq_context *context, const char *kind, const void *options,
                           const risq_examples *examples, risq_model **model)
{
    return PUBLIC_CALL(context, fit(context, kind, options, examples, model));
}

static risq_status predict(risq_context *context, const risq_model *model,
                           const risq_frame *features, risq_column **predictions)
{
    REQUIRE(context, model);
    REQUIRE(context, features);
    const risq_column *result;
    TRY(choose_device(context, features->device,
                      model->kind->predict_seconds(model->options, features->rows)));
    TRY(model_predict(context, model, features, &result));
    TRY(column_move(context, result, features->device, &result));
    return hand_over(context, result, predictions);
}

risq_status risq_model_predict(risq_context *context, const risq_model *model,
                               const risq_frame *features, risq_column **predictions)
{
    return PUBLIC_CALL(context, predict(context, model, features, predictions));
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
