#include "forest/sizes.h"

#include "core/numbers.h"

risq_status read_size(risq_context *context, const size_rule *rule, const char *text, double whole,
                      int64_t *size)
{
    char *end;
    double value;
    TRY(parse_real(context, text, &end, &value));
    bool is_count = text[strspn(text, "0123456789")] == '\0';
    bool is_allowed =
        is_count ? value >= (double)rule->least : value > 0 && value <= rule->most_share;
    if (end == text || *end != '\0' || !is_allowed)
        return FAIL(context, RISQ_INVALID,
                    "%s must be %sa whole number from %lld, or a fraction above 0%s, not \"%.40s\"",
                    rule->name, rule->words ? rule->words : "", (long long)rule->least,
                    rule->most_share == 1 ? " and at most 1.0" : "", text);
    if (!is_count)
        value = rule->rounds_up ? ceil(value * whole) : floor(value * whole);
    *size = (int64_t)MIN(MAX(value, (double)rule->least), 0x1p31);
    return RISQ_OK;
}

risq_status read_feature_count(risq_context *context, const char *text, int64_t width,
                               int32_t *count)
{
    static const size_rule rule = {"max_features", 1, 1, false, "\"sqrt\", \"log2\", "};
    int64_t size;
    if (strcmp(text, "sqrt") == 0)
        size = (int64_t)sqrt((double)width);
    else if (strcmp(text, "log2") == 0)
        size = MAX(bit_length((uint64_t)width) - 1, 1);
    else
        TRY(read_size(context, &rule, text, (double)width, &size));
    *count = (int32_t)MIN(size, width);
    return RISQ_OK;
}
