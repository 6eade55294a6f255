/* The imputer. Each feature has a list of one value, its filling, or of none if it is left out. */
#include "core/numbers.h"
#include "frame/distinct.h"
#include "metrics/targets.h"
#include "prep/filling.h"
#include "prep/kind.h"
#include "prep/sorted.h"
#include "prep/values.h"
#include "risq/preprocessing.h"

static const char *const strategies[] = {"mean", "median", "most_frequent", "constant", NULL};

static const risq_option imputer_options[] = {
    CHOICE_OPTION(risq_imputer_options, strategy, RISQ_IMPUTE_MEAN, strategies),
    TEXT_OPTION(risq_imputer_options, missing_values),
    TEXT_OPTION(risq_imputer_options, fill_value),
    FLAG_OPTION(risq_imputer_options, add_indicator, 0),
    FLAG_OPTION(risq_imputer_options, keep_empty_features, 0),
};

static const risq_option_table option_table = {sizeof(risq_imputer_options),
                                               COUNT_OF(imputer_options), imputer_options};

void risq_imputer_defaults(risq_imputer_options *options, size_t size)
{
    risq_options_defaults(&option_table, options, size);
}

typedef struct fitted_imputer {
    object base;
    value_list *fills;
    uint8_t *has_indicator;
} fitted_imputer;

static bool takes_only_numbers(const risq_imputer_options *options)
{
    return options->strategy <= RISQ_IMPUTE_MEDIAN;
}

/* A list of the value that a text stands for in a column: itself in text, and otherwise a number.
 * It is empty if the text is no number. */
static risq_status read_constant(risq_context *context, void *owner, const char *text, bool as_text,
                                 value_list *list)
{
    if (as_text) {
        TRY(values_create(context, owner, RISQ_TEXT, NULL, 1, list));
        return owned_text(context, owner, text, &list->texts[0]);
    }
    uint64_t whole;
    double real;
    char *end;
    bool is_whole = read_plain_integer(text, (int64_t)strlen(text), false, &whole);
    TRY(parse_real(context, text, &end, &real));
    TRY(values_create(context, owner, is_whole ? RISQ_INT64 : RISQ_FLOAT64, NULL, 1, list));
    list->words[0] = is_whole ? whole : bits_of(real);
    list->count = end != text && !*end;
    return RISQ_OK;
}

static risq_status mask_column(risq_context *context, const char *marker,
                               const risq_column **column)
{
    if ((*column)->view.type != RISQ_TEXT) {
        value_list number;
        TRY(read_constant(context, scope_owner(context), marker, false, &number));
        return number.count
                   ? mask_value(context, real_of_word(number.type, number.words[0]), column)
                   : RISQ_OK;
    }
    int32_t entry = dictionary_find((*column)->dictionary, marker, (int64_t)strlen(marker));
    risq_column *retyped;
    TRY(column_share(context, *column, &retyped));
    retyped->view.type = RISQ_INT32;
    *column = retyped;
    TRY(mask_value(context, entry, column));
    TRY(column_share(context, *column, &retyped));
    retyped->view.type = RISQ_TEXT;
    *column = retyped;
    return RISQ_OK;
}

/* Checks the columns' types, and makes `missing_values` null. */
static risq_status read_features(risq_context *context, const risq_imputer_options *options,
                                 const risq_frame *given, const risq_frame **features)
{
    risq_frame *made;
    TRY(frame_create(context, given->rows, given->device, &made));
    for (int64_t i = 0; i < given->width; i++) {
        const risq_column *column = given->columns[i];
        risq_type type = column->view.type;
        if ((takes_only_numbers(options) && !type_is_number(type)) ||
            (options->strategy == RISQ_IMPUTE_CONSTANT && type_is_time(type)))
            return FAIL(context, RISQ_INVALID,
                        "Cannot use %s strategy with non-numeric data: column \"%.200s\" is %s. "
                        "Set columns=\"numbers\", or strategy=\"most_frequent\".",
                        strategies[options->strategy], given->names[i], type_name(type));
        if (options->missing_values)
            TRY(mask_column(context, options->missing_values, &column));
        TRY(frame_add(context, made, given->names[i], column));
    }
    *features = made;
    return RISQ_OK;
}

/* A column with no values has whatever type its library gave it, so a text may fill it. */
static risq_status choose_constant(risq_context *context, const risq_imputer_options *options,
                                   const risq_column *column, bool is_empty, void *owner,
                                   value_list *fill)
{
    bool is_text = column->view.type == RISQ_TEXT;
    const char *text = options->strategy == RISQ_IMPUTE_CONSTANT ? options->fill_value : NULL;
    text = text ? text : is_text ? "missing_value" : "0";
    TRY(read_constant(context, owner, text, is_text, fill));
    if (fill->count == 0 && !is_empty)
        return FAIL(context, RISQ_INVALID,
                    "it holds numbers, and fill_value is \"%.100s\". Give a number, or set "
                    "columns=\"text\".",
                    text);
    return fill->count ? RISQ_OK : read_constant(context, owner, text, true, fill);
}

static bool text_precedes(const risq_column *column, uint64_t code, uint64_t other)
{
    text_count texts[2];
    for (int i = 0; i < 2; i++)
        texts[i].bytes = dictionary_entry(
            column->dictionary, (int32_t)word_of_code(RISQ_TEXT, i ? other : code), &texts[i].size);
    return compare_bytes(&texts[0], &texts[1]) < 0;
}

static uint64_t commonest_text(const risq_column *column, const value_counts *seen)
{
    int32_t best = 0;
    for (int32_t i = 1; i < seen->count; i++)
        if (seen->rows[i] > seen->rows[best] ||
            (seen->rows[i] == seen->rows[best] &&
             text_precedes(column, seen->codes[i], seen->codes[best])))
            best = i;
    return seen->codes[best];
}

/* Codes are not in the order of their texts, so ties among those are settled on the host. */
static risq_status find_commonest(risq_context *context, const risq_frame *features,
                                  const column_statistics *ranges, bool of_texts, uint64_t *codes)
{
    risq_frame *part;
    column_statistics *own_ranges;
    value_counts *counts;
    uint64_t *found;
    TRY(frame_create(context, features->rows, features->device, &part));
    TRY(HOST_SCRATCH(context, own_ranges, features->width));
    TRY(HOST_SCRATCH(context, counts, features->width));
    TRY(HOST_SCRATCH(context, found, features->width));
    for (int64_t i = 0; i < features->width; i++)
        if ((features->columns[i]->view.type == RISQ_TEXT) == of_texts) {
            own_ranges[part->width] = ranges[i];
            TRY(frame_add(context, part, features->names[i], features->columns[i]));
        }
    TRY(of_texts ? count_values(context, part, own_ranges, counts)
                 : find_modes(context, part, own_ranges, found));
    for (int64_t i = 0; i < part->width; i++) {
        int64_t place;
        TRY(frame_place(context, features, part->names[i], &place));
        codes[place] = of_texts ? commonest_text(part->columns[i], &counts[i]) : found[i];
    }
    return RISQ_OK;
}

/* `codes` gets each column's statistic: a mean or a median as the code of a float64. */
static risq_status find_statistics(risq_context *context, int64_t strategy,
                                   const risq_frame *features, column_statistics **ranges,
                                   uint64_t *codes)
{
    static const statistics_depth depths[] = {UP_TO_MEAN, UP_TO_FINITE_RANGE, UP_TO_RANGE,
                                              UP_TO_RANGE};
    double *medians;
    TRY(measure_columns(context, features, NULL, depths[strategy], ranges));
    if (strategy == RISQ_IMPUTE_MOST_FREQUENT) {
        TRY(find_commonest(context, features, *ranges, false, codes));
        return find_commonest(context, features, *ranges, true, codes);
    }
    TRY(HOST_SCRATCH(context, medians, features->width));
    if (strategy == RISQ_IMPUTE_MEDIAN)
        TRY(find_medians(context, features, *ranges, medians));
    for (int64_t i = 0; i < features->width; i++)
        codes[i] = ordered_bits(strategy == RISQ_IMPUTE_MEDIAN ? medians[i] : (*ranges)[i].mean);
    return RISQ_OK;
}

static risq_status choose_fill(risq_context *context, const risq_imputer_options *options,
                               const risq_column *column, bool is_empty, uint64_t statistic,
                               fitted_imputer *fitted, value_list *fill)
{
    static const risq_column real = {.view.type = RISQ_FLOAT64};
    if (is_empty && !options->keep_empty_features)
        return RISQ_OK;
    if (is_empty || options->strategy == RISQ_IMPUTE_CONSTANT)
        return choose_constant(context, options, column, is_empty, fitted, fill);
    return values_of_codes(context, fitted, takes_only_numbers(options) ? &real : column,
                           &statistic, 1, fill);
}

static void warn_of_empty(risq_context *context, const risq_frame *features,
                          const fitted_imputer *fitted)
{
    int64_t count = 0, first = 0;
    for (int64_t i = 0; i < features->width; i++)
        if (fitted->fills[i].count == 0 && count++ == 0)
            first = i;
    if (count > 0)
        warn(context,
             "Skipping features without any observed values: \"%.200s\"%s. Set "
             "keep_empty_features to keep them.",
             features->names[first], count > 1 ? " and others" : "");
}

static risq_status fit(risq_context *context, const risq_transformer *imputer,
                       const transformer_lesson *lesson, const void **fitted)
{
    const risq_imputer_options *options = imputer->options;
    const risq_frame *features;
    column_statistics *ranges;
    uint64_t *statistics;
    fitted_imputer *made;
    TRY(read_features(context, options, lesson->set.features, &features));
    TRY(HOST_SCRATCH(context, statistics, features->width));
    TRY(find_statistics(context, options->strategy, features, &ranges, statistics));
    TRY(NEW_OBJECT(context, made));
    TRY(OWNED_ARRAY(context, made, made->fills, features->width));
    TRY(OWNED_ARRAY(context, made, made->has_indicator, features->width));
    for (int64_t i = 0; i < features->width; i++) {
        made->has_indicator[i] = options->add_indicator && ranges[i].present < features->rows;
        TRY(locate(context,
                   choose_fill(context, options, features->columns[i], ranges[i].present == 0,
                               statistics[i], made, &made->fills[i]),
                   "column \"%.200s\"", features->names[i]));
    }
    warn_of_empty(context, features, made);
    *fitted = made;
    return RISQ_OK;
}

static risq_status list_outputs(risq_context *context, const risq_transformer *imputer,
                                output_list *outputs)
{
    const fitted_imputer *fitted = imputer->fitted;
    for (int32_t i = 0; i < imputer->schema->width; i++)
        if (fitted->fills[i].count)
            TRY(add_output(context, outputs, (output_column){.feature = i}));
    for (int32_t i = 0; i < imputer->schema->width; i++)
        if (fitted->has_indicator[i])
            TRY(add_output(context, outputs,
                           (output_column){i, "missingindicator_", .goes_last = true}));
    return RISQ_OK;
}

static risq_status transform(risq_context *context, const risq_transformer *imputer,
                             const risq_frame *given, const risq_frame **result)
{
    const fitted_imputer *fitted = imputer->fitted;
    const risq_frame *features;
    filling work;
    TRY(read_features(context, imputer->options, given, &features));
    TRY(begin_filling(context, features, 2 * features->width, &work));
    for (int64_t i = 0; i < features->width; i++)
        if (fitted->fills[i].count)
            TRY(locate(context,
                       add_filled(context, &work, features->columns[i], &fitted->fills[i],
                                  takes_only_numbers(imputer->options)),
                       "column \"%.200s\"", features->names[i]));
    for (int64_t i = 0; i < features->width; i++)
        if (fitted->has_indicator[i])
            add_indicator(&work, features->columns[i]);
    return finish_filling(context, &work, result);
}

/* Makes the column null where the indicator is 1. */
static risq_status unfill(risq_context *context, const risq_column *indicator,
                          const risq_column **column)
{
    int64_t nulls = 0;
    risq_column *shared;
    TRY(require_numbers(context, indicator, "indicators", indicator->rows));
    if ((*column)->view.validity)
        TRY(column_count_missing(context, *column, BIT_IS_VALID, &nulls));
    if (nulls > 0)
        return FAIL(context, RISQ_INVALID, "it has nulls, and so is not the imputer's result");
    TRY(mask_value(context, 1, &indicator));
    TRY(column_share(context, *column, &shared));
    *column = shared;
    return column_share_validity(context, shared, indicator);
}

/* Writes `missing_values` for the nulls of each column that can hold it. */
static risq_status restore_markers(risq_context *context, const char *marker,
                                   const risq_frame **frame)
{
    filling work;
    TRY(begin_filling(context, *frame, (*frame)->width, &work));
    for (int64_t i = 0; i < (*frame)->width; i++) {
        const risq_column *column = (*frame)->columns[i];
        value_list fill;
        TRY(read_constant(context, scope_owner(context), marker, column->view.type == RISQ_TEXT,
                          &fill));
        if (fill.count && !type_is_time(column->view.type))
            TRY(add_filled(context, &work, column, &fill, false));
        else
            add_unchanged(&work, column);
    }
    return finish_filling(context, &work, frame);
}

static risq_status invert(risq_context *context, const risq_transformer *imputer,
                          const risq_frame *given, const risq_frame **result)
{
    const risq_imputer_options *options = imputer->options;
    const fitted_imputer *fitted = imputer->fitted;
    if (!options->add_indicator)
        return FAIL(context, RISQ_INVALID,
                    "an imputer has an inverse only with add_indicator=True, which says what was "
                    "missing");
    int64_t filled = 0, indicator = 0;
    risq_frame *made;
    for (int64_t i = 0; i < imputer->schema->width; i++)
        indicator += fitted->fills[i].count;
    TRY(frame_create(context, given->rows, given->device, &made));
    for (int64_t i = 0; i < imputer->schema->width; indicator += fitted->has_indicator[i++] != 0) {
        risq_column *nulls = NULL;
        if (!fitted->fills[i].count)
            TRY(column_of_nulls(context, given->rows, &nulls));
        const risq_column *column = nulls ? nulls : given->columns[filled++];
        if (!nulls && fitted->has_indicator[i])
            TRY(locate(context, unfill(context, given->columns[indicator], &column),
                       "column \"%.200s\"", imputer->schema->names[i]));
        TRY(frame_add_numbered(context, made, column));
    }
    *result = made;
    return options->missing_values ? restore_markers(context, options->missing_values, result)
                                   : RISQ_OK;
}

static risq_status read_statistics(risq_context *context, const risq_transformer *imputer,
                                   int64_t feature, risq_frame **table)
{
    (void)feature;
    const fitted_imputer *fitted = imputer->fitted;
    int64_t width = imputer->schema->width;
    double *numbers;
    const char **texts;
    risq_column *column;
    TRY(HOST_SCRATCH(context, numbers, width));
    TRY(HOST_SCRATCH(context, texts, width));
    for (int64_t i = 0; i < width; i++) {
        const value_list *fill = &fitted->fills[i];
        bool is_number = fill->count && type_is_number(fill->type);
        numbers[i] = is_number ? real_of_word(fill->type, fill->words[0]) : the_nan();
        if (fill->count && !is_number)
            TRY(spell_listed(context, fill, 0, &texts[i]));
    }
    TRY(attribute_add_values(context, table, "number", RISQ_FLOAT64, numbers, width));
    TRY(column_of_texts(context, texts, width, &column));
    TRY(attribute_add(context, table, "text", column));
    return attribute_add_values(context, table, "has_indicator", RISQ_BOOL, fitted->has_indicator,
                                width);
}

static risq_status put(risq_context *context, const risq_transformer *imputer, archive *fields)
{
    const fitted_imputer *fitted = imputer->fitted;
    int64_t width = imputer->schema->width;
    TRY(values_put(context, fitted->fills, width, "fill", fields));
    return archive_put(context, fields, "has_indicator", ARCHIVE_BYTES, fitted->has_indicator,
                       width);
}

static risq_status get(risq_context *context, const risq_transformer *imputer,
                       const archive *fields, const void **fitted)
{
    int64_t width = imputer->schema->width;
    fitted_imputer *made;
    TRY(NEW_OBJECT(context, made));
    TRY(values_get(context, made, fields, "fill", width, &made->fills));
    for (int64_t i = 0; i < width; i++)
        if (made->fills[i].count > 1)
            return FAIL(context, RISQ_INVALID, "a feature has several fillings");
    *fitted = made;
    return archive_get(context, fields, "has_indicator", ARCHIVE_BYTES, &made->has_indicator,
                       &width);
}

static const transformer_attribute attributes[] = {{"statistics", false, read_statistics}, {0}};

const transformer_kind imputer_kind = {
    .name = "imputer",
    .version = 1,
    .options = &option_table,
    .features = FEATURES_AS_GIVEN,
    .cell_seconds = 6e-9,
    .fit = fit,
    .list_outputs = list_outputs,
    .transform = transform,
    .invert = invert,
    .attributes = attributes,
    .put = put,
    .get = get,
};
