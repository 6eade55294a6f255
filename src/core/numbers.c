#include "core/numbers.h"

#include <locale.h>
#include <stdlib.h>

static risq_status open_plain_locale(risq_context *context, locale_t *plain)
{
    *plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return *plain ? RISQ_OK : out_of_host_memory(&context->on, 0);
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
