/* A schema by itself, and its saved form. */
#include "bins/schema.h"

static risq_status check_names(risq_context *context, const char *const *features, int64_t width)
{
    dictionary *seen;
    TRY(dictionary_create(context, &seen));
    for (int64_t i = 0; i < width; i++) {
        int32_t place;
        REQUIRE(context, features[i]);
        TRY(dictionary_add(context, seen, features[i], (int64_t)strlen(features[i]), &place));
        if (place != i)
            return FAIL(context, RISQ_INVALID, "two features are named \"%.200s\"", features[i]);
    }
    return RISQ_OK;
}

risq_status schema_create(risq_context *context, const char *const *names, int64_t width,
                          feature_schema **created)
{
    if (width < 1 || width > RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "a model needs from 1 to %d features, not %lld",
                    RISQ_MOST_FEATURES, (long long)width);
    TRY(check_names(context, names, width));
    feature_schema *made;
    TRY(NEW_OBJECT(context, made));
    made->width = width;
    TRY(OWNED_ARRAY(context, made, made->names, width));
    TRY(OWNED_ARRAY(context, made, made->categories, width));
    TRY(OWNED_ARRAY(context, made, made->category_counts, width));
    for (int64_t i = 0; i < width; i++)
        TRY(owned_text(context, made, names[i], &made->names[i]));
    *created = made;
    return RISQ_OK;
}

risq_status schema_set_categories(risq_context *context, feature_schema *schema, int64_t feature,
                                  const char *const *texts, int64_t count)
{
    category_list *list = &schema->categories[feature];
    dictionary *numbers;
    TRY(dictionary_create(context, &numbers));
    TRY(adopt(context, schema, numbers));
    TRY(OWNED_ARRAY(context, schema, list->texts, count));
    for (int64_t i = 0; i < count; i++) {
        int32_t number;
        TRY(dictionary_add(context, numbers, texts[i], (int64_t)strlen(texts[i]), &number));
        if (number != i)
            return FAIL(context, RISQ_INVALID,
                        "feature \"%.200s\" has the category \"%.100s\" twice",
                        schema->names[feature], texts[i]);
        TRY(owned_text(context, schema, texts[i], &list->texts[i]));
    }
    list->numbers = numbers;
    schema->category_counts[feature] = numbers->count;
    schema->has_categories = true;
    return RISQ_OK;
}

bool schemas_agree(const feature_schema *a, const feature_schema *b)
{
    bool agree = a->width == b->width && a->has_codes == b->has_codes;
    for (int64_t i = 0; agree && i < a->width; i++) {
        agree =
            strcmp(a->names[i], b->names[i]) == 0 && a->category_counts[i] == b->category_counts[i];
        for (int32_t j = 0; agree && j < a->category_counts[i]; j++)
            agree = strcmp(a->categories[i].texts[j], b->categories[i].texts[j]) == 0;
    }
    return agree;
}

enum { SAVED_NUMBER = -1 }; /* in place of a count of categories */

risq_status schema_put(risq_context *context, const feature_schema *schema, archive *fields)
{
    TRY(archive_put_texts(context, fields, "features", schema->names, schema->width));
    if (!schema->has_categories)
        return RISQ_OK;
    int32_t *counts;
    const char **texts = NULL;
    int64_t total = 0;
    TRY(HOST_SCRATCH(context, counts, schema->width));
    for (int64_t i = 0; i < schema->width; i++) {
        counts[i] = schema->categories[i].numbers ? schema->category_counts[i] : SAVED_NUMBER;
        for (int32_t j = 0; j < counts[i]; j++) {
            TRY(GROW_ARRAY(context, scope_owner(context), texts, total));
            texts[total++] = schema->categories[i].texts[j];
        }
    }
    if (schema->has_codes)
        TRY(archive_put(context, fields, "codes", ARCHIVE_BYTES, NULL, 0));
    TRY(archive_put(context, fields, "category_counts", ARCHIVE_INT32, counts, schema->width));
    return archive_put_texts(context, fields, "categories", texts, total);
}

static risq_status get_categories(risq_context *context, const archive *fields,
                                  feature_schema *schema)
{
    const int32_t *counts;
    const char *const *texts;
    int64_t width = schema->width, total = 0;
    TRY(archive_get(context, fields, "category_counts", ARCHIVE_INT32, &counts, &width));
    for (int64_t i = 0; i < width; i++) {
        if (counts[i] < SAVED_NUMBER)
            return FAIL(context, RISQ_INVALID, "a count of categories is negative");
        total += MAX(counts[i], 0);
    }
    schema->has_codes = archive_has(fields, "codes");
    TRY(archive_get_texts(context, fields, "categories", &texts, &total));
    for (int64_t i = 0; i < width; texts += MAX(counts[i], 0), i++)
        if (counts[i] != SAVED_NUMBER)
            TRY(schema_set_categories(context, schema, i, texts, counts[i]));
    return RISQ_OK;
}

risq_status schema_get(risq_context *context, const archive *fields, const feature_schema **schema)
{
    const char *const *names;
    int64_t width = ANY_COUNT;
    feature_schema *made;
    TRY(archive_get_texts(context, fields, "features", &names, &width));
    TRY(schema_create(context, names, width, &made));
    *schema = made;
    return archive_has(fields, "category_counts") ? get_categories(context, fields, made) : RISQ_OK;
}
