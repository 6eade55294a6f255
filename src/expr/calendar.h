/* Instants and the proleptic Gregorian calendar, without zones or leap seconds. */
#ifndef EXPR_CALENDAR_H
#define EXPR_CALENDAR_H

#include "core/portable.h"

#define NANOSECONDS INT64_C(1000000000)
#define MICROSECONDS INT64_C(1000000)
#define DAY_SECONDS INT64_C(86400)

PORTABLE bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* For a positive divisor: times before 1970 round down as well. */
PORTABLE int64_t floor_division(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

PORTABLE int64_t floor_remainder(int64_t dividend, int64_t divisor)
{
    return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

typedef struct civil_date {
    int64_t year;
    int month; /* 1 to 12 */
    int day;   /* from 1 */
} civil_date;

/* Years here begin in March, which puts the leap day last and makes five months 153 days. */
PORTABLE int64_t days_before_march(int64_t year)
{
    const int64_t year_0_to_1970 = 719468;
    return 365 * year + floor_division(year, 4) - floor_division(year, 100) +
           floor_division(year, 400) - year_0_to_1970;
}

PORTABLE int64_t days_of_date(civil_date date)
{
    int since_march = (date.month + 9) % 12;
    return days_before_march(date.year - (date.month < 3)) + (153 * since_march + 2) / 5 +
           date.day - 1;
}

PORTABLE civil_date date_of_days(int64_t days)
{
    int64_t year = 1971 + floor_division(days * 400, 146097); /* up to two too late */
    while (days_before_march(year) > days)
        year--;
    int day_of_year = (int)(days - days_before_march(year));
    int since_march = (5 * day_of_year + 2) / 153;
    civil_date date = {year + (since_march >= 10), (since_march + 2) % 12 + 1,
                       day_of_year - (153 * since_march + 2) / 5 + 1};
    return date;
}

/* Reads YYYY-MM-DD, then optionally HH:MM[:SS[.fffffffff]] after a T or a space, then optionally Z
 * or an offset: +01:00, +0100 or +01. Letters may be lower case. Gives nanoseconds since 1970. */
bool parse_instant_exactly(const char *text, int64_t size, __int128 *nanoseconds);

/* The same in microseconds, of which it must be a whole number. */
bool parse_instant(const char *text, int64_t size, int64_t *microseconds);

#endif
