/* Checks of a public call's arguments. Options that are saved, or set by name, are checked by their
 * table instead (options.h). */
#ifndef CORE_CHECKS_H
#define CORE_CHECKS_H

#include "core/context.h"

/* Refuses a negative count of the items called `name`, and NULL for more than none. */
risq_status check_list(risq_context *context, const char *name, const void *items, int64_t count);

/* Both ends are allowed. A range with no end ends at INT64_MAX. */
risq_status check_between(risq_context *context, const char *name, int64_t value, int64_t least,
                          int64_t most);

#endif
