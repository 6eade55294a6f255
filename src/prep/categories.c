/* Learning and saving categories. */
#include "prep/categories.h"

#include <stdlib.h>

#include "frame/distinct.h"
#include "prep/sorted.h"
#include "primitives/primitives.h"

const char *const number_type_choices[] = {"bool",   "int8",    "int16",   "int32",
                                           "int64",  "uint8",   "uint16",  "uint32",
                                           "uint64", "float32", "float64", NULL};

/* Reorders the counts of a text column by the texts' bytes. */
static risq_status order_texts(risq_context *context, const risq_column *column, value_counts *seen)
{
    text_count *texts;
    TRY(HOST_SCRATCH(context, texts, seen->count));
    for (int32_t i = 0; i < seen->count; i++) {
        int32_t entry = (int32_t)word_of_code(RISQ_TEXT, seen->codes[i]);
        texts[i].bytes = dictionary_entry(column->dictionary, entry, &texts[i].size);
        texts[i].rows = seen->rows[i];
    }
    qsort(texts, (size_t)seen->count, sizeof *texts, compare_bytes);
    for (int32_t i = 0; i < seen->count; i++) {
        int32_t entry = dictionary_find(column->dictionary, texts[i].bytes, texts[i].size);
        seen->codes[i] = (uint64_t)entry ^ SIGN_BIT;
        seen->rows[i] = (int32_t)texts[i].rows;
    }
    return RISQ_OK;
}

typedef struct feature_sighting {
    const risq_column *column;
    value_counts seen;
    int32_t missing_rows;
    const risq_column *listed; /* NULL unless the caller chose the categories */
} feature_sighting;

static int32_t rows_holding(const feature_sighting *sighting, const value_list *values,
                            int32_t place)
{
    const value_counts *seen = &sighting->seen;
    uint64_t code;
    if (!code_of_value(values, place, sighting->column, &code))
        return 0;
    const uint64_t *found =
        bsearch(&code, seen->codes, (size_t)seen->count, sizeof code, compare_words);
    return found ? seen->rows[found - seen->codes] : 0;
}

/* Sets a feature's values and size. `rows` gets each category's, in the scope. */
static risq_status list_categories(risq_context *context, feature_sighting *sighting,
                                   category_table *table, int64_t feature, int32_t **rows)
{
    value_list *values = &table->lists[feature];
    value_counts *seen = &sighting->seen;
    bool has_missing = sighting->missing_rows > 0;
    if (sighting->listed) {
        TRY(locate(context,
                   values_of_column(context, table, sighting->listed, values, &has_missing),
                   "its categories"));
        TRY(require_comparable(context, values, sighting->column));
    } else {
        if (sighting->column->view.type == RISQ_TEXT)
            TRY(order_texts(context, sighting->column, seen));
        TRY(values_of_codes(context, table, sighting->column, seen->codes, seen->count, values));
    }
    if (values->count + has_missing == 0)
        return FAIL(context, RISQ_INVALID, "its list of categories is empty");
    table->features[feature] =
        (feature_categories){values, values->count + has_missing, .dropped = NO_CATEGORY};
    TRY(HOST_SCRATCH(context, *rows, (int64_t)values->count + 1));
    for (int32_t i = 0; i < values->count; i++)
        (*rows)[i] = sighting->listed ? rows_holding(sighting, values, i) : seen->rows[i];
    (*rows)[values->count] = sighting->missing_rows;
    return RISQ_OK;
}

static int32_t grouped_count(const feature_categories *feature, category_rules rules)
{
    return rules.sets_missing_apart ? feature->values->count : feature->size;
}

/* Of equally rare categories, the earlier ones become infrequent first. */
static risq_status mark_infrequent(risq_context *context, const int32_t *rows, int64_t all_rows,
                                   category_rules rules, feature_categories *feature)
{
    int32_t count = grouped_count(feature, rules), frequent = 0;
    double fewest = rules.min_frequency * (rules.min_frequency < 1 ? (double)all_rows : 1);
    for (int32_t i = 0; i < count; i++) {
        feature->is_infrequent[i] = rows[i] < fewest;
        frequent += rows[i] >= fewest;
    }
    if (rules.max_categories == 0 || frequent < rules.max_categories)
        return RISQ_OK;
    uint64_t *ranks;
    TRY(HOST_SCRATCH(context, ranks, count));
    for (int32_t i = 0; i < count; i++)
        ranks[i] = (uint64_t)rows[i] << 32 | (uint32_t)i;
    qsort(ranks, (size_t)count, sizeof *ranks, compare_words);
    for (int32_t i = 0; i <= count - rules.max_categories; i++)
        feature->is_infrequent[(uint32_t)ranks[i]] = true;
    return RISQ_OK;
}

static risq_status form_groups(risq_context *context, category_table *table, category_rules rules,
                               feature_categories *feature)
{
    int32_t count = grouped_count(feature, rules);
    TRY(OWNED_ARRAY(context, table, feature->groups, feature->size));
    for (int32_t i = 0; i < feature->size; i++)
        feature->groups[i] =
            i >= count || feature->is_infrequent[i] ? NO_CATEGORY : feature->group_count++;
    feature->infrequent_group = feature->group_count < count ? feature->group_count++ : NO_CATEGORY;
    for (int32_t i = 0; i < count; i++)
        if (feature->is_infrequent[i])
            feature->groups[i] = feature->infrequent_group;
    return RISQ_OK;
}

static risq_status learn_feature(risq_context *context, feature_sighting *sighting,
                                 category_rules rules, category_table *table, int64_t place)
{
    feature_categories *feature = &table->features[place];
    int32_t *rows;
    TRY(list_categories(context, sighting, table, place, &rows));
    TRY(OWNED_ARRAY(context, table, feature->is_infrequent, feature->size));
    TRY(mark_infrequent(context, rows, sighting->column->rows, rules, feature));
    return form_groups(context, table, rules, feature);
}

static risq_status require_covered(risq_context *context, const risq_frame *features,
                                   const category_table *table)
{
    category_coding *codings;
    looked_up found;
    TRY(begin_codings(context, table, &codings));
    TRY(look_up_categories(context, features, codings, RISQ_BOOL, is_row_major(features), &found));
    return report_unknown(context, features, &found, true,
                          "Add it to `categories`, or set handle_unknown.");
}

risq_status categories_learn(risq_context *context, const transformer_lesson *lesson,
                             category_rules rules, category_table *table)
{
    const risq_frame *features = lesson->set.features;
    const risq_column *const *listed = lesson->treatment.categories;
    column_statistics *ranges;
    value_counts *counts;
    table->width = features->width;
    TRY(OWNED_ARRAY(context, table, table->lists, table->width));
    TRY(OWNED_ARRAY(context, table, table->features, table->width));
    TRY(HOST_SCRATCH(context, counts, table->width));
    TRY(measure_columns(context, features, NULL, UP_TO_RANGE, &ranges));
    TRY(count_values(context, features, ranges, counts));
    for (int64_t i = 0; i < table->width; i++) {
        feature_sighting sighting = {features->columns[i], counts[i],
                                     (int32_t)(features->rows - ranges[i].present),
                                     listed ? listed[i] : NULL};
        TRY(locate(context, learn_feature(context, &sighting, rules, table, i), "column \"%.200s\"",
                   features->names[i]));
    }
    return listed && rules.refuses_unknown ? require_covered(context, features, table) : RISQ_OK;
}

risq_status categories_read(risq_context *context, const risq_transformer *encoder, int64_t feature,
                            risq_frame **table)
{
    const feature_categories *own = &((const category_table *)encoder->fitted)->features[feature];
    const risq_column *column;
    uint8_t *is_dropped;
    TRY(column_of_values(context, own->values, NULL, own->size > own->values->count, &column));
    TRY(attribute_add(context, table, "category", column));
    TRY(attribute_add_values(context, table, "is_infrequent", RISQ_BOOL, own->is_infrequent,
                             own->size));
    TRY(HOST_SCRATCH(context, is_dropped, own->size));
    if (own->dropped != NO_CATEGORY)
        is_dropped[own->dropped] = true;
    return attribute_add_values(context, table, "is_dropped", RISQ_BOOL, is_dropped, own->size);
}

risq_status categories_put(risq_context *context, const risq_transformer *encoder, archive *fields)
{
    const category_table *table = encoder->fitted;
    uint8_t *has_missing, *is_infrequent;
    int32_t *dropped;
    int64_t total = 0;
    TRY(HOST_SCRATCH(context, has_missing, table->width));
    TRY(HOST_SCRATCH(context, dropped, table->width));
    for (int64_t i = 0; i < table->width; i++) {
        has_missing[i] = table->features[i].size > table->lists[i].count;
        dropped[i] = table->features[i].dropped;
        total += table->features[i].size;
    }
    TRY(values_put(context, table->lists, table->width, "category", fields));
    TRY(archive_put(context, fields, "has_missing", ARCHIVE_BYTES, has_missing, table->width));
    TRY(archive_put(context, fields, "dropped", ARCHIVE_INT32, dropped, table->width));
    TRY(archive_reserve(context, fields, "is_infrequent", ARCHIVE_BYTES, &is_infrequent, total));
    for (int64_t i = 0; i < table->width; is_infrequent += table->features[i++].size)
        memcpy(is_infrequent, table->features[i].is_infrequent, (size_t)table->features[i].size);
    return RISQ_OK;
}

risq_status categories_get(risq_context *context, const archive *fields, int64_t width,
                           category_rules rules, category_table *table)
{
    const uint8_t *has_missing;
    const int32_t *dropped;
    uint8_t *is_infrequent;
    int64_t total = 0;
    table->width = width;
    TRY(values_get(context, table, fields, "category", width, &table->lists));
    TRY(OWNED_ARRAY(context, table, table->features, width));
    TRY(archive_get(context, fields, "has_missing", ARCHIVE_BYTES, &has_missing, &width));
    TRY(archive_get(context, fields, "dropped", ARCHIVE_INT32, &dropped, &width));
    for (int64_t i = 0; i < width; i++) {
        int64_t size = (int64_t)table->lists[i].count + (has_missing[i] != 0);
        if (size < 1 || size > INT32_MAX || dropped[i] < NO_CATEGORY || dropped[i] >= size)
            return FAIL(context, RISQ_INVALID, "a feature has no categories, or drops a stranger");
        table->features[i] =
            (feature_categories){&table->lists[i], (int32_t)size, .dropped = dropped[i]};
        total += size;
    }
    TRY(archive_get(context, fields, "is_infrequent", ARCHIVE_BYTES, &is_infrequent, &total));
    for (int64_t i = 0; i < width; is_infrequent += table->features[i++].size) {
        table->features[i].is_infrequent = is_infrequent;
        TRY(form_groups(context, table, rules, &table->features[i]));
    }
    return RISQ_OK;
}
