#include "core/numbers.h"

#include <locale.h>
#include <stdlib.h>

risq_status parse_real(risq_context *context, const char *text, char **end, double *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return out_of_host_memory(&context->on, 0);
    *value = strtod_l(text, end, plain);
    freelocale(plain);
    return RISQ_OK;
}
