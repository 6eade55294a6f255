#include "expr/duration.h"

#include <stdio.h>

#include "expr/calendar.h"
#include "risq/duration.h"

typedef struct unit {
    const char *name;
    int64_t nanoseconds;
} unit;

/* "ms" comes before "m", which would otherwise match it. */
static const unit units[] = {
    {"ns", 1},
    {"us", 1000},
    {"ms", 1000000},
    {"s", NANOSECONDS},
    {"m", 60 * NANOSECONDS},
    {"h", 3600 * NANOSECONDS},
    {"d", DAY_SECONDS *NANOSECONDS},
};

/* With this many digits in days, the terms add up without overflow. */
enum { MOST_DIGITS = 19 };

static const unit *scan_unit(const char *text)
{
    for (int i = 0; i < COUNT_OF(units); i++)
        if (strncmp(text, units[i].name, strlen(units[i].name)) == 0)
            return &units[i];
    return NULL;
}

/* One number and its unit. A fraction of a nanosecond is rounded up. */
static size_t scan_term(const char *text, duration *length)
{
    duration digits = 0;
    duration divisor = 1;
    const char *point = NULL;
    const char *at = text;
    for (; is_digit(*at) || (*at == '.' && !point && is_digit(at[1])); at++) {
        if (at - text >= MOST_DIGITS)
            return 0;
        if (*at == '.') {
            point = at;
        } else {
            digits = digits * 10 + (*at - '0');
            divisor *= point ? 10 : 1;
        }
    }
    const unit *found = at > text ? scan_unit(at) : NULL;
    if (!found)
        return 0;
    *length += (digits * found->nanoseconds + divisor - 1) / divisor;
    return (size_t)(at - text) + strlen(found->name);
}

size_t scan_duration(const char *text, duration *length)
{
    size_t size = 0;
    *length = 0;
    for (int term = 0; term < COUNT_OF(units); term++)
        size += scan_term(text + size, length);
    return size;
}

risq_status parse_duration(risq_context *context, const char *text, duration *length)
{
    size_t size = scan_duration(text, length);
    if (size == 0 || text[size] != '\0')
        return FAIL(context, RISQ_INVALID,
                    "\"%.100s\" is not a duration. Write it like 30s, 5m, 6h or 7d.", text);
    return RISQ_OK;
}

static risq_status split_duration(risq_context *context, const char *text, int64_t *seconds,
                                  int64_t *nanoseconds)
{
    duration length;
    REQUIRE(context, text);
    REQUIRE(context, seconds);
    REQUIRE(context, nanoseconds);
    TRY(parse_duration(context, text, &length));
    *seconds = (int64_t)MIN(length / NANOSECONDS, (duration)INT64_MAX);
    *nanoseconds = (int64_t)(length % NANOSECONDS);
    return RISQ_OK;
}

risq_status risq_duration_parse(risq_context *context, const char *text, int64_t *seconds,
                                int64_t *nanoseconds)
{
    return PUBLIC_CALL(context, split_duration(context, text, seconds, nanoseconds));
}

double duration_seconds(duration length)
{
    duration whole = length / NANOSECONDS;
    return (double)whole + (double)(length % NANOSECONDS) / NANOSECONDS;
}

const char *format_duration(duration length, char text[DURATION_TEXT_SIZE])
{
    const unit *largest = &units[COUNT_OF(units) - 1];
    while (length % largest->nanoseconds != 0)
        largest--;
    duration count = length / largest->nanoseconds;
    snprintf(text, DURATION_TEXT_SIZE, "%.0f%s", (double)count, length ? largest->name : "s");
    return text;
}
