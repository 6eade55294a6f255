#include "core/checks.h"

risq_status check_list(risq_context *context, const char *name, const void *items, int64_t count)
{
    if (count < 0)
        return FAIL(context, RISQ_INVALID, "the count of %s must not be negative", name);
    if (count > 0 && !items)
        return FAIL(context, RISQ_INVALID, "%s must not be NULL", name);
    return RISQ_OK;
}

risq_status check_between(risq_context *context, const char *name, int64_t value, int64_t least,
                          int64_t most)
{
    if (value >= least && value <= most)
        return RISQ_OK;
    if (most == INT64_MAX)
        return FAIL(context, RISQ_INVALID, "%s must be %lld or more, not %lld", name,
                    (long long)least, (long long)value);
    return FAIL(context, RISQ_INVALID, "%s must be from %lld to %lld, not %lld", name,
                (long long)least, (long long)most, (long long)value);
}
