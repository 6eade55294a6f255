#include "expr/terms.h"

#include "core/numbers.h"
#include "expr/calendar.h"

risq_status add_term(risq_context *context, binding *bound, operation what, risq_type type,
                     const int32_t *operands, int count, int64_t value, int32_t *number)
{
    term made = {.operation = what, .type = type, .value = value, .as_real = NO_OPERAND};
    for (int i = 0; i < MOST_OPERANDS; i++)
        made.operands[i] = i < count ? operands[i] : NO_OPERAND;
    TRY(GROW_ARRAY(context, bound, bound->terms, bound->term_count));
    *number = bound->term_count++;
    bound->terms[*number] = made;
    return RISQ_OK;
}

static risq_status add_constant(risq_context *context, binding *bound, risq_type type, int64_t bits,
                                int32_t *number)
{
    return add_term(context, bound, DO_INTEGER, type, NULL, 0, bits, number);
}

int64_t ticks_a_second(risq_type time)
{
    return time == RISQ_TIME_NS ? NANOSECONDS : MICROSECONDS;
}

static risq_type term_type(risq_type stored)
{
    if (type_is_real(stored))
        return RISQ_FLOAT64;
    if (type_is_number(stored))
        return stored == RISQ_UINT64 ? RISQ_UINT64 : RISQ_INT64;
    return stored < RISQ_TIME_US ? RISQ_TIME_US : stored;
}

risq_status add_column_term(risq_context *context, binding *bound, const risq_column *column,
                            int32_t *number)
{
    if (column && column->is_untyped)
        return add_term(context, bound, DO_NULL, RISQ_FLOAT64, NULL, 0, 0, number);
    risq_type stored = column ? column->view.type : RISQ_FLOAT64;
    TRY(add_term(context, bound, DO_COLUMN, term_type(stored), NULL, 0, 0, number));
    bound->terms[*number].column = column;
    bound->terms[*number].dictionary = column ? column->dictionary : NULL;
    if (!type_is_time(stored) || stored >= RISQ_TIME_US)
        return RISQ_OK;
    return add_term(context, bound, DO_SCALE, RISQ_TIME_US, number, 1,
                    ticks_in_a_day(RISQ_TIME_US) / ticks_in_a_day(stored), number);
}

risq_status add_text_term(risq_context *context, binding *bound, const node *quoted,
                          int32_t *number)
{
    const char *text = graph_name(bound->graph, quoted);
    dictionary *alone;
    int32_t code;
    TRY(dictionary_create(context, &alone));
    TRY(dictionary_add(context, alone, text, (int64_t)strlen(text), &code));
    if (bound->text_words)
        TRY(add_constant(context, bound, RISQ_INT64, bound->text_words[quoted->value], number));
    else
        TRY(add_constant(context, bound, RISQ_TEXT, code, number));
    bound->terms[*number].dictionary = alone;
    return RISQ_OK;
}

static risq_status fail_wrong_type(risq_context *context, const term *given, const char *wanted)
{
    if (given->type != RISQ_TEXT)
        return FAIL(context, RISQ_INVALID, "%s is needed here, and this is %s", wanted,
                    type_is_time(given->type) ? "a time" : "a number");
    int64_t size = 0;
    const char *sample = given->dictionary && given->dictionary->count
                             ? dictionary_entry(given->dictionary, 0, &size)
                             : "";
    return FAIL(context, RISQ_INVALID, "%s is needed here, and this is text (\"%.*s\")", wanted,
                (int)MIN(size, 60), sample);
}

risq_status to_real(risq_context *context, binding *bound, int32_t *number)
{
    int32_t original = *number;
    term given = bound->terms[original];
    if (given.type == RISQ_FLOAT64)
        return RISQ_OK;
    if (!type_is_number(given.type))
        return fail_wrong_type(context, &given, "a number");
    if (given.operation == DO_INTEGER) {
        double real =
            given.type == RISQ_UINT64 ? (double)(uint64_t)given.value : (double)given.value;
        return add_constant(context, bound, RISQ_FLOAT64, (int64_t)bits_of(real), number);
    }
    *number = given.as_real;
    if (*number == NO_OPERAND)
        TRY(add_term(context, bound, DO_TO_REAL, RISQ_FLOAT64, &original, 1,
                     given.type == RISQ_UINT64, number));
    bound->terms[original].as_real = *number;
    return RISQ_OK;
}

risq_status to_real_or_seconds(risq_context *context, binding *bound, int32_t *number)
{
    if (!type_is_time(bound->terms[*number].type))
        return to_real(context, bound, number);
    int32_t pair[2] = {*number};
    TRY(add_constant(context, bound, RISQ_TIME_US, 0, &pair[1]));
    return subtract_times(context, bound, pair, number);
}

risq_status to_time(risq_context *context, binding *bound, int32_t *number)
{
    const term *given = &bound->terms[*number];
    if (type_is_time(given->type))
        return RISQ_OK;
    if (given->operation == DO_NULL)
        return add_term(context, bound, DO_NULL, RISQ_TIME_US, NULL, 0, 0, number);
    if (!given->dictionary || given->operation != DO_INTEGER)
        return fail_wrong_type(context, given, "a date or a time");
    int64_t size;
    int64_t microseconds;
    const char *text = dictionary_entry(given->dictionary, 0, &size);
    if (!parse_instant(text, size, &microseconds))
        return fail_wrong_type(context, given, "a time like '2025-01-31' or '2025-01-31 18:30:00'");
    return add_constant(context, bound, RISQ_TIME_US, microseconds, number);
}

/* Bit i says whether term i has this type. */
static int have_type(const binding *bound, const int32_t pair[2], risq_type type)
{
    return (bound->terms[pair[0]].type == type) | (bound->terms[pair[1]].type == type) << 1;
}

static bool either_is_time(const binding *bound, const int32_t pair[2])
{
    return have_type(bound, pair, RISQ_TIME_US) || have_type(bound, pair, RISQ_TIME_NS);
}

risq_status subtract_times(risq_context *context, binding *bound, int32_t pair[2], int32_t *number)
{
    TRY(to_time(context, bound, &pair[0]));
    TRY(to_time(context, bound, &pair[1]));
    return add_term(context, bound, DO_TIME_DIFFERENCE, RISQ_FLOAT64, pair, 2,
                    have_type(bound, pair, RISQ_TIME_NS), number);
}

/* Replaces a text term by its entry in `table`, host numbers with one for each code. */
static risq_status look_up(risq_context *context, binding *bound, const void *table,
                           risq_type table_type, risq_type type, int32_t *number)
{
    int64_t count = bound->terms[*number].dictionary->count;
    buffer *values;
    risq_column *column;
    TRY(buffer_upload(context, table, count * type_width(table_type), &values));
    TRY(column_wrap(context, table_type, count, values, &column));
    TRY(add_term(context, bound, DO_LOOK_UP, type, number, 1, 0, number));
    bound->terms[*number].column = column;
    return RISQ_OK;
}

/* Gives the text with the smaller dictionary the codes of the larger one. `merged` NULL: an entry
 * that the larger lacks gets -1. Otherwise it is added to the larger, if that is lent, or else to
 * a copy, which is returned. */
static risq_status share_codes(risq_context *context, binding *bound, int32_t pair[2],
                               dictionary **merged)
{
    const dictionary *both[2] = {bound->terms[pair[0]].dictionary,
                                 bound->terms[pair[1]].dictionary};
    int smaller = both[1]->count <= both[0]->count;
    int32_t *codes;
    if (merged) {
        *merged = (dictionary *)both[!smaller];
        if (!bound->terms[pair[!smaller]].lends_dictionary) {
            TRY(dictionary_create(context, merged));
            TRY(dictionary_merge(context, *merged, both[!smaller], &codes));
        }
        TRY(dictionary_merge(context, *merged, both[smaller], &codes));
    } else {
        TRY(HOST_SCRATCH(context, codes, both[smaller]->count));
        for (int32_t code = 0; code < both[smaller]->count; code++) {
            int64_t size;
            const char *text = dictionary_entry(both[smaller], code, &size);
            codes[code] = dictionary_find(both[!smaller], text, size);
        }
    }
    return look_up(context, bound, codes, RISQ_INT32, RISQ_TEXT, &pair[smaller]);
}

static risq_status order_integers(risq_context *context, binding *bound, int32_t pair[2])
{
    return add_term(context, bound, DO_INTEGER_ORDER, RISQ_FLOAT64, pair, 2,
                    have_type(bound, pair, RISQ_UINT64), &pair[0]);
}

/* A real that is 0 where the text is the integer's plain decimal spelling. Other text is pushed
 * out of the range of an order, -1 to 1. */
static risq_status match_text_with_integer(risq_context *context, binding *bound, int32_t text,
                                           int32_t integer, int32_t *number)
{
    const dictionary *texts = bound->terms[text].dictionary;
    const risq_column *column = bound->terms[integer].column;
    if (column && column->view.type == RISQ_BOOL)
        return fail_wrong_type(context, &bound->terms[text], "true or false");
    risq_type type = bound->terms[integer].type;
    uint64_t *values;
    float *pushes;
    TRY(HOST_SCRATCH(context, values, texts->count));
    TRY(HOST_SCRATCH(context, pushes, texts->count));
    for (int32_t code = 0; code < texts->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(texts, code, &size);
        pushes[code] = read_plain_integer(bytes, size, type == RISQ_UINT64, &values[code]) ? 0 : 2;
    }
    int32_t pair[2] = {text, integer};
    TRY(look_up(context, bound, values, type, type, &pair[0]));
    TRY(order_integers(context, bound, pair));
    pair[1] = text;
    TRY(look_up(context, bound, pushes, RISQ_FLOAT32, RISQ_FLOAT64, &pair[1]));
    return add_term(context, bound, DO_ADD, RISQ_FLOAT64, pair, 2, 0, number);
}

static risq_status to_common_time(risq_context *context, binding *bound, int32_t pair[2])
{
    TRY(to_time(context, bound, &pair[0]));
    TRY(to_time(context, bound, &pair[1]));
    int finer = have_type(bound, pair, RISQ_TIME_NS);
    if (finer != 1 && finer != 2)
        return RISQ_OK;
    int32_t *coarser = &pair[finer == 1];
    return add_term(context, bound, DO_SCALE, RISQ_TIME_NS, coarser, 1, NANOSECONDS / MICROSECONDS,
                    coarser);
}

risq_status to_common_type(risq_context *context, binding *bound, int32_t pair[2],
                           const dictionary **texts)
{
    for (int i = 0; i < 2; i++) {
        term other = bound->terms[pair[!i]];
        *texts = other.dictionary;
        if (bound->terms[pair[i]].operation == DO_NULL)
            return add_term(context, bound, DO_NULL, other.type, NULL, 0, 0, &pair[i]);
    }
    if (either_is_time(bound, pair))
        return to_common_time(context, bound, pair);
    if (have_type(bound, pair, RISQ_TEXT) == 3) {
        dictionary *merged;
        TRY(share_codes(context, bound, pair, &merged));
        *texts = merged;
        return RISQ_OK;
    }
    /* A constant such as the 0 in coalesce(id, 0) must not turn unsigned keys into reals. */
    for (int i = 0; i < 2; i++) {
        term given = bound->terms[pair[i]];
        if (given.operation == DO_INTEGER && given.type == RISQ_INT64 && given.value >= 0 &&
            bound->terms[pair[!i]].type == RISQ_UINT64)
            TRY(add_constant(context, bound, RISQ_UINT64, given.value, &pair[i]));
    }
    if (bound->terms[pair[0]].type == bound->terms[pair[1]].type)
        return RISQ_OK;
    TRY(to_real(context, bound, &pair[0]));
    return to_real(context, bound, &pair[1]);
}

risq_status to_comparable(risq_context *context, binding *bound, int32_t pair[2],
                          bool only_equality)
{
    for (int i = 0; i < 2; i++) {
        if (bound->terms[pair[i]].operation == DO_NULL) {
            pair[!i] = pair[i];
            return RISQ_OK;
        }
    }
    int are_text = have_type(bound, pair, RISQ_TEXT);
    if (either_is_time(bound, pair)) {
        TRY(subtract_times(context, bound, pair, &pair[0]));
        return add_constant(context, bound, RISQ_FLOAT64, 0, &pair[1]);
    }
    if (have_type(bound, pair, RISQ_FLOAT64) || (are_text && !only_equality)) {
        TRY(to_real(context, bound, &pair[0]));
        return to_real(context, bound, &pair[1]);
    }
    if (are_text == 3)
        TRY(share_codes(context, bound, pair, NULL));
    if (are_text == 1 || are_text == 2)
        TRY(match_text_with_integer(context, bound, pair[are_text == 2], pair[are_text == 1],
                                    &pair[0]));
    else
        TRY(order_integers(context, bound, pair));
    return add_constant(context, bound, RISQ_FLOAT64, 0, &pair[1]);
}
