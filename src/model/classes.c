/* A classifier's classes: numbering labels, and keeping what the numbers stand for. */
#include "frame/distinct.h"
#include "frame/group.h"
#include "frame/known_values.h"
#include "model/model.h"

/* Numbers labels that are on the current device. One that is none of the classes gets null. */
static risq_status number_labels(risq_context *context, const risq_column *labels,
                                 const risq_column *classes, risq_column **numbers)
{
    const dictionary *known;
    TRY(locate(context, spell_values(context, classes, &known), "classes"));
    return match_values(context, labels, known, RISQ_INT32, numbers);
}

static risq_status find(risq_context *context, const risq_column *labels, risq_column **classes,
                        risq_column **numbers)
{
    REQUIRE(context, labels);
    REQUIRE(context, classes);
    REQUIRE(context, numbers);
    const risq_column *found;
    risq_column *numbered;
    TRY(use_device(context, labels->device));
    TRY(locate(context, distinct_values(context, labels, &found),
               "a classifier's labels must be classes, not continuous values"));
    TRY(number_labels(context, labels, found, &numbered));
    TRY(hand_over(context, found, classes));
    return hand_over(context, numbered, numbers);
}

risq_status risq_classes_find(risq_context *context, const risq_column *labels,
                              risq_column **classes, risq_column **numbers)
{
    return PUBLIC_CALL(context, find(context, labels, classes, numbers));
}

static risq_status match(risq_context *context, const risq_column *labels,
                         const risq_column *classes, risq_column **numbers)
{
    REQUIRE(context, labels);
    REQUIRE(context, classes);
    risq_type given = labels->view.type, known = classes->view.type;
    if (given != known && (type_is_time(given) || type_is_time(known)))
        return FAIL(context, RISQ_INVALID, "the labels are %s and the classes %s. Convert them.",
                    type_name(given), type_name(known));
    risq_column *numbered;
    TRY(use_device(context, labels->device));
    TRY(column_move(context, classes, RISQ_HOST, &classes));
    TRY(number_labels(context, labels, classes, &numbered));
    key_survey survey;
    TRY(survey_key(context, numbered, &survey));
    if (survey.first_missing >= 0)
        return FAIL_AT_ROW(
            context, survey.first_missing,
            "the label of row {row} is none of the classes that were seen in training");
    return hand_over(context, numbered, numbers);
}

risq_status risq_classes_match(risq_context *context, const risq_column *labels,
                               const risq_column *classes, risq_column **numbers)
{
    return PUBLIC_CALL(context, match(context, labels, classes, numbers));
}

/* A dense host copy that shares no memory with the caller, and has no unused texts. */
static risq_status copy_classes(risq_context *context, const risq_column *classes,
                                const risq_column **copy)
{
    const dictionary *texts;
    risq_column *made;
    TRY(column_move(context, classes, RISQ_HOST, &classes));
    TRY(spell_values(context, classes, &texts));
    if (classes->view.type != RISQ_TEXT)
        return column_take(context, classes, NULL, classes->rows, copy);
    TRY(dictionary_texts(context, texts, &(const char **){NULL})); /* or it could not be saved */
    TRY(column_of_entries(context, texts, &made));
    *copy = made;
    return RISQ_OK;
}

risq_status model_set_classes(risq_context *context, risq_model *model, const risq_column *classes)
{
    if (!classes)
        return RISQ_OK;
    risq_device device = context->device;
    TRY(use_device(context, RISQ_HOST));
    TRY(locate(context, copy_classes(context, classes, &model->classes), "classes"));
    TRY(adopt(context, model, model->classes));
    return use_device(context, device);
}

risq_status check_class_count(risq_context *context, const risq_model *model)
{
    if (!model->classes || model->kind->labels(model->options) == LABELS_NONE)
        return RISQ_OK;
    const fitted_methods *methods = model->kind->methods;
    int64_t listed = model->classes->rows, outputs = risq_model_outputs(model);
    if (listed == MAX(outputs, 2) || (listed == 1 && outputs == 1 && methods->has_one_class &&
                                      methods->has_one_class(model->fitted)))
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the model tells %lld classes apart, but its list of classes has %lld",
                (long long)MAX(outputs, 2), (long long)listed);
}

risq_status classes_put(risq_context *context, const risq_column *classes, archive *fields)
{
    risq_type type = classes->view.type;
    const char *description[] = {type_name(type), classes->zone};
    TRY(archive_put_texts(context, fields, "class_type", description, classes->zone ? 2 : 1));
    if (type != RISQ_TEXT)
        return archive_put(context, fields, "classes", ARCHIVE_BYTES, classes->view.values,
                           classes->rows * type_width(type));
    const char **texts;
    TRY(dictionary_texts(context, classes->dictionary, &texts));
    return archive_put_texts(context, fields, "classes", texts, classes->rows);
}

static risq_status get_texts(risq_context *context, const archive *fields, risq_column **classes)
{
    const char *const *texts;
    int64_t count = ANY_COUNT;
    TRY(archive_get_texts(context, fields, "classes", &texts, &count));
    return column_of_texts(context, texts, count, classes);
}

static risq_status get_values(risq_context *context, const archive *fields, risq_type type,
                              risq_column **classes)
{
    const char *bytes;
    int64_t size = ANY_COUNT;
    TRY(archive_get(context, fields, "classes", ARCHIVE_BYTES, &bytes, &size));
    if (size % type_width(type))
        return FAIL(context, RISQ_INVALID, "its classes do not fit their type");
    TRY(column_allocate(context, type, size / type_width(type), classes));
    return copy_memory(context, (*classes)->values->memory, bytes, size);
}

risq_status classes_get(risq_context *context, const archive *fields, const risq_column **classes)
{
    *classes = NULL;
    if (!archive_has(fields, "class_type"))
        return RISQ_OK;
    const char *const *description;
    int64_t count = ANY_COUNT;
    TRY(archive_get_texts(context, fields, "class_type", &description, &count));
    risq_type type;
    risq_column *made;
    if (count == 0 || !type_named(description[0], &type))
        return FAIL(context, RISQ_INVALID, "its classes have an unknown type");
    TRY(type == RISQ_TEXT ? get_texts(context, fields, &made)
                          : get_values(context, fields, type, &made));
    *classes = made;
    return owned_text(context, made, count > 1 ? description[1] : NULL, &made->zone);
}
