/* Learning a schema from rows, and reading rows by one. */
#include "bins/schema.h"

#include "bins/unseen.h"
#include "core/workers.h"
#include "frame/distinct.h"
#include "frame/known_values.h"

risq_status schema_learn_categories(risq_context *context, feature_schema *schema, int64_t feature,
                                    text_tally *tally, const category_list *earlier)
{
    const char *name = schema->names[feature];
    const dictionary *known = earlier ? earlier->numbers : NULL;
    int32_t kept = known ? known->count : 0;
    if (kept > MOST_CATEGORIES)
        return FAIL(context, RISQ_INVALID,
                    "feature \"%.200s\" has %d categories, and training can go on with at most %d",
                    name, kept, MOST_CATEGORIES);
    const char **unseen, **texts;
    int32_t added;
    TRY(tally_over_workers(context, &tally));
    TRY(choose_categories(context, name, tally, known, &unseen, &added));
    TRY(HOST_SCRATCH(context, texts, kept + added));
    for (int32_t i = 0; i < kept + added; i++)
        texts[i] = i < kept ? earlier->texts[i] : unseen[i - kept];
    return schema_set_categories(context, schema, feature, texts, kept + added);
}

static risq_status learn_categories(risq_context *context, feature_schema *schema, int64_t feature,
                                    const risq_column *column, const risq_column *weights,
                                    const category_list *earlier)
{
    scope_mark mark = scope_open(context);
    int32_t most = earlier || has_workers(context) ? 0 : MOST_CATEGORIES;
    text_tally *tally;
    TRY(tally_create(context, &tally));
    TRY(locate(context, tally_column(context, tally, column, weights, most), "column \"%.200s\"",
               schema->names[feature]));
    TRY(schema_learn_categories(context, schema, feature, tally, earlier));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status check_type(risq_context *context, const char *name, risq_type type,
                              bool may_be_text)
{
    if (type == RISQ_TEXT && !may_be_text)
        return FAIL(context, RISQ_INVALID,
                    "column \"%.200s\" is text, but the model was fitted on numbers there. Convert "
                    "it.",
                    name);
    if (type_is_time(type))
        return FAIL(context, RISQ_INVALID,
                    "column \"%.200s\" is %s, which a model cannot read. Convert it to a number, "
                    "or leave it out.",
                    name, type_name(type));
    return RISQ_OK;
}

static risq_status check_sparse(risq_context *context, const feature_schema *schema,
                                const risq_frame *given)
{
    if (schema->has_categories)
        return FAIL(context, RISQ_INVALID,
                    "the model has categorical features, which a sparse table cannot hold. Give "
                    "a dense one.");
    if (given->width != schema->width)
        return FAIL(context, RISQ_INVALID,
                    "the sparse table has %lld columns, and the model was fitted on %lld",
                    (long long)given->width, (long long)schema->width);
    for (int64_t i = 0; i < schema->width; i++)
        if (strcmp(given->names[i], schema->names[i]) != 0)
            return FAIL(context, RISQ_INVALID,
                        "the sparse table has \"%.200s\" where the model has \"%.200s\". Give it "
                        "the model's columns, in their order.",
                        given->names[i], schema->names[i]);
    return RISQ_OK;
}

static bool are_all_words(const feature_schema *schema, int64_t feature)
{
    const char *const *texts = schema->categories[feature].texts;
    for (int32_t i = 0; i < schema->category_counts[feature]; i++)
        if (is_plain_integer(texts[i], (int64_t)strlen(texts[i])))
            return false;
    return schema->category_counts[feature] > 0;
}

/* Numbers, such as pandas' codes, could match no category. A column with no values has whatever
 * type its library gave it, so it passes. */
static risq_status refuse_numbers_for_words(risq_context *context, const feature_schema *schema,
                                            const risq_frame *features)
{
    for (int64_t i = 0; schema->has_categories && i < schema->width; i++) {
        bool has_numbers = false;
        if (features->columns[i]->view.type != RISQ_TEXT && are_all_words(schema, i))
            TRY(has_some_value(context, features->columns[i], &has_numbers));
        if (has_numbers)
            return FAIL(
                context, RISQ_INVALID,
                "column \"%.200s\" holds numbers, but its categories in the model are texts "
                "such as \"%.100s\". Pass the categories themselves, not their codes.",
                schema->names[i], schema->categories[i].texts[0]);
    }
    return RISQ_OK;
}

/* The schema's columns as they are, on the current device. While its categories are still to be
 * learnt, any may be text. */
static risq_status gather_columns(risq_context *context, const feature_schema *schema, bool is_new,
                                  const risq_frame *given, const risq_frame **features)
{
    if (given->sparse) {
        TRY(check_sparse(context, schema, given));
        return frame_move(context, given, context->device, features);
    }
    risq_frame *chosen;
    TRY(frame_create(context, given->rows, given->device, &chosen));
    for (int64_t i = 0; i < schema->width; i++) {
        const risq_column *column;
        TRY(frame_require(context, given, schema->names[i], &column));
        TRY(check_type(context, schema->names[i], column->view.type,
                       is_new || schema->categories[i].numbers));
        TRY(frame_add(context, chosen, schema->names[i], column));
    }
    TRY(frame_move(context, chosen, context->device, features));
    return refuse_numbers_for_words(context, schema, *features);
}

risq_status number_categories(risq_context *context, const feature_schema *schema,
                              const risq_frame **features)
{
    if (!schema->has_categories)
        return RISQ_OK;
    risq_frame *made;
    TRY(frame_create(context, (*features)->rows, context->device, &made));
    for (int64_t i = 0; i < schema->width; i++) {
        const risq_column *column = (*features)->columns[i];
        const dictionary *known = schema->categories[i].numbers;
        risq_column *numbers = NULL;
        if (known && schema->has_codes)
            TRY(locate(context, match_codes(context, column, known, &numbers), "column \"%.200s\"",
                       schema->names[i]));
        else if (known)
            TRY(match_values(context, column, known, RISQ_FLOAT32, &numbers));
        TRY(frame_add(context, made, schema->names[i], known ? numbers : column));
    }
    *features = made;
    return RISQ_OK;
}

risq_status schema_begin(risq_context *context, const risq_frame *features,
                         feature_schema **created)
{
    TRY(schema_create(context, features->names, features->width, created));
    return gather_columns(context, *created, true, features, &features);
}

/* Workers whose columns differed would count different things into the same sums. */
risq_status compare_with_workers(risq_context *context, const risq_frame *features)
{
    if (!has_workers(context))
        return RISQ_OK;
    if (features->sparse)
        return FAIL(context, RISQ_INVALID,
                    "workers cannot share a sparse table. Give a dense one.");
    uint64_t print = 0;
    for (int64_t i = 0; i < features->width; i++)
        print = mix_hash(print + (features->columns[i]->view.type == RISQ_TEXT),
                         hash_bytes(features->names[i], (int64_t)strlen(features->names[i])));
    return require_agreement(context, print, "the features' names, or which are text");
}

risq_status schema_learn(risq_context *context, const feature_schema *earlier,
                         const risq_column *weights, const risq_frame **features,
                         const feature_schema **schema)
{
    if (earlier && earlier->has_codes) {
        *schema = earlier;
        return schema_read(context, earlier, *features, features);
    }
    feature_schema *made;
    TRY(earlier ? schema_create(context, earlier->names, earlier->width, &made)
                : schema_create(context, (*features)->names, (*features)->width, &made));
    TRY(gather_columns(context, earlier ? earlier : made, !earlier, *features, features));
    TRY(compare_with_workers(context, *features));
    for (int64_t i = 0; i < made->width && !(*features)->sparse; i++) {
        const category_list *known = earlier ? &earlier->categories[i] : NULL;
        const risq_column *column = (*features)->columns[i];
        if (column->view.type == RISQ_TEXT || (known && known->numbers))
            TRY(learn_categories(context, made, i, column, weights, known));
    }
    *schema = made;
    return number_categories(context, made, features);
}

risq_status schema_read(risq_context *context, const feature_schema *schema,
                        const risq_frame *given, const risq_frame **features)
{
    TRY(gather_columns(context, schema, false, given, &given));
    *features = given;
    TRY(number_categories(context, schema, features));
    for (int64_t i = 0; schema->has_categories && !schema->has_codes && i < schema->width; i++)
        TRY(warn_of_unseen(context, schema, i, given->columns[i], (*features)->columns[i]));
    return RISQ_OK;
}
