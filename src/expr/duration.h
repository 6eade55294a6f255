/* Lengths of time as people write them: 30s, 1.5h, 1h30m. */
#ifndef EXPR_DURATION_H
#define EXPR_DURATION_H

#include "core/context.h"

/* Nanoseconds. It is wide enough that a window may be longer than any time column can span. */
typedef __int128 duration;

/* The whole of `text` must be a duration. */
risq_status parse_duration(risq_context *context, const char *text, duration *length);

/* Reads a duration at the start of `text`. Returns its size in bytes, or 0 if there is none. */
size_t scan_duration(const char *text, duration *length);

double duration_seconds(duration length);

/* Writes it in the largest unit that divides it. */
enum { DURATION_TEXT_SIZE = 48 };
const char *format_duration(duration length, char text[DURATION_TEXT_SIZE]);

#endif
