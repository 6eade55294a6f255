#include "features/live/reading.h"

#include <stdio.h>

#include "column/column.h"
#include "core/cpu.h"
#include "core/numbers.h"
#include "expr/calendar.h"

enum { QUOTED_BYTES = 60, USUAL_GRAIN = 4096 };

/* One value on its way to being a word. */
typedef struct reading {
    risq_context *context;
    text_pool *texts;
    const live_field *field;
    risq_value value;
    int64_t size;
} reading;

static risq_status refuse(const reading *r, const char *reason)
{
    char text[QUOTED_BYTES + 16];
    if (r->value.type == RISQ_TEXT)
        snprintf(text, sizeof text, "the text \"%.*s\"", (int)MIN(r->size, QUOTED_BYTES),
                 r->value.text);
    else if (type_is_time(r->value.type))
        snprintf(text, sizeof text, "a date or time");
    else if (type_is_real(r->value.type))
        snprintf(text, sizeof text, "%.15g", r->value.real);
    else if (r->value.type == RISQ_BOOL)
        snprintf(text, sizeof text, r->value.integer ? "true" : "false");
    else
        write_plain_integer((uint64_t)r->value.integer, r->value.type == RISQ_UINT64, text);
    return FAIL(r->context, RISQ_INVALID, "%s %s", text, reason);
}

/* False unless it is a whole number within 64 bits. */
static bool read_whole(const risq_value *value, __int128 *whole)
{
    if (value->type == RISQ_UINT64)
        *whole = (uint64_t)value->integer;
    else if (value->type < RISQ_UINT64)
        *whole = value->type == RISQ_BOOL ? value->integer != 0 : value->integer;
    else if (type_is_real(value->type) && value->real == floor(value->real) &&
             value->real >= -0x1p63 && value->real < 0x1p64)
        *whole = (__int128)value->real;
    else
        return false;
    return true;
}

static risq_status read_real(const reading *r, int64_t *word)
{
    __int128 whole;
    if (type_is_real(r->value.type))
        *word = word_of_real(r->value.real);
    else if (!read_whole(&r->value, &whole))
        return refuse(r, "is not a number");
    else if ((__int128)(double)whole == whole)
        *word = word_of_real((double)whole);
    else
        return refuse(r, "does not fit a float64 exactly, and training met no such number here");
    return RISQ_OK;
}

static risq_status read_integer(const reading *r, int64_t *word)
{
    __int128 whole;
    if (!read_whole(&r->value, &whole))
        return refuse(r, "is not a whole number");
    bool fits = r->field->kind == RISQ_UINT64 ? whole >= 0 && (int64_t)whole != NULL_WORD
                                              : whole >= FIRST_INTEGER_WORD && whole <= INT64_MAX;
    if (!fits)
        return refuse(r, "is out of this field's range");
    *word = (int64_t)whole;
    return RISQ_OK;
}

static risq_status read_identity(const reading *r, int64_t *word)
{
    __int128 whole;
    if (r->value.type == RISQ_TEXT)
        return word_of_text(r->context, r->texts, r->value.text, r->size, word);
    if (r->value.type == RISQ_BOOL && r->field->uses & (RISQ_USE_TEXT | RISQ_USE_CATEGORY))
        return refuse(r, "must be given as the text that stood for it in training");
    if (!read_whole(&r->value, &whole))
        return refuse(r, "is neither text nor a whole number");
    if (whole >= FIRST_INTEGER_WORD && whole <= INT64_MAX) {
        *word = (int64_t)whole;
        return RISQ_OK;
    }
    char text[INTEGER_TEXT_SIZE];
    int size = write_plain_integer((uint64_t)whole, whole >= 0, text);
    return word_of_text(r->context, r->texts, text, size, word);
}

static risq_status read_time(const reading *r, int64_t *word)
{
    __int128 instant;
    if (type_is_time(r->value.type))
        instant = (__int128)r->value.integer * nanoseconds_in_a_tick(r->value.type);
    else if (r->value.type != RISQ_TEXT || !parse_instant_exactly(r->value.text, r->size, &instant))
        return refuse(r, "is not a time such as \"2025-01-31T18:30:00Z\"");
    if (r->field->kind == RISQ_TIME_US)
        instant = instant / 1000 - (instant % 1000 < 0);
    if (instant <= NULL_WORD || instant > INT64_MAX)
        return refuse(r, instant > 0 ? "is too far in the future" : "is too far in the past");
    *word = (int64_t)instant;
    return RISQ_OK;
}

static risq_status read_word(const reading *r, int64_t *word)
{
    switch (r->field->kind) {
    case RISQ_FLOAT64:
        return read_real(r, word);
    case RISQ_TEXT:
        return read_identity(r, word);
    case RISQ_INT64:
    case RISQ_UINT64:
        return read_integer(r, word);
    case RISQ_BOOL:
        *word = word_of_real(1);
        return RISQ_OK;
    default:
        return read_time(r, word);
    }
}

risq_status read_value(risq_context *context, const field_list *list, int32_t field,
                       const risq_value *value, int64_t size, int64_t *word)
{
    reading r = {context, list->texts, &list->fields[field], *value, size};
    if (value_is_null(value)) {
        r.value = r.field->fallback;
        r.size = r.value.text ? (int64_t)strlen(r.value.text) : 0;
    }
    if (!value_is_null(&r.value))
        return read_word(&r, word);
    if (field == TIME_FIELD && list->logged > 0)
        return FAIL(context, RISQ_INVALID, "it is null, and every event needs its time");
    *word = null_word(list->types[field]);
    return RISQ_OK;
}

/* `first_rows` has, by code, 1 more than the first row with that text, whose word will do. */
static risq_status read_text(reading *r, const risq_column *column, int32_t *first_rows,
                             int64_t row, int64_t *words, int64_t stride)
{
    int32_t code = (int32_t)view_integer(&column->view, row);
    if (first_rows[code]) {
        words[row * stride] = words[(first_rows[code] - 1) * stride];
        hold_word(r->texts, words[row * stride], word_type(r->field->kind));
        return RISQ_OK;
    }
    first_rows[code] = (int32_t)row + 1;
    r->value.text = dictionary_entry(column->dictionary, code, &r->size);
    return read_word(r, &words[row * stride]);
}

/* The integers of a column that need only be multiplied, or made reals. It may be none. */
typedef struct usual_range {
    int64_t least;
    int64_t most;
    int64_t factor;
} usual_range;

static usual_range usual_range_of(risq_type type, risq_type kind)
{
    if (type_is_time(type) && type_is_time(kind) && type <= kind) {
        int64_t factor = ticks_in_a_day(kind) / ticks_in_a_day(type);
        return (usual_range){-INT64_MAX / factor, INT64_MAX / factor, factor};
    }
    bool is_unsigned = type == RISQ_UINT64;
    if (type <= RISQ_UINT64 && kind == RISQ_FLOAT64)
        return (usual_range){is_unsigned ? 0 : -MOST_EXACT, MOST_EXACT, 1};
    if (type <= RISQ_UINT64 && word_type(kind) == RISQ_INT64)
        return (usual_range){is_unsigned ? 0 : FIRST_INTEGER_WORD, INT64_MAX, 1};
    return (usual_range){1, 0, 1};
}

typedef struct usual_reading {
    column_view view;
    risq_type kind;
    usual_range range;
    int64_t *words;
    int64_t stride;
    uint64_t *first_unusual; /* as note_faulty_row keeps it */
} usual_reading;

/* Reads on from `row` as read_word would, while that is trivial. Returns the row that is not. */
static int64_t read_usual(usual_reading u, int64_t row, int64_t end)
{
    if (type_is_real(u.view.type)) {
        for (; u.kind == RISQ_FLOAT64 && row < end && !is_nan(view_real(&u.view, row)); row++)
            u.words[row * u.stride] = word_of_real(view_real(&u.view, row));
        return row;
    }
    for (; row < end && view_is_valid(&u.view, row); row++) {
        int64_t value = view_integer(&u.view, row);
        if (value < u.range.least || value > u.range.most)
            break;
        u.words[row * u.stride] =
            u.kind == RISQ_FLOAT64 ? word_of_real((double)value) : value * u.range.factor;
    }
    return row;
}

static void read_usual_range(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const usual_reading *u = args;
    uint64_t unusual = 0;
    int64_t row = read_usual(*u, begin, end);
    if (row < end) {
        note_faulty_row(&unusual, row);
        fold_atomically(u->first_unusual, unusual, fold_max);
    }
}

risq_status read_column(risq_context *context, const field_list *list, int32_t field,
                        const risq_column *column, int64_t *words, int64_t stride)
{
    const column_view view = column->view;
    const risq_value null = null_value();
    /* A column of truth values is one of 0 and 1, as it is to the batch engine. */
    reading r = {context, list->texts, &list->fields[field],
                 .value.type = view.type == RISQ_BOOL ? RISQ_INT64 : view.type};
    int32_t *first_rows = NULL;
    if (view.type == RISQ_TEXT)
        TRY(HOST_SCRATCH(context, first_rows, column->dictionary->count));
    uint64_t unusual = 0;
    usual_reading usual = {view,  r.field->kind, usual_range_of(view.type, r.field->kind),
                           words, stride,        &unusual};
    parallel_for(&context->on, column->rows, USUAL_GRAIN, read_usual_range, &usual);
    for (int64_t row = unusual ? first_faulty_row(unusual) : column->rows;; row++) {
        row = read_usual(usual, row, column->rows);
        if (row == column->rows)
            return RISQ_OK;
        risq_status status;
        if (view_is_missing(&view, row)) {
            status = read_value(context, list, field, &null, 0, &words[row * stride]);
        } else if (first_rows) {
            status = read_text(&r, column, first_rows, row, words, stride);
        } else {
            if (type_is_real(view.type))
                r.value.real = view_real(&view, row);
            else
                r.value.integer = view_integer(&view, row);
            status = read_word(&r, &words[row * stride]);
        }
        if (status != RISQ_OK)
            return locate_row(context, status, row, "column \"%.200s\", row {row}", r.field->name);
    }
}
