/* A choice of columns as a kind of transformer. */
#include "prep/select_kind.h"

#include <float.h>

#include "risq/selection.h"

static const char *const methods[] = {"variance",          "k_best",      "percentile",
                                      "information_value", "correlation", "from_model",
                                      "recursive",         NULL};
static const char *const scores[] = {"f_classif",         "f_regression", "variance",
                                     "information_value", "given",        NULL};
static const char *const units[] = {"one", "mean", "median", "usual", NULL};
static const char *const importances[] = {"usual",      "weight",      "gain",     "cover",
                                          "total_gain", "total_cover", "impurity", NULL};

static const risq_option selector_options[] = {
    CHOICE_OPTION(risq_selector_options, method, 0, methods),
    CHOICE_OPTION(risq_selector_options, score, 0, scores),
    REAL_OPTION(risq_selector_options, threshold, 0, -INFINITY, INFINITY),
    CHOICE_OPTION(risq_selector_options, unit, 0, units),
    INTEGER_OPTION(risq_selector_options, count, -1, -1, INT64_MAX),
    REAL_OPTION(risq_selector_options, share, 0.5, 0, 1),
    REAL_OPTION(risq_selector_options, step, 1, DBL_MIN, DBL_MAX),
    CHOICE_OPTION(risq_selector_options, importance, 0, importances),
    REAL_OPTION(risq_selector_options, percentile, 10, 0, 100),
};

static const risq_option_table option_table = {sizeof(risq_selector_options),
                                               COUNT_OF(selector_options), selector_options};

void risq_selector_defaults(risq_selector_options *options, size_t size)
{
    risq_options_defaults(&option_table, options, size);
}

risq_status choice_create(risq_context *context, int64_t width, column_choice **choice)
{
    column_choice *made;
    TRY(NEW_OBJECT(context, made));
    TRY(OWNED_ARRAY(context, made, made->ranks, width));
    TRY(OWNED_ARRAY(context, made, made->scores, width));
    TRY(OWNED_ARRAY(context, made, made->p_values, width));
    made->width = (int32_t)width;
    made->threshold = the_nan();
    made->model = "";
    for (int64_t i = 0; i < width; i++) {
        made->ranks[i] = DROPPED;
        made->scores[i] = made->p_values[i] = the_nan();
    }
    *choice = made;
    return RISQ_OK;
}

risq_status choice_set_model(risq_context *context, column_choice *choice, const void *bytes,
                             int64_t size)
{
    choice->model_size = size;
    return owned_bytes(context, choice, bytes, size, &choice->model);
}

static risq_status list_outputs(risq_context *context, const risq_transformer *transformer,
                                output_list *outputs)
{
    const column_choice *choice = transformer->fitted;
    for (int32_t i = 0; i < choice->width; i++)
        if (choice->ranks[i] == KEPT)
            TRY(add_output(context, outputs, (output_column){.feature = i}));
    return RISQ_OK;
}

risq_status take_kept(risq_context *context, const column_choice *choice, const risq_frame *given,
                      const risq_frame **kept)
{
    risq_frame *made;
    TRY(frame_create(context, given->rows, given->device, &made));
    for (int32_t i = 0; i < choice->width; i++)
        if (choice->ranks[i] == KEPT)
            TRY(frame_add(context, made, given->names[i], given->columns[i]));
    *kept = made;
    return RISQ_OK;
}

static risq_status transform(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *given, const risq_frame **result)
{
    return take_kept(context, transformer->fitted, given, result);
}

/* The dropped columns come back as zeros, of the type of the first that was kept. */
static risq_status invert(risq_context *context, const risq_transformer *transformer,
                          const risq_frame *given, const risq_frame **result)
{
    const column_choice *choice = transformer->fitted;
    bool has_number = given->width > 0 && type_is_number(given->columns[0]->view.type);
    risq_type type = has_number ? given->columns[0]->view.type : RISQ_FLOAT64;
    risq_column *zeros;
    risq_frame *made;
    TRY(column_allocate(context, type, given->rows, &zeros));
    TRY(fill_memory(context, zeros->values->memory, 0, given->rows * type_width(type)));
    TRY(frame_create(context, given->rows, given->device, &made));
    for (int32_t i = 0, kept = 0; i < choice->width; i++)
        TRY(frame_add_numbered(context, made,
                               choice->ranks[i] == KEPT ? given->columns[kept++] : zeros));
    *result = made;
    return RISQ_OK;
}

static risq_status read_features(risq_context *context, const risq_transformer *transformer,
                                 int64_t feature, risq_frame **table)
{
    (void)feature;
    const column_choice *choice = transformer->fitted;
    TRY(attribute_add_values(context, table, "rank", RISQ_INT32, choice->ranks, choice->width));
    TRY(attribute_add_values(context, table, "score", RISQ_FLOAT64, choice->scores, choice->width));
    return attribute_add_values(context, table, "p_value", RISQ_FLOAT64, choice->p_values,
                                choice->width);
}

static risq_status read_threshold(risq_context *context, const risq_transformer *transformer,
                                  int64_t feature, risq_frame **table)
{
    (void)feature;
    const column_choice *choice = transformer->fitted;
    return attribute_add_values(context, table, "threshold", RISQ_FLOAT64, &choice->threshold, 1);
}

static risq_status read_model(risq_context *context, const risq_transformer *transformer,
                              int64_t feature, risq_frame **table)
{
    (void)feature;
    const column_choice *choice = transformer->fitted;
    return attribute_add_values(context, table, "model", RISQ_UINT8, choice->model,
                                choice->model_size);
}

static const transformer_attribute attributes[] = {{"features", false, read_features},
                                                   {"threshold", false, read_threshold},
                                                   {"model", false, read_model},
                                                   {0}};

static risq_status put(risq_context *context, const risq_transformer *transformer, archive *fields)
{
    const column_choice *choice = transformer->fitted;
    TRY(archive_put(context, fields, "ranks", ARCHIVE_INT32, choice->ranks, choice->width));
    TRY(archive_put(context, fields, "scores", ARCHIVE_FLOAT64, choice->scores, choice->width));
    TRY(archive_put(context, fields, "p_values", ARCHIVE_FLOAT64, choice->p_values, choice->width));
    TRY(archive_put(context, fields, "threshold", ARCHIVE_FLOAT64, &choice->threshold, 1));
    return archive_put(context, fields, "model", ARCHIVE_BYTES, choice->model, choice->model_size);
}

static risq_status get(risq_context *context, const risq_transformer *transformer,
                       const archive *fields, const void **fitted)
{
    int64_t width = transformer->schema->width, size = ANY_COUNT;
    const int32_t *ranks;
    const double *saved_scores, *p_values;
    const char *model;
    column_choice *choice;
    TRY(choice_create(context, width, &choice));
    TRY(archive_get(context, fields, "ranks", ARCHIVE_INT32, &ranks, &width));
    TRY(archive_get(context, fields, "scores", ARCHIVE_FLOAT64, &saved_scores, &width));
    TRY(archive_get(context, fields, "p_values", ARCHIVE_FLOAT64, &p_values, &width));
    TRY(archive_get_one(context, fields, "threshold", ARCHIVE_FLOAT64, &choice->threshold));
    TRY(archive_get(context, fields, "model", ARCHIVE_BYTES, &model, &size));
    memcpy(choice->ranks, ranks, (size_t)width * sizeof *ranks);
    memcpy(choice->scores, saved_scores, (size_t)width * sizeof *saved_scores);
    memcpy(choice->p_values, p_values, (size_t)width * sizeof *p_values);
    *fitted = choice;
    return choice_set_model(context, choice, model, size);
}

const transformer_kind select_kind = {
    .name = "select",
    .version = 1,
    .options = &option_table,
    .features = FEATURES_AS_GIVEN,
    .list_outputs = list_outputs,
    .transform = transform,
    .invert = invert,
    .attributes = attributes,
    .put = put,
    .get = get,
};
