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

/* Times of day and offsets are in nanoseconds. */
static int64_t zone_offset(reader *text)
{
    int64_t sign = skip(text, '+') ? 1 : -(int64_t)skip(text, '-');
    if (sign == 0) {
        if (!skip(text, 'Z'))
            skip(text, 'z');
        return 0;
    }
    int64_t minutes = 60 * (int64_t)field(text, 0, 2, 23);
    if (skip(text, ':') || at_digit(text))
        minutes += field(text, 0, 2, 59);
    return sign * minutes * 60 * NANOSECONDS;
}

static int64_t seconds(reader *text)
{
    int64_t nanoseconds = field(text, 0, 2, 59) * NANOSECONDS;
    if (!skip(text, '.'))
        return nanoseconds;
    text->failed |= !at_digit(text);
    for (int64_t place = NANOSECONDS / 10; place > 0 && at_digit(text); place /= 10)
        nanoseconds += (*text->at++ - '0') * place;
    return nanoseconds;
}

static int64_t time_of_day(reader *text)
{
    int64_t hours = field(text, 0, 2, 23);
    int64_t nanoseconds = (hours * 60 + field(text, ':', 2, 59)) * 60 * NANOSECONDS;
    if (skip(text, ':'))
        nanoseconds += seconds(text);
    return nanoseconds - zone_offset(text);
}

bool parse_instant_exactly(const char *text, int64_t size, __int128 *nanoseconds)
{
    reader rest = {text, text + size, false};
    civil_date date;
    date.year = field(&rest, 0, 4, 9999);
    date.month = field(&rest, '-', 2, 12);
    date.day = field(&rest, '-', 2, 31);
    int64_t days = days_of_date(date);
    *nanoseconds = (__int128)days * DAY_SECONDS * NANOSECONDS;
    if (skip(&rest, 'T') || skip(&rest, 't') || skip(&rest, ' '))
        *nanoseconds += time_of_day(&rest);
    return !rest.failed && rest.at == rest.end && date_of_days(days).month == date.month;
}

bool parse_instant(const char *text, int64_t size, int64_t *microseconds)
{
    const int64_t microsecond = NANOSECONDS / MICROSECONDS;
    __int128 nanoseconds;
    bool is_read = parse_instant_exactly(text, size, &nanoseconds);
    *microseconds = (int64_t)(nanoseconds / microsecond);
    return is_read && nanoseconds % microsecond == 0;
}
