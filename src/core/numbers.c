#include "core/numbers.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static risq_status open_plain_locale(risq_context *context, locale_t *plain)
{
    *plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return *plain ? RISQ_OK : out_of_host_memory(context, 0);
}

risq_status parse_real(risq_context *context, const char *text, char **end, double *value)
{
    locale_t plain;
    TRY(open_plain_locale(context, &plain));
    *value = strtod_l(text, end, plain);
    freelocale(plain);
    return RISQ_OK;
}

risq_status parse_reals(risq_context *context, const char *text, int32_t most, real_list *list)
{
    static const char between[] = " ,[]()";
    real_list read = {0};
    *list = read;
    for (const char *next = text + strspn(text, between); *next;) {
        char *end;
        double value;
        TRY(parse_real(context, next, &end, &value));
        if (end == next || !strchr(between, *end) || !isfinite(value) || read.count == most)
            return RISQ_OK;
        TRY(GROW_ARRAY(context, scope_owner(context), read.values, read.count));
        read.values[read.count++] = value;
        next = end + strspn(end, between);
    }
    *list = read;
    return RISQ_OK;
}

risq_status with_plain_numbers(risq_context *context, void (*write)(void *), void *argument)
{
    locale_t plain;
    TRY(open_plain_locale(context, &plain));
    locale_t usual = uselocale(plain);
    write(argument);
    uselocale(usual);
    freelocale(plain);
    return RISQ_OK;
}

static bool read_plain_whole(const char *bytes, int64_t size, __int128 *value)
{
    const int64_t most_digits = 20;
    int64_t first = size > 0 && bytes[0] == '-';
    if (size == first || size - first > most_digits || (bytes[first] == '0' && size > 1))
        return false;
    __int128 magnitude = 0;
    for (int64_t at = first; at < size; at++) {
        if (bytes[at] < '0' || bytes[at] > '9')
            return false;
        magnitude = magnitude * 10 + (bytes[at] - '0');
    }
    *value = first ? -magnitude : magnitude;
    return *value >= INT64_MIN && *value <= UINT64_MAX;
}

bool read_plain_integer(const char *bytes, int64_t size, bool is_unsigned, uint64_t *bits)
{
    __int128 value = 0;
    bool is_plain = read_plain_whole(bytes, size, &value);
    *bits = (uint64_t)value;
    return is_plain && (is_unsigned ? value >= 0 : value <= INT64_MAX);
}

int write_plain_integer(uint64_t bits, bool is_unsigned, char text[INTEGER_TEXT_SIZE])
{
    return is_unsigned ? snprintf(text, INTEGER_TEXT_SIZE, "%llu", (unsigned long long)bits)
                       : snprintf(text, INTEGER_TEXT_SIZE, "%lld", (long long)bits);
}

const char *format_bytes(int64_t bytes, char text[BYTES_TEXT_SIZE])
{
    const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    int unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes >> 10 * (unit + 2))
        unit++;
    int64_t one = INT64_C(1) << 10 * (unit + 1);
    long long tenths = bytes / one * 10 + ceiling_division(bytes % one * 10, one);
    snprintf(text, BYTES_TEXT_SIZE, "%lld.%lld %s", tenths / 10, tenths % 10, units[unit]);
    return text;
}
