/* Lengths of time as expressions and options write them, such as "7d" or "1h30m". */
#ifndef RISQ_DURATION_H
#define RISQ_DURATION_H

#include "risq/context.h"

RISQ_BEGIN

/* Gives the whole seconds of `text`, at most INT64_MAX, and the nanoseconds beyond them. */
RISQ_API risq_status risq_duration_parse(risq_context *context, const char *text, int64_t *seconds,
                                         int64_t *nanoseconds);

RISQ_END

#endif
