/* The ordinal encoder, and the label encoder, which is one with fixed options. */
#include <float.h>

#include "prep/categories.h"
#include "risq/preprocessing.h"

static const char *const unknown_choices[] = {"error", "use_encoded_value", NULL};

static const risq_option ordinal_options[] = {
    CHOICE_OPTION(risq_ordinal_options, dtype, RISQ_FLOAT64, number_type_choices),
    CHOICE_OPTION(risq_ordinal_options, handle_unknown, 0, unknown_choices),
    INTEGER_OPTION(risq_ordinal_options, unknown_value, RISQ_NAN_CODE, RISQ_NAN_CODE, INT32_MAX),
    INTEGER_OPTION(risq_ordinal_options, encoded_missing_value, RISQ_NAN_CODE, RISQ_NAN_CODE,
                   INT32_MAX),
    REAL_OPTION(risq_ordinal_options, min_frequency, 0, 0, DBL_MAX),
    INTEGER_OPTION(risq_ordinal_options, max_categories, 0, 0, INT32_MAX),
};

static const risq_option_table ordinal_table = {sizeof(risq_ordinal_options),
                                                COUNT_OF(ordinal_options), ordinal_options};
static const risq_option_table label_table = {sizeof(size_t), 0, ordinal_options};

static const risq_ordinal_options label_options = {.dtype = RISQ_INT64};

void risq_ordinal_defaults(risq_ordinal_options *options, size_t size)
{
    risq_options_defaults(&ordinal_table, options, size);
}

static bool is_label(const risq_transformer *encoder)
{
    return encoder->kind == &label_kind;
}

static const risq_ordinal_options *options_of(const risq_transformer *encoder)
{
    return is_label(encoder) ? &label_options : encoder->options;
}

static category_rules rules_of(const risq_transformer *encoder)
{
    const risq_ordinal_options *options = options_of(encoder);
    return (category_rules){options->min_frequency, options->max_categories,
                            .sets_missing_apart = !is_label(encoder),
                            .refuses_unknown = !options->handle_unknown};
}

static double real_of_code(int64_t code)
{
    return code == RISQ_NAN_CODE ? the_nan() : (double)code;
}

static bool encodes_missing(const feature_categories *feature)
{
    return feature->groups[feature->size - 1] == NO_CATEGORY;
}

static risq_status check_code(risq_context *context, const feature_categories *feature,
                              risq_type type, const char *name, int64_t code)
{
    if (!type_holds(type, real_of_code(code)))
        return FAIL(context, RISQ_INVALID,
                    "%s is %.10g, which dtype %s cannot hold. Change one of them.", name,
                    real_of_code(code), type_name(type));
    if (code >= 0 && code < feature->group_count)
        return FAIL(context, RISQ_INVALID,
                    "%s is %lld, which is already used to encode a known category. Take -1.", name,
                    (long long)code);
    return RISQ_OK;
}

static risq_status check_feature(risq_context *context, const risq_ordinal_options *options,
                                 const feature_categories *feature)
{
    risq_type type = (risq_type)options->dtype;
    if (!type_holds(type, MAX(feature->group_count - 1, 0)) ||
        (type == RISQ_FLOAT32 && feature->group_count > 1 << FLT_MANT_DIG))
        return FAIL(context, RISQ_INVALID, "dtype %s cannot number its %d categories. Widen it.",
                    type_name(type), feature->group_count);
    if (options->handle_unknown)
        TRY(check_code(context, feature, type, "unknown_value", options->unknown_value));
    if (encodes_missing(feature))
        TRY(check_code(context, feature, type, "encoded_missing_value",
                       options->encoded_missing_value));
    return RISQ_OK;
}

static risq_status check_codes(risq_context *context, const risq_transformer *encoder,
                               const category_table *table)
{
    for (int64_t i = 0; i < table->width; i++)
        TRY(locate(context, check_feature(context, options_of(encoder), &table->features[i]),
                   "column \"%.200s\"", encoder->schema->names[i]));
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const risq_transformer *encoder,
                       const transformer_lesson *lesson, const void **fitted)
{
    const risq_ordinal_options *options = options_of(encoder);
    if (!is_label(encoder) && !options->handle_unknown && options->unknown_value != RISQ_NAN_CODE)
        return FAIL(context, RISQ_INVALID,
                    "unknown_value is only for handle_unknown=\"use_encoded_value\"");
    category_table *table;
    TRY(NEW_OBJECT(context, table));
    TRY(categories_learn(context, lesson, rules_of(encoder), table));
    *fitted = table;
    return check_codes(context, encoder, table);
}

static risq_status get(risq_context *context, const risq_transformer *encoder,
                       const archive *fields, const void **fitted)
{
    category_table *table;
    TRY(NEW_OBJECT(context, table));
    TRY(categories_get(context, fields, encoder->schema->width, rules_of(encoder), table));
    *fitted = table;
    return check_codes(context, encoder, table);
}

static risq_status transform(risq_context *context, const risq_transformer *encoder,
                             const risq_frame *features, const risq_frame **result)
{
    const risq_ordinal_options *options = options_of(encoder);
    const category_table *table = encoder->fitted;
    category_coding *codings;
    looked_up found;
    TRY(begin_codings(context, table, &codings));
    for (int64_t i = 0; i < table->width; i++) {
        const feature_categories *feature = &table->features[i];
        for (int32_t j = 0; j < feature->size; j++)
            codings[i].results[j] = feature->groups[j] == NO_CATEGORY
                                        ? real_of_code(options->encoded_missing_value)
                                        : feature->groups[j];
        codings[i].unknown = options->handle_unknown ? real_of_code(options->unknown_value) : 0;
    }
    TRY(look_up_categories(context, features, codings, (risq_type)options->dtype,
                           is_row_major(features), &found));
    if (!options->handle_unknown)
        TRY(report_unknown(context, features, &found, true,
                           is_label(encoder) ? "y contains previously unseen labels."
                                             : "Set handle_unknown=\"use_encoded_value\" and "
                                               "unknown_value to let them through."));
    return frame_of_cells(context, &found.work, result);
}

static void add_missing_code(int64_t code, int32_t choice, value_list *codes,
                             category_coding *coding)
{
    coding->knows_missing |= code == RISQ_NAN_CODE;
    if (code != RISQ_NAN_CODE) {
        codes->words[codes->count] = (uint64_t)code;
        coding->results[codes->count++] = choice;
    }
    coding->results[codes->count] = choice;
}

/* The codes are looked up as categories are, and give choices. */
static risq_status reverse_coding(risq_context *context, const risq_ordinal_options *options,
                                  const feature_categories *feature, category_coding *coding)
{
    int64_t room = (int64_t)feature->group_count + 3;
    int32_t *choices, missing = special_choice(feature, CHOOSE_MISSING);
    value_list *codes;
    TRY(choose_for_groups(context, feature, &choices));
    TRY(HOST_SCRATCH(context, codes, 1));
    TRY(HOST_SCRATCH(context, coding->results, room));
    TRY(values_create(context, scope_owner(context), RISQ_INT64, NULL, room, codes));
    coding->values = codes;
    for (codes->count = 0; codes->count < feature->group_count; codes->count++) {
        codes->words[codes->count] = (uint64_t)codes->count;
        coding->results[codes->count] = choices[codes->count];
    }
    if (options->handle_unknown)
        add_missing_code(options->unknown_value, missing, codes, coding);
    if (encodes_missing(feature))
        add_missing_code(options->encoded_missing_value, missing, codes, coding);
    return RISQ_OK;
}

static risq_status invert(risq_context *context, const risq_transformer *encoder,
                          const risq_frame *codes, const risq_frame **result)
{
    const category_table *table = encoder->fitted;
    category_coding *codings;
    looked_up found;
    TRY(HOST_SCRATCH(context, codings, table->width));
    for (int64_t i = 0; i < table->width; i++)
        TRY(reverse_coding(context, options_of(encoder), &table->features[i], &codings[i]));
    TRY(look_up_categories(context, codes, codings, RISQ_INT32, false, &found));
    TRY(report_unknown(context, codes, &found, true, "The encoder gives no such code."));
    return take_choices(context, table, &found.work, result);
}

static const transformer_attribute attributes[] = {{"categories", true, categories_read}, {0}};

#define ORDINAL_METHODS                                                                            \
    .version = 1, .features = FEATURES_AS_GIVEN, .takes_categories = true, .cell_seconds = 1.5e-8, \
    .fit = fit, .transform = transform, .invert = invert, .attributes = attributes,                \
    .put = categories_put, .get = get

const transformer_kind ordinal_kind = {"ordinal", .options = &ordinal_table, ORDINAL_METHODS};
const transformer_kind label_kind = {"label", .options = &label_table, ORDINAL_METHODS};
