#include "bins/unseen.h"

#include <stdio.h>

#include "bins/categories.h"

/* New categories are ordinary, so a warning takes more than a few, and one value in five. */
enum { FEW_UNSEEN = 10, VALUES_FOR_AN_UNSEEN = 5 };

bool risq_unseen_are_many(int64_t unseen, int64_t surplus)
{
    return unseen > FEW_UNSEEN && surplus >= 0;
}

void judge_unseen(risq_context *context, const risq_notice *counted)
{
    if (context->options.is_part || risq_unseen_are_many(counted->unseen, counted->surplus))
        give_warning(context, counted);
}

/* This settles most columns, without a look at their rows. */
static bool has_only_known_texts(const risq_column *given, const dictionary *known)
{
    if (given->view.type != RISQ_TEXT || given->dictionary->count > known->count)
        return false;
    for (int32_t code = 0; code < given->dictionary->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(given->dictionary, code, &size);
        if (dictionary_find(known, bytes, size) < 0)
            return false;
    }
    return true;
}

static risq_status count_values(risq_context *context, const risq_column *column, int64_t *count)
{
    int64_t first = MIN(context->options.repeated_rows, column->rows), missing = 0;
    bit_meaning meaning = type_is_real(column->view.type) ? BIT_IS_NUMBER : BIT_IS_VALID;
    TRY(column_slice(context, column, first, column->rows - first, &column));
    if (column->rows > 0 && column_may_be_missing(column))
        TRY(column_count_missing(context, column, meaning, &missing));
    *count = column->rows - missing;
    return RISQ_OK;
}

risq_status warn_of_unseen(risq_context *context, const feature_schema *schema, int64_t feature,
                           const risq_column *given, const risq_column *numbers)
{
    const dictionary *known = schema->categories[feature].numbers;
    bool is_whole = !context->options.is_part;
    if (!known || known->count == 0 || (is_whole && given->rows <= FEW_UNSEEN))
        return RISQ_OK;
    bool is_known = has_only_known_texts(given, known);
    if (is_whole && is_known)
        return RISQ_OK;
    /* A full list may have dropped any share of the training rows too, and the fit said so. */
    int64_t values_for_one = known->count == MOST_CATEGORIES ? 1 : VALUES_FOR_AN_UNSEEN;
    int64_t matched, values;
    TRY(count_values(context, is_known ? given : numbers, &matched));
    if (is_whole && (given->rows - matched) * values_for_one < given->rows)
        return RISQ_OK; /* too few, even if none of them is missing */
    values = matched;
    if (!is_known)
        TRY(count_values(context, given, &values));
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message,
             "column \"%.200s\" has many values that were not seen in training, and they are read "
             "as missing. If they are not new, check their case, spaces and Unicode form against "
             "those that were, such as \"%.100s\".",
             schema->names[feature], schema->categories[feature].texts[0]);
    judge_unseen(context, &(risq_notice){.size = sizeof(risq_notice),
                                         .message = message,
                                         .topic = RISQ_TOPIC_UNSEEN,
                                         .row = -1,
                                         .unseen = values - matched,
                                         .surplus = (values - matched) * values_for_one - values});
    return RISQ_OK;
}
