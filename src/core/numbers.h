/* Numbers in text. */
#ifndef CORE_NUMBERS_H
#define CORE_NUMBERS_H

#include "core/context.h"

/* strtod with a decimal point, whatever the program's locale. */
risq_status parse_real(risq_context *context, const char *text, char **end, double *value);

/* Whether the text is what "%lld", or "%llu", would write for some 64-bit integer, and which. */
bool read_plain_integer(const char *bytes, int64_t size, bool is_unsigned, uint64_t *bits);

/* The reverse. Returns the text's size. */
enum { INTEGER_TEXT_SIZE = 24 };
int write_plain_integer(uint64_t bits, bool is_unsigned, char text[INTEGER_TEXT_SIZE]);

/* "1.5 GiB", rounded up. */
enum { BYTES_TEXT_SIZE = 32 };
const char *format_bytes(int64_t bytes, char text[BYTES_TEXT_SIZE]);

/* A float64 holds every whole number up to this. */
#define MOST_EXACT (INT64_C(1) << 53)

typedef struct real_list {
    double *values; /* on the host, in the scope */
    int32_t count;
} real_list;

/* One finite number, or a list of up to `most` as Python or JSON would write it. Any other text
 * gives an empty list, for the caller to refuse. */
risq_status parse_reals(risq_context *context, const char *text, int32_t most, real_list *list);

/* Calls `write(argument)`, in which printf gives a decimal point, whatever the program's locale. */
risq_status with_plain_numbers(risq_context *context, void (*write)(void *), void *argument);

#endif
