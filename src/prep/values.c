#include "prep/values.h"

#include <stdio.h>

#include "core/numbers.h"
#include "frame/spelling.h"
#include "prep/ops.h"

risq_status values_create(risq_context *context, void *owner, risq_type type, const char *zone,
                          int64_t count, value_list *list)
{
    *list = (value_list){.type = type, .count = (int32_t)count};
    TRY(owned_text(context, owner, zone, &list->zone));
    return type == RISQ_TEXT ? OWNED_ARRAY(context, owner, list->texts, count)
                             : OWNED_ARRAY(context, owner, list->words, count);
}

uint64_t word_of_code(risq_type type, uint64_t code)
{
    if (type_is_real(type))
        return bits_of(real_of_ordered(code));
    return type == RISQ_UINT64 ? code : code ^ SIGN_BIT;
}

double real_of_word(risq_type type, uint64_t word)
{
    if (type_is_real(type))
        return real_of(word);
    return type == RISQ_UINT64 ? (double)word : (double)(int64_t)word;
}

risq_status values_of_codes(risq_context *context, void *owner, const risq_column *column,
                            const uint64_t *codes, int64_t count, value_list *list)
{
    TRY(values_create(context, owner, column->view.type, column->zone, count, list));
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = word_of_code(list->type, codes[i]);
        if (list->type != RISQ_TEXT) {
            list->words[i] = word;
            continue;
        }
        int64_t size;
        const char *bytes = dictionary_entry(column->dictionary, (int32_t)word, &size);
        if (size > 0 && memchr(bytes, 0, (size_t)size))
            return FAIL(context, RISQ_INVALID, "a text holds a zero byte. Remove it.");
        TRY(owned_bytes(context, owner, bytes, size, &list->texts[i]));
    }
    return RISQ_OK;
}

risq_status values_of_column(risq_context *context, void *owner, const risq_column *column,
                             value_list *list, bool *has_missing)
{
    uint64_t *codes;
    dictionary *seen;
    TRY(column_move(context, column, RISQ_HOST, &column));
    *has_missing = column->rows > 0 && view_is_missing(&column->view, column->rows - 1);
    int64_t count = column->rows - *has_missing;
    TRY(HOST_SCRATCH(context, codes, count));
    TRY(dictionary_create(context, &seen));
    for (int64_t row = 0; row < count; row++) {
        int32_t first;
        if (view_is_missing(&column->view, row))
            return FAIL(context, RISQ_INVALID, "a missing value must be the last of them");
        codes[row] = key_code(&column->view, row);
        TRY(dictionary_add(context, seen, &codes[row], sizeof *codes, &first));
        if (first != row)
            return FAIL(context, RISQ_INVALID, "item %lld is a duplicate of item %d",
                        (long long)row + 1, first + 1);
    }
    return values_of_codes(context, owner, column, codes, count, list);
}

static void store_word(risq_type type, void *items, int64_t at, uint64_t word)
{
    if (type == RISQ_FLOAT32)
        ((float *)items)[at] = narrow_real(real_of(word));
    else
        store_item(items, at, type_width(type), word);
}

static risq_status write_texts(risq_context *context, const value_list *list, const char *extra,
                               int32_t *codes, dictionary **entries)
{
    TRY(dictionary_create(context, entries));
    for (int32_t i = 0; i < list->count + (extra != NULL); i++) {
        const char *text = i < list->count ? list->texts[i] : extra;
        TRY(dictionary_add(context, *entries, text, (int64_t)strlen(text), &codes[i]));
    }
    return RISQ_OK;
}

static risq_status make_last_null(risq_context *context, risq_column *column)
{
    uint8_t *bits;
    buffer *bitmap;
    int64_t size = ceiling_division(column->rows, 8);
    TRY(HOST_SCRATCH(context, bits, size));
    for (int64_t row = 0; row + 1 < column->rows; row++)
        bits[row / 8] |= (uint8_t)(1 << row % 8);
    TRY(buffer_upload(context, bits, size, &bitmap));
    return column_set_validity(context, column, bitmap, 0);
}

risq_status column_of_values(risq_context *context, const value_list *list, const char *extra,
                             bool adds_missing, const risq_column **column)
{
    bool is_text = list->type == RISQ_TEXT;
    int64_t rows = (int64_t)list->count + (is_text && extra) + adds_missing;
    uint64_t *items;
    dictionary *entries = NULL;
    buffer *values;
    risq_column *made;
    TRY(HOST_SCRATCH(context, items, rows));
    if (is_text)
        TRY(write_texts(context, list, extra, (int32_t *)items, &entries));
    for (int32_t i = 0; !is_text && i < list->count; i++)
        store_word(list->type, items, i, list->words[i]);
    TRY(buffer_upload(context, items, rows * type_width(list->type), &values));
    TRY(column_wrap(context, list->type, rows, values, &made));
    TRY(column_set_dictionary(context, made, entries));
    TRY(owned_text(context, made, list->zone, &made->zone));
    *column = made;
    return adds_missing ? make_last_null(context, made) : RISQ_OK;
}

risq_status require_comparable(risq_context *context, const value_list *list,
                               const risq_column *column)
{
    risq_type given = column->view.type;
    bool has_time = type_is_time(given) || type_is_time(list->type);
    if (has_time && given != list->type && list->count > 0 && !column->is_untyped)
        return FAIL(context, RISQ_INVALID, "it is %s, and was %s in the fit. Cast it.",
                    type_name(given), type_name(list->type));
    return RISQ_OK;
}

/* Whether the value is a whole number that 64 bits hold, or the plain text of one. */
static bool read_whole(const value_list *list, int32_t place, __int128 *whole)
{
    uint64_t word = list->type == RISQ_TEXT ? 0 : list->words[place];
    bool is_unsigned = list->type == RISQ_UINT64;
    if (type_is_real(list->type)) {
        double real = real_of(word);
        bool is_whole = real == floor(real) && real >= -0x1p63 && real < 0x1p64;
        *whole = is_whole ? (__int128)real : 0;
        return is_whole;
    }
    if (list->type == RISQ_TEXT) {
        const char *text = list->texts[place];
        is_unsigned = text[0] != '-';
        if (!read_plain_integer(text, (int64_t)strlen(text), is_unsigned, &word))
            return false;
    }
    *whole = is_unsigned ? (__int128)word : (__int128)(int64_t)word;
    return true;
}

static bool code_of_text(const risq_column *column, const char *text, uint64_t *code)
{
    int32_t entry = dictionary_find(column->dictionary, text, (int64_t)strlen(text));
    *code = (uint64_t)entry ^ SIGN_BIT;
    return entry >= 0;
}

bool code_of_value(const value_list *list, int32_t place, const risq_column *column, uint64_t *code)
{
    risq_type type = column->view.type;
    __int128 whole;
    if (type == RISQ_TEXT && list->type == RISQ_TEXT)
        return code_of_text(column, list->texts[place], code);
    if (type_is_real(type) && type_is_real(list->type)) {
        *code = ordered_bits(real_of(list->words[place]));
        return true;
    }
    if (!read_whole(list, place, &whole))
        return false;
    if (type == RISQ_TEXT) {
        char digits[INTEGER_TEXT_SIZE];
        digits[write_plain_integer((uint64_t)whole, whole >= 0, digits)] = 0;
        return code_of_text(column, digits, code);
    }
    if (type_is_real(type)) {
        *code = ordered_bits((double)whole);
        return (__int128)(double)whole == whole;
    }
    *code = (uint64_t)whole ^ (type == RISQ_UINT64 ? 0 : SIGN_BIT);
    return type == RISQ_UINT64 ? whole >= 0 : whole <= INT64_MAX;
}

bool type_holds(risq_type type, double value)
{
    if (type_is_real(type))
        return type == RISQ_FLOAT64 || is_nan(value) || (double)narrow_real(value) == value;
    bool is_signed = type >= RISQ_INT8 && type <= RISQ_INT64;
    double end = type == RISQ_BOOL ? 2 : ldexp(1, 8 * type_width(type) - is_signed);
    return value == floor(value) && value >= (is_signed ? -end : 0) && value < end;
}

risq_status spell_listed(risq_context *context, const value_list *list, int32_t place,
                         const char **text)
{
    if (list->type == RISQ_TEXT || list->type == RISQ_BOOL) {
        *text = list->type == RISQ_TEXT ? list->texts[place]
                : list->words[place]    ? "True"
                                        : "False";
        return RISQ_OK;
    }
    char item[sizeof(uint64_t)] __attribute__((aligned(8))), *spelt;
    const risq_column alone = {.view = {.values = item, .stride = 1, .type = list->type},
                               .zone = list->zone};
    store_word(list->type, item, 0, list->words[place]);
    TRY(HOST_SCRATCH(context, spelt, VALUE_TEXT_SIZE + 2));
    TRY(spell_value(context, &alone, 0, spelt));
    if (type_is_real(list->type) && !strpbrk(spelt, ".en"))
        memcpy(spelt + strlen(spelt), ".0", sizeof ".0");
    *text = spelt;
    return RISQ_OK;
}

enum { TYPES_FIELD, ZONES_FIELD, COUNTS_FIELD, WORDS_FIELD, TEXTS_FIELD, VALUE_FIELDS };

typedef struct field_names {
    char of[VALUE_FIELDS][48];
} field_names;

static field_names name_fields(const char *name)
{
    static const char *const endings[] = {"types", "zones", "counts", "words", "texts"};
    field_names names;
    for (int i = 0; i < VALUE_FIELDS; i++)
        snprintf(names.of[i], sizeof names.of[i], "%s_%s", name, endings[i]);
    return names;
}

risq_status values_put(risq_context *context, const value_list *lists, int64_t count,
                       const char *name, archive *fields)
{
    const field_names names = name_fields(name);
    const char **types, **zones, **texts = NULL;
    int32_t *counts;
    uint64_t *words = NULL;
    int64_t word_count = 0, text_count = 0;
    TRY(HOST_SCRATCH(context, types, count));
    TRY(HOST_SCRATCH(context, zones, count));
    TRY(HOST_SCRATCH(context, counts, count));
    for (int64_t i = 0; i < count; i++) {
        types[i] = type_name(lists[i].type);
        zones[i] = lists[i].zone ? lists[i].zone : "";
        counts[i] = lists[i].count;
        for (int32_t j = 0; lists[i].type == RISQ_TEXT && j < counts[i]; j++) {
            TRY(GROW_ARRAY(context, scope_owner(context), texts, text_count));
            texts[text_count++] = lists[i].texts[j];
        }
        for (int32_t j = 0; lists[i].type != RISQ_TEXT && j < counts[i]; j++) {
            TRY(GROW_ARRAY(context, scope_owner(context), words, word_count));
            words[word_count++] = lists[i].words[j];
        }
    }
    TRY(archive_put_texts(context, fields, names.of[TYPES_FIELD], types, count));
    TRY(archive_put_texts(context, fields, names.of[ZONES_FIELD], zones, count));
    TRY(archive_put(context, fields, names.of[COUNTS_FIELD], ARCHIVE_INT32, counts, count));
    TRY(archive_put(context, fields, names.of[WORDS_FIELD], ARCHIVE_INT64, words, word_count));
    return archive_put_texts(context, fields, names.of[TEXTS_FIELD], texts, text_count);
}

/* All of each list but its values. */
static risq_status get_outlines(risq_context *context, const archive *fields,
                                const field_names *names, int64_t count, value_list *lists)
{
    const char *const *types, *const *zones;
    const int32_t *counts;
    TRY(archive_get_texts(context, fields, names->of[TYPES_FIELD], &types, &count));
    TRY(archive_get_texts(context, fields, names->of[ZONES_FIELD], &zones, &count));
    TRY(archive_get(context, fields, names->of[COUNTS_FIELD], ARCHIVE_INT32, &counts, &count));
    for (int64_t i = 0; i < count; i++) {
        risq_type type;
        if (!type_named(types[i], &type) || counts[i] < 0)
            return FAIL(context, RISQ_INVALID, "a list has an unknown type or a negative count");
        bool has_zone = type_is_time(type) && *zones[i];
        lists[i] = (value_list){type, has_zone ? zones[i] : NULL, .count = counts[i]};
    }
    return RISQ_OK;
}

risq_status values_get(risq_context *context, void *owner, const archive *fields, const char *name,
                       int64_t count, value_list **lists)
{
    const field_names names = name_fields(name);
    int64_t word_count = 0, text_count = 0;
    uint64_t *words;
    const char *const *borrowed;
    const char **texts;
    TRY(OWNED_ARRAY(context, owner, *lists, count));
    TRY(get_outlines(context, fields, &names, count, *lists));
    for (value_list *list = *lists; list < *lists + count; list++)
        *(list->type == RISQ_TEXT ? &text_count : &word_count) += list->count;
    TRY(archive_get(context, fields, names.of[WORDS_FIELD], ARCHIVE_INT64, &words, &word_count));
    TRY(archive_get_texts(context, fields, names.of[TEXTS_FIELD], &borrowed, &text_count));
    TRY(OWNED_ARRAY(context, owner, texts, text_count));
    for (int64_t i = 0; i < text_count; i++)
        texts[i] = borrowed[i];
    for (value_list *list = *lists; list < *lists + count; list++) {
        list->words = words;
        list->texts = texts;
        if (list->type == RISQ_TEXT)
            texts += list->count;
        else
            words += list->count;
    }
    return adopt(context, owner, fields);
}
