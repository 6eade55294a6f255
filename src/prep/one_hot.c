/* The one-hot encoder. Each cell is first looked up as the number of its output, or -1 for none. */
#include <float.h>

#include "metrics/targets.h"
#include "prep/categories.h"
#include "primitives/primitives.h"
#include "risq/preprocessing.h"

static const char *const drop_choices[] = {"none", "first", "if_binary", NULL};
static const char *const unknown_choices[] = {"error", "ignore", "infrequent_if_exist", "warn",
                                              NULL};

static const risq_option one_hot_options[] = {
    CHOICE_OPTION(risq_one_hot_options, dtype, RISQ_FLOAT64, number_type_choices),
    CHOICE_OPTION(risq_one_hot_options, drop, RISQ_DROP_NONE, drop_choices),
    CHOICE_OPTION(risq_one_hot_options, handle_unknown, RISQ_UNKNOWN_ERROR, unknown_choices),
    FLAG_OPTION(risq_one_hot_options, sparse_output, 0),
    REAL_OPTION(risq_one_hot_options, min_frequency, 0, 0, DBL_MAX),
    INTEGER_OPTION(risq_one_hot_options, max_categories, 0, 0, INT32_MAX),
};

static const risq_option_table option_table = {sizeof(risq_one_hot_options),
                                               COUNT_OF(one_hot_options), one_hot_options};

void risq_one_hot_defaults(risq_one_hot_options *options, size_t size)
{
    risq_options_defaults(&option_table, options, size);
}

static category_rules rules_of(const risq_one_hot_options *options)
{
    return (category_rules){options->min_frequency, options->max_categories,
                            .refuses_unknown = options->handle_unknown == RISQ_UNKNOWN_ERROR};
}

static int32_t dropped_group(const feature_categories *feature)
{
    return feature->dropped == NO_CATEGORY ? NO_CATEGORY : feature->groups[feature->dropped];
}

static int32_t output_count(const feature_categories *feature)
{
    return feature->group_count - (feature->dropped != NO_CATEGORY);
}

/* Among the feature's own; NO_CATEGORY if the group has none. */
static int32_t output_of(const feature_categories *feature, int32_t group)
{
    int32_t dropped = dropped_group(feature);
    return group == dropped ? NO_CATEGORY : group - (dropped != NO_CATEGORY && group > dropped);
}

static risq_status drop_listed(risq_context *context, const risq_column *listed,
                               feature_categories *feature)
{
    if (listed->rows != 1)
        return FAIL(context, RISQ_INVALID, "one category can be dropped, not %lld",
                    (long long)listed->rows);
    TRY(column_move(context, listed, RISQ_HOST, &listed));
    bool is_missing = view_is_missing(&listed->view, 0);
    uint64_t code;
    for (int32_t i = 0; !is_missing && i < feature->values->count; i++)
        if (code_of_value(feature->values, i, listed, &code) && code == key_code(&listed->view, 0))
            feature->dropped = i;
    if (is_missing && feature->size > feature->values->count)
        feature->dropped = feature->values->count;
    if (feature->dropped == NO_CATEGORY)
        return FAIL(context, RISQ_INVALID,
                    "the category that was supposed to be dropped was not found in the training "
                    "data");
    if (feature->is_infrequent[feature->dropped])
        return FAIL(context, RISQ_INVALID, "Unable to drop a category because it is infrequent");
    return RISQ_OK;
}

static void drop_first(feature_categories *feature)
{
    for (feature->dropped = 0; feature->groups[feature->dropped] != 0;)
        feature->dropped++;
}

static risq_status fit(risq_context *context, const risq_transformer *encoder,
                       const transformer_lesson *lesson, const void **fitted)
{
    const risq_one_hot_options *options = encoder->options;
    const risq_column *const *listed = lesson->treatment.dropped;
    category_table *table;
    TRY(NEW_OBJECT(context, table));
    TRY(categories_learn(context, lesson, rules_of(options), table));
    for (int64_t i = 0; i < table->width; i++) {
        feature_categories *feature = &table->features[i];
        if (listed && listed[i])
            TRY(locate(context, drop_listed(context, listed[i], feature), "column \"%.200s\"",
                       encoder->schema->names[i]));
        else if (options->drop == RISQ_DROP_FIRST ||
                 (options->drop == RISQ_DROP_IF_BINARY && feature->group_count == 2))
            drop_first(feature);
    }
    *fitted = table;
    return RISQ_OK;
}

static risq_status get(risq_context *context, const risq_transformer *encoder,
                       const archive *fields, const void **fitted)
{
    category_table *table;
    TRY(NEW_OBJECT(context, table));
    *fitted = table;
    return categories_get(context, fields, encoder->schema->width, rules_of(encoder->options),
                          table);
}

static risq_status list_feature(risq_context *context, const feature_categories *feature,
                                int32_t place, output_list *outputs)
{
    for (int32_t i = 0; i < feature->size; i++) {
        const char *category = "nan";
        if (feature->is_infrequent[i] || i == feature->dropped)
            continue;
        if (i < feature->values->count)
            TRY(spell_listed(context, feature->values, i, &category));
        TRY(add_named_output(context, outputs, place, category));
    }
    bool has_infrequent = feature->infrequent_group != NO_CATEGORY &&
                          feature->infrequent_group != dropped_group(feature);
    return has_infrequent ? add_named_output(context, outputs, place, INFREQUENT_NAME) : RISQ_OK;
}

static risq_status list_outputs(risq_context *context, const risq_transformer *encoder,
                                output_list *outputs)
{
    const category_table *table = encoder->fitted;
    for (int32_t i = 0; i < table->width; i++)
        TRY(list_feature(context, &table->features[i], i, outputs));
    return RISQ_OK;
}

static double numbered_output(const feature_categories *feature, int32_t group, int64_t first)
{
    int32_t own = group == NO_CATEGORY ? NO_CATEGORY : output_of(feature, group);
    return own == NO_CATEGORY ? NO_CATEGORY : (double)(first + own);
}

/* With a dropped category, all zeros would pass for that one, so scikit-learn warns then too. */
static risq_status review_unknown(risq_context *context, const risq_transformer *encoder,
                                  const risq_frame *features, const looked_up *found)
{
    int64_t handling = ((const risq_one_hot_options *)encoder->options)->handle_unknown;
    const category_table *table = encoder->fitted;
    bool warns = handling == RISQ_UNKNOWN_WARN;
    for (int64_t i = 0; i < table->width; i++)
        warns |= table->features[i].dropped != NO_CATEGORY;
    if (handling == RISQ_UNKNOWN_ERROR)
        return report_unknown(context, features, found, true,
                              "Set handle_unknown=\"ignore\" to encode them as all zeros.");
    if (!warns)
        return RISQ_OK;
    return report_unknown(context, features, found, false,
                          handling == RISQ_UNKNOWN_IGNORE
                              ? "They are encoded as all zeros."
                              : "They are encoded as infrequent, or else as all zeros.");
}

/* `outputs` gets their count. */
static risq_status number_outputs(risq_context *context, const risq_transformer *encoder,
                                  const risq_frame *features, bool by_rows, looked_up *found,
                                  int64_t *outputs)
{
    const risq_one_hot_options *options = encoder->options;
    const category_table *table = encoder->fitted;
    bool joins_infrequent = options->handle_unknown >= RISQ_UNKNOWN_INFREQUENT;
    category_coding *codings;
    TRY(begin_codings(context, table, &codings));
    *outputs = 0;
    for (int64_t i = 0; i < table->width; *outputs += output_count(&table->features[i++])) {
        const feature_categories *feature = &table->features[i];
        for (int32_t j = 0; j < feature->size; j++)
            codings[i].results[j] = numbered_output(feature, feature->groups[j], *outputs);
        codings[i].unknown = numbered_output(
            feature, joins_infrequent ? feature->infrequent_group : NO_CATEGORY, *outputs);
    }
    TRY(look_up_categories(context, features, codings, RISQ_INT32, by_rows, found));
    return review_unknown(context, encoder, features, found);
}

static risq_status transform(risq_context *context, const risq_transformer *encoder,
                             const risq_frame *features, const risq_frame **result)
{
    const risq_one_hot_options *options = encoder->options;
    const category_table *table = encoder->fitted;
    looked_up found;
    int64_t outputs;
    cell_work work;
    compare_cells_rule *rules;
    TRY(number_outputs(context, encoder, features, false, &found, &outputs));
    TRY(begin_cells(context, features->rows, is_row_major(features), outputs, &work));
    TRY(HOST_SCRATCH(context, rules, outputs));
    for (int64_t i = 0; i < table->width; i++)
        for (int32_t j = 0; j < output_count(&table->features[i]); j++) {
            rules[work.width].wanted = (double)work.width;
            add_cells(&work, found.work.results[i], (risq_type)options->dtype);
        }
    RUN_CELLS(context, &work, compare_cells, rules);
    return frame_of_cells(context, &work, result);
}

static risq_status transform_sparse(risq_context *context, const risq_transformer *encoder,
                                    const risq_frame *features, const risq_column *parts[CSR_PARTS])
{
    risq_type type = (risq_type)((const risq_one_hot_options *)encoder->options)->dtype;
    int64_t cells = features->rows * features->width, outputs;
    if (cells > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "a sparse result holds under 2^31 values. Transform fewer rows at a time.");
    looked_up found;
    int32_t *before, count;
    risq_column *starts, *entries, *ones;
    TRY(number_outputs(context, encoder, features, true, &found, &outputs));
    const int32_t *columns = found.work.results[0]->view.values;
    TRY(SCRATCH(context, before, cells + 1));
    TRY(RUN(context, prep, flag_hot_cells, .columns = columns, .flags = before, .count = cells));
    TRY(prefix_sums(context, before, cells));
    TRY(DOWNLOAD(context, &count, before + cells, 1));
    TRY(column_allocate(context, RISQ_INT32, features->rows + 1, &starts));
    TRY(column_allocate(context, RISQ_INT32, count, &entries));
    TRY(column_allocate(context, type, count, &ones));
    parts[CSR_STARTS] = starts;
    parts[CSR_COLUMNS] = entries;
    parts[CSR_VALUES] = ones;
    return RUN(context, prep, finish_hot_rows, .columns = columns, .before = before,
               .features = features->width, .starts = starts->values->memory,
               .entries = entries->values->memory, .ones = {ones->values->memory, 1, type},
               .count = features->rows + 1);
}

/* All of a rule but where things are on the device. `choices` gets one for each of its outputs. */
static risq_status reverse_feature(risq_context *context, const risq_one_hot_options *options,
                                   const feature_categories *feature, int32_t *choices,
                                   find_hot_cells_rule *rule)
{
    int32_t *by_group;
    TRY(choose_for_groups(context, feature, &by_group));
    bool zeros_are_unknown =
        options->handle_unknown == RISQ_UNKNOWN_IGNORE ||
        (options->handle_unknown != RISQ_UNKNOWN_ERROR && feature->infrequent_group == NO_CATEGORY);
    rule->count = output_count(feature);
    rule->if_none = zeros_are_unknown ? special_choice(feature, CHOOSE_MISSING) : NO_CATEGORY;
    for (int32_t group = 0; group < feature->group_count; group++) {
        int32_t output = output_of(feature, group);
        *(output == NO_CATEGORY ? &rule->if_none : &choices[output]) = by_group[group];
    }
    return RISQ_OK;
}

static risq_status find_choices(risq_context *context, const risq_transformer *encoder,
                                const risq_frame *hot, looked_up *found)
{
    const category_table *table = encoder->fitted;
    const risq_column unread = {0};
    const column_view *views;
    find_hot_cells_rule *rules;
    int32_t *choices;
    TRY(HOST_SCRATCH(context, rules, table->width));
    TRY(HOST_SCRATCH(context, choices, hot->width));
    for (int64_t i = 0, first = 0; i < table->width; first += rules[i++].count)
        TRY(reverse_feature(context, encoder->options, &table->features[i], choices + first,
                            &rules[i]));
    TRY(UPLOAD(context, choices, choices, hot->width));
    TRY(upload_views(context, hot, NULL, hot->width, &views));
    TRY(ZEROED_SCRATCH(context, found->faults, table->width));
    TRY(begin_cells(context, hot->rows, false, table->width, &found->work));
    for (int64_t i = 0, first = 0; i < table->width; first += rules[i++].count) {
        add_cells(&found->work, &unread, RISQ_INT32);
        rules[i].views = views + first;
        rules[i].choices = choices + first;
        rules[i].fault = found->faults + i;
    }
    RUN_CELLS(context, &found->work, find_hot_cells, rules);
    return RISQ_OK;
}

static risq_status invert(risq_context *context, const risq_transformer *encoder,
                          const risq_frame *hot, const risq_frame **result)
{
    looked_up found;
    int64_t feature, row;
    for (int64_t i = 0; i < hot->width; i++)
        TRY(locate(context, require_numbers(context, hot->columns[i], "its values", hot->rows),
                   "column \"%.200s\"", hot->names[i]));
    TRY(find_choices(context, encoder, hot, &found));
    TRY(find_fault(context, &found, &feature, &row));
    if (feature >= 0)
        return FAIL_AT_ROW(
            context, row,
            "row {row} can not be inverted: it is all zeros for \"%.200s\", which this "
            "encoder never gives",
            encoder->schema->names[feature]);
    return take_choices(context, encoder->fitted, &found.work, result);
}

static const transformer_attribute attributes[] = {{"categories", true, categories_read}, {0}};

const transformer_kind one_hot_kind = {
    .name = "one_hot",
    .version = 1,
    .options = &option_table,
    .features = FEATURES_AS_GIVEN,
    .takes_categories = true,
    .takes_dropped = true,
    .cell_seconds = 1.5e-8,
    .fit = fit,
    .list_outputs = list_outputs,
    .transform = transform,
    .transform_sparse = transform_sparse,
    .invert = invert,
    .attributes = attributes,
    .put = categories_put,
    .get = get,
};
