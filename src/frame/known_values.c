#include "frame/known_values.h"

#include <stdlib.h>

#include "core/numbers.h"
#include "frame/distinct.h"

static int spell_code(risq_type type, uint64_t code, char *text)
{
    return write_plain_integer(code ^ (type == RISQ_UINT64 ? 0 : SIGN_BIT), type == RISQ_UINT64,
                               text);
}

/* The whole_code that a column of this type has for the text, if it can hold such a number. */
static bool parse_code(risq_type type, const char *bytes, int64_t size, uint64_t *code)
{
    bool is_plain = read_plain_integer(bytes, size, type == RISQ_UINT64, code);
    *code ^= type == RISQ_UINT64 ? 0 : SIGN_BIT;
    return is_plain;
}

bool is_plain_integer(const char *bytes, int64_t size)
{
    uint64_t code;
    return parse_code(RISQ_INT64, bytes, size, &code) ||
           parse_code(RISQ_UINT64, bytes, size, &code);
}

static bool is_other_spelling(const char *bytes, int64_t size)
{
    const char *plain = bytes;
    int64_t digits = size;
    if (digits > 2 && memcmp(plain + digits - 2, ".0", 2) == 0)
        digits -= 2;
    for (; digits > 1 && *plain == '0'; digits--)
        plain++;
    return digits < size && is_plain_integer(plain, digits);
}

const char *find_other_spelling(const risq_column *a, const risq_column *b, int64_t *size)
{
    const risq_column *text = a->view.type == RISQ_TEXT ? a : b;
    if (text->view.type != RISQ_TEXT || !type_is_integer((text == a ? b : a)->view.type))
        return NULL;
    for (int32_t code = 0; code < text->dictionary->count; code++) {
        const char *bytes = dictionary_entry(text->dictionary, code, size);
        if (is_other_spelling(bytes, *size))
            return bytes;
    }
    return NULL;
}

void review_key_spelling(risq_context *context, const risq_column *a, const risq_column *b)
{
    int64_t size;
    const char *bytes = find_other_spelling(a, b, &size);
    if (bytes)
        warn(context,
             "one key holds integers, and the other text such as \"%.*s\", which matches no "
             "integer. To match them, cast the text to int64.",
             (int)MIN(size, 60), bytes);
}

risq_status spell_values(risq_context *context, const risq_column *values, const dictionary **texts)
{
    const column_view *view = &values->view;
    dictionary *entries;
    TRY(dictionary_create(context, &entries));
    for (int64_t row = 0; row < values->rows; row++) {
        char digits[INTEGER_TEXT_SIZE];
        const char *text = digits;
        int64_t size;
        uint64_t code;
        int32_t number;
        if (!whole_code(view, row, &code))
            return FAIL(context, RISQ_INVALID, "row %lld is neither a whole number nor a text",
                        (long long)row + 1);
        if (view->type == RISQ_TEXT)
            text = text_in_row(values, row, &size);
        else
            size = spell_code(view->type, code, digits);
        TRY(dictionary_add(context, entries, text, size, &number));
        if (number != row)
            return FAIL(context, RISQ_INVALID, "row %lld repeats row %d", (long long)row + 1,
                        number + 1);
    }
    *texts = entries;
    return RISQ_OK;
}

static bool code_in_column(const risq_column *column, const char *bytes, int64_t size,
                           uint64_t *code)
{
    if (column->view.type != RISQ_TEXT)
        return parse_code(column->view.type, bytes, size, code);
    int32_t entry = dictionary_find(column->dictionary, bytes, size);
    *code = (uint64_t)entry ^ SIGN_BIT;
    return entry >= 0;
}

int compare_known_values(const void *a, const void *b)
{
    uint64_t left = ((const known_value *)a)->code, right = ((const known_value *)b)->code;
    return (left > right) - (left < right);
}

risq_status look_up_known(risq_context *context, const risq_column *column,
                          const known_value *known, int32_t count, int32_t other, risq_type type,
                          risq_column **numbers)
{
    uint8_t *valid = NULL;
    TRY(UPLOAD(context, known, known, count));
    TRY(column_allocate(context, type, column->rows, numbers));
    if (type == RISQ_INT32)
        TRY(SCRATCH(context, valid, column->rows));
    TRY(RUN(context, frame, look_up_values, .values = column->view, .known = known,
            .known_count = count, .other = other, .numbers = (*numbers)->values->memory,
            .valid = valid, .count = column->rows));
    return valid ? column_set_flags(context, *numbers, valid) : RISQ_OK;
}

static risq_status look_up(risq_context *context, const risq_column *column,
                           const dictionary *known, int32_t other, risq_type type,
                           risq_column **numbers)
{
    known_value *table;
    int32_t count = 0;
    TRY(HOST_SCRATCH(context, table, known->count));
    for (int32_t number = 0; number < known->count; number++) {
        int64_t size;
        const char *bytes = dictionary_entry(known, number, &size);
        table[count].number = number;
        count += code_in_column(column, bytes, size, &table[count].code);
    }
    qsort(table, (size_t)count, sizeof *table, compare_known_values);
    return look_up_known(context, column, table, count, other, type, numbers);
}

risq_status match_values(risq_context *context, const risq_column *column, const dictionary *known,
                         risq_type type, risq_column **numbers)
{
    return look_up(context, column, known, -1, type, numbers);
}

risq_status match_codes(risq_context *context, const risq_column *column, const dictionary *known,
                        risq_column **numbers)
{
    for (int32_t i = 0; column->view.type == RISQ_TEXT && i < column->dictionary->count; i++) {
        int64_t size;
        const char *text = dictionary_entry(column->dictionary, i, &size);
        if (!is_plain_integer(text, size))
            return FAIL(
                context, RISQ_INVALID,
                "it holds \"%.*s\", but the model knows its categories only by their codes. "
                "Pass the codes that it was trained on.",
                (int)MIN(size, 100), text);
    }
    return look_up(context, column, known, known->count - 1, RISQ_FLOAT32, numbers);
}

risq_status column_as_text(risq_context *context, const risq_column *column,
                           const risq_column **text)
{
    *text = column;
    if (column->view.type == RISQ_TEXT)
        return RISQ_OK;
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID, "it holds %s, and only whole numbers can become text",
                    type_name(column->view.type));
    const risq_column *values;
    const dictionary *entries;
    risq_column *made;
    TRY(distinct_values(context, column, &values));
    TRY(spell_values(context, values, &entries));
    TRY(match_values(context, column, entries, RISQ_INT32, &made));
    made->view.type = RISQ_TEXT;
    *text = made;
    return column_set_dictionary(context, made, entries);
}

static risq_status as_text(risq_context *context, const risq_column *numbers, risq_column **text)
{
    REQUIRE(context, numbers);
    const risq_column *made;
    TRY(use_device(context, numbers->device));
    TRY(column_as_text(context, numbers, &made));
    return hand_over(context, made, text);
}

risq_status risq_column_as_text(risq_context *context, const risq_column *numbers,
                                risq_column **text)
{
    return PUBLIC_CALL(context, as_text(context, numbers, text));
}
