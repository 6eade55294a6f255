/* Numbers in text. */
#ifndef CORE_NUMBERS_H
#define CORE_NUMBERS_H

#include "core/context.h"

/* strtod with a decimal point, whatever the program's locale. */
risq_status parse_real(risq_context *context, const char *text, char **end, double *value);

/* Calls `write(argument)`, in which printf gives a decimal point, whatever the program's locale. */
risq_status with_plain_numbers(risq_context *context, void (*write)(void *), void *argument);

#endif
