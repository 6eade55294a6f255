#include "bins/unseen.h"

#include "bins/categories.h"
#include "frame/spelling.h"

/* New categories are ordinary, so a warning takes more than a few, and one value in five. */
enum { FEW_UNSEEN = 10, VALUES_FOR_AN_UNSEEN = 5 };

/* This settles most columns, without a look at their rows. */
static bool has_only_known_texts(const risq_column *given, const dictionary *known)
{
    if (given->view.type != RISQ_TEXT)
        return false;
    for (int32_t code = 0; code < given->dictionary->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(given->dictionary, code, &size);
        if (dictionary_find(known, bytes, size) < 0)
            return false;
    }
    return true;
}

static risq_status fetch_block(risq_context *context, const risq_column *column, int64_t first,
                               const risq_column **block)
{
    enum { BLOCK_ROWS = 1 << 16 };
    TRY(column_slice(context, column, first, MIN(BLOCK_ROWS, column->rows - first), block));
    return column_move(context, *block, RISQ_HOST, block);
}

/* There must be one. */
static risq_status find_first_unseen(risq_context *context, const risq_column *given,
                                     const risq_column *numbers, int64_t *row)
{
    *row = 0;
    for (bool is_found = false; !is_found;) {
        scope_mark mark = scope_open(context);
        const risq_column *values, *matches;
        TRY(fetch_block(context, given, *row, &values));
        TRY(fetch_block(context, numbers, *row, &matches));
        for (int64_t i = 0; i < values->rows && !is_found; i++) {
            is_found = view_is_missing(&matches->view, i) && !view_is_missing(&values->view, i);
            *row += !is_found;
        }
        scope_close(context, mark);
    }
    return RISQ_OK;
}

risq_status warn_of_unseen(risq_context *context, const char *name, const dictionary *known,
                           const risq_column *given, const risq_column *numbers)
{
    if (!known || known->count == 0 || given->rows <= FEW_UNSEEN ||
        has_only_known_texts(given, known))
        return RISQ_OK;
    int64_t unmatched, missing = 0, row;
    TRY(column_count_missing(context, numbers, BIT_IS_NUMBER, &unmatched));
    if (unmatched > FEW_UNSEEN && column_may_be_missing(given))
        TRY(column_count_missing(context, given,
                                 type_is_real(given->view.type) ? BIT_IS_NUMBER : BIT_IS_VALID,
                                 &missing));
    int64_t unseen = unmatched - missing, values = given->rows - missing;
    /* A full list may have dropped any share of the training rows too, and the fit said so. */
    int64_t values_for_one = known->count == MOST_CATEGORIES ? 1 : VALUES_FOR_AN_UNSEEN;
    if (unseen <= FEW_UNSEEN || unseen * values_for_one < values)
        return RISQ_OK;
    const char *example;
    TRY(find_first_unseen(context, given, numbers, &row));
    TRY(spell_label(context, given, row, &example));
    warn_of(context, RISQ_TOPIC_UNSEEN,
            "column \"%.200s\" has many values that were not seen in training, and they are read "
            "as missing.\nOne is \"%.100s\". If it is not new, check its case, spaces and Unicode "
            "form.",
            name, example);
    return RISQ_OK;
}
