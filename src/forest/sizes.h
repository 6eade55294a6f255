/* Options that are either a count or a share of some whole. */
#ifndef FOREST_SIZES_H
#define FOREST_SIZES_H

#include "core/context.h"

typedef struct size_rule {
    const char *name;
    int64_t least; /* of a count; a share gives at least this */
    double most_share;
    bool rounds_up;
    const char *words; /* for the message: what else the option may be; or NULL */
} size_rule;

/* Digits alone are a count, and any other number is a share of `whole`. At most INT32_MAX + 1. */
risq_status read_size(risq_context *context, const size_rule *rule, const char *text, double whole,
                      int64_t *size);

/* The same for how many of `width` features to use, which may also be "sqrt" or "log2". */
risq_status read_feature_count(risq_context *context, const char *text, int64_t width,
                               int32_t *count);

#endif
