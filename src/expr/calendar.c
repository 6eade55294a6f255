#include "expr/calendar.h"

typedef struct reader {
    const char *at;
    const char *end;
    bool failed;
} reader;

static bool skip(reader *text, char letter)
{
    bool found = text->at < text->end && *text->at == letter;
    text->at += found;
    return found;
}

static bool at_digit(const reader *text)
{
    return text->at < text->end && is_digit(*text->at);
}

/* A number of exactly `digits` digits, at most `most`, after `separator` unless that is 0. */
static int field(reader *text, char separator, int digits, int most)
{
    int value = 0;
    text->failed |= separator && !skip(text, separator);
    for (int i = 0; i < digits; i++) {
        text->failed |= !at_digit(text);
        value = text->failed ? 0 : value * 10 + (*text->at++ - '0');
    }
    text->failed |= value > most;
    return value;
}

static int64_t hours_and_minutes(reader *text)
{
    int64_t hours = field(text, 0, 2, 23);
    return (hours * 60 + field(text, ':', 2, 59)) * 60 * MICROSECONDS;
}

static int64_t time_of_day(reader *text)
{
    int64_t microseconds = hours_and_minutes(text);
    if (skip(text, ':'))
        microseconds += field(text, 0, 2, 59) * MICROSECONDS;
    if (skip(text, '.'))
        for (int64_t place = MICROSECONDS / 10; place > 0 && at_digit(text); place /= 10)
            microseconds += (*text->at++ - '0') * place;
    if (skip(text, '+'))
        return microseconds - hours_and_minutes(text);
    if (skip(text, '-'))
        return microseconds + hours_and_minutes(text);
    skip(text, 'Z');
    return microseconds;
}

bool parse_instant(const char *text, int64_t size, int64_t *microseconds)
{
    reader rest = {text, text + size, false};
    civil_date date;
    date.year = field(&rest, 0, 4, 9999);
    date.month = field(&rest, '-', 2, 12);
    date.day = field(&rest, '-', 2, 31);
    int64_t days = days_of_date(date);
    *microseconds = days * DAY_SECONDS * MICROSECONDS;
    if (skip(&rest, 'T') || skip(&rest, ' '))
        *microseconds += time_of_day(&rest);
    return !rest.failed && rest.at == rest.end && date_of_days(days).month == date.month;
}
