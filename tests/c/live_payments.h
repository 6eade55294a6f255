/* Payments with a field of every sort, for the tests of live scoring: drawn at random, and written
 * as events or frames in any of the forms that mean the same. */
#ifndef TESTS_LIVE_PAYMENTS_H
#define TESTS_LIVE_PAYMENTS_H

#include <stdio.h>
#include <time.h>

#include "scoring.h"

#define SECOND INT64_C(1000000000)
#define START (INT64_C(1735689600) * SECOND) /* of 2025 */

typedef enum payment_field {
    ID,
    TIME,
    USER,
    SHOP, /* text, some of which is whole numbers */
    AMOUNT,
    RATE,    /* a few floats, to serve as keys */
    BIG,     /* near 2^60, where floats cannot tell neighbours apart */
    SERIAL,  /* likewise, above 2^63 */
    COUNTRY, /* and the next: few texts */
    HOME,
    LEVEL, /* whole numbers that are declared categories */
    OPENED,
    NOTE,
    FRAUD, /* the outcomes, of which the second has no default */
    LOSS,
    VERDICT,
    FIELDS
} payment_field;

HELPER const struct {
    const char *name;
    risq_type type;
} payment_fields[FIELDS] = {
    {"id", RISQ_INT64},     {"time", RISQ_TIME_NS},   {"user", RISQ_INT64},
    {"shop", RISQ_TEXT},    {"amount", RISQ_FLOAT64}, {"rate", RISQ_FLOAT64},
    {"big", RISQ_INT64},    {"serial", RISQ_UINT64},  {"country", RISQ_TEXT},
    {"home", RISQ_TEXT},    {"level", RISQ_INT64},    {"opened", RISQ_TIME_US},
    {"note", RISQ_TEXT},    {"fraud", RISQ_INT64},    {"loss", RISQ_FLOAT64},
    {"verdict", RISQ_TEXT},
};

enum { DATUM_TEXT = 40 };

/* Zeros are null. */
typedef struct datum {
    bool is_set;
    union {
        int64_t integer;
        double real;
    };
    char text[DATUM_TEXT]; /* of text and of plain integers */
} datum;

typedef struct payment {
    datum fields[FIELDS];
} payment;

/* How a stream of payments is drawn. */
typedef struct source {
    uint64_t random;
    int64_t drawn;
    int64_t users;     /* in use at a time, as are shops */
    int64_t key_life;  /* payments after which one key gives way to a new one; 0 for never */
    int64_t time_step; /* all times are multiples of it */
} source;

HELPER int64_t below(source *from, int64_t end)
{
    return (int64_t)(next_random(&from->random) % (uint64_t)end);
}

HELPER bool one_in(source *from, int64_t odds)
{
    return below(from, odds) == 0;
}

#define PICK(from, array) ((array)[below(from, COUNT_OF(array))])

HELPER datum whole(int64_t value)
{
    datum made = {true, .integer = value};
    snprintf(made.text, DATUM_TEXT, "%lld", (long long)value);
    return made;
}

HELPER datum real(double value)
{
    return (datum){true, .real = value};
}

HELPER datum word(const char *text)
{
    datum made = {true, .integer = -1};
    snprintf(made.text, DATUM_TEXT, "%s", text);
    return made;
}

HELPER int64_t time_of(const payment *one)
{
    return one->fields[TIME].integer;
}

HELPER int64_t draw_key(source *from)
{
    int64_t first = from->key_life ? from->drawn / from->key_life : 0;
    return first + below(from, 1 + below(from, from->users));
}

HELPER datum draw_shop(source *from)
{
    int64_t number = draw_key(from);
    datum shop = whole(number);
    if (number % 3 != 0) {
        snprintf(shop.text, DATUM_TEXT, number % 3 == 1 ? "0%lld" : "the corner shop, no. %lld",
                 (long long)number - 1);
        shop.integer = -1;
    }
    return shop;
}

HELPER datum draw_amount(source *from)
{
    const double odd[] = {0, -0.0, 1e12, -1e12, 1e-12, 1e-300, INFINITY, -INFINITY, the_nan()};
    if (one_in(from, 25))
        return real(PICK(from, odd));
    return real(one_in(from, 3) ? (double)below(from, 5) : (double)below(from, 20000) / 100 - 20);
}

HELPER datum draw_outcome(source *from, payment_field field)
{
    const char *verdicts[] = {"stolen", "friendly", "open"};
    if (field == FRAUD)
        return whole(below(from, 2));
    return field == LOSS ? real((double)below(from, 400) / 4) : word(PICK(from, verdicts));
}

/* Its outcomes are not reported yet. */
HELPER payment draw_payment(source *from, int64_t time)
{
    const char *countries[] = {"NL", "BE", "DE", "", "Côte d'Ivoire"};
    const double rates[] = {0, -0.0, 0.5, 1, 2.25};
    payment made = {0};
    datum *fields = made.fields;
    fields[ID] = whole(from->drawn++);
    fields[TIME] = whole(time);
    fields[USER] = whole(draw_key(from) - 1);
    fields[SHOP] = draw_shop(from);
    fields[AMOUNT] = draw_amount(from);
    fields[RATE] = real(PICK(from, rates));
    fields[BIG] = whole((INT64_C(1) << 60) + below(from, 4));
    fields[SERIAL] = whole(INT64_MIN + 1 + below(from, 4));
    fields[COUNTRY] = word(from->drawn > 100 && one_in(from, 20) ? "new" : PICK(from, countries));
    fields[HOME] = word(PICK(from, countries));
    fields[LEVEL] = whole(10 * below(from, from->drawn > 100 ? 5 : 4));
    fields[OPENED] = whole(START / 1000 - below(from, 6) * 40000 * SECOND / 1000);
    fields[NOTE] = word(one_in(from, 2) ? "gift" : "x");
    for (int field = USER; field < FRAUD; field++)
        if (one_in(from, 15))
            fields[field] = (datum){0};
    return made;
}

/* Ties, steps of about a window's edge, and now and then a gap that empties every window. */
HELPER int64_t draw_pause(source *from)
{
    const int64_t most[] = {1, 1, 2 * SECOND, 2 * SECOND, 5 * SECOND, 12 * SECOND};
    int64_t pause = below(from, one_in(from, 60) ? 3000 * SECOND : PICK(from, most));
    return pause / from->time_step * from->time_step;
}

HELPER void spell_time(int64_t nanoseconds, char *text)
{
    time_t seconds = nanoseconds / SECOND + 3600;
    struct tm parts;
    size_t size = strftime(text, DATUM_TEXT, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(text + size, DATUM_TEXT - size, ".%09d+01:00", (int)(nanoseconds % SECOND));
}

/* It borrows from the datum, in which it may spell a time. */
HELPER risq_value as_value(source *from, payment_field field, datum *given)
{
    risq_type type = payment_fields[field].type;
    risq_value value = {payment_fields[field].name, type, given->integer, given->real, given->text};
    if (!given->is_set)
        return (risq_value){value.name, one_in(from, 2) ? RISQ_TEXT : RISQ_FLOAT64,
                            .real = the_nan()};
    if (!one_in(from, 3))
        return value;
    if (type_is_time(type) && one_in(from, 2)) {
        spell_time(given->integer * (type == RISQ_TIME_US ? 1000 : 1), given->text);
        value.type = RISQ_TEXT;
    } else if (type == RISQ_TIME_NS && given->integer % SECOND == 0) {
        value = (risq_value){value.name, RISQ_TIME_S, .integer = given->integer / SECOND};
    } else if (field == ID || field == USER || field == LEVEL) {
        value.type = one_in(from, 2) ? RISQ_TEXT : RISQ_FLOAT64;
        value.real = (double)given->integer;
    } else if (field == SHOP && given->integer >= 0) {
        value.type = RISQ_INT64;
    } else if (type == RISQ_FLOAT64 && given->real >= 1 && given->real < 5) {
        value.integer = (int64_t)given->real;
        value.type = (double)value.integer == given->real ? RISQ_INT32 : type;
    }
    return value;
}

/* In the scope, with fields in any order. Null outcomes are mostly left out. */
HELPER risq_status as_events(risq_context *context, source *from, payment *payments, int64_t count,
                             risq_event **events)
{
    risq_value *values;
    TRY(HOST_SCRATCH(context, *events, count));
    TRY(HOST_SCRATCH(context, values, count * FIELDS));
    for (int64_t row = 0; row < count; row++) {
        risq_event *event = &(*events)[row];
        int64_t first = one_in(from, 4) ? below(from, FIELDS) : 0;
        event->values = values;
        for (int64_t i = 0; i < FIELDS; i++) {
            payment_field field = (payment_field)((first + i) % FIELDS);
            datum *given = &payments[row].fields[field];
            if (field < FRAUD || given->is_set || one_in(from, 4))
                values[event->count++] = as_value(from, field, given);
        }
        values += event->count;
    }
    return RISQ_OK;
}

/* On the host, in the scope. A coarser type of time must lose nothing. */
HELPER risq_status as_column(risq_context *context, risq_context *caller, const payment *payments,
                             int64_t count, payment_field field, risq_type type,
                             risq_column **column)
{
    int64_t *words, divisor = field == TIME && type == RISQ_TIME_S ? SECOND : 1;
    const char **texts;
    uint8_t *valid;
    TRY(HOST_SCRATCH(context, words, count));
    TRY(HOST_SCRATCH(context, texts, count));
    TRY(HOST_SCRATCH(context, valid, count));
    for (int64_t row = 0; row < count; row++) {
        const datum *given = &payments[row].fields[field];
        valid[row] = given->is_set;
        texts[row] = given->is_set ? given->text : NULL;
        words[row] = given->integer / divisor;
    }
    CHECK_OK(type == RISQ_TEXT ? risq_column_create_text(caller, texts, count, column)
                               : risq_column_create(caller, type, words, valid, count, column));
    return keep(context, *column);
}

HELPER risq_type draw_column_type(source *from, const payment *payments, int64_t count,
                                  payment_field field)
{
    bool has_fraction = false, has_word = false;
    for (int64_t row = 0; row < count; row++) {
        has_fraction |= time_of(&payments[row]) % SECOND != 0;
        has_word |= payments[row].fields[SHOP].integer < 0;
    }
    if (field == TIME && !has_fraction)
        return RISQ_TIME_S;
    if (field == SHOP && !has_word)
        return RISQ_INT64;
    bool may_be_text = field == ID || field == USER || field == LEVEL;
    return may_be_text && one_in(from, 2) ? RISQ_TEXT : payment_fields[field].type;
}

/* The first `width` fields, on the host and in the scope. With `from`, their types vary. */
HELPER risq_status as_frame(risq_context *context, risq_context *caller, source *from,
                            const payment *payments, int64_t count, int width,
                            const risq_frame **frame)
{
    risq_frame *made;
    TRY(frame_create(context, count, RISQ_HOST, &made));
    for (int field = 0; field < width; field++) {
        risq_column *column;
        risq_type type = from && one_in(from, 2) ? draw_column_type(from, payments, count, field)
                                                 : payment_fields[field].type;
        TRY(as_column(context, caller, payments, count, field, type, &column));
        TRY(frame_add(context, made, payment_fields[field].name, column));
    }
    *frame = made;
    return RISQ_OK;
}

#endif
