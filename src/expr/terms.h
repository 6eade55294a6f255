/* Making terms, and converting them between types. For binding.c. */
#ifndef EXPR_TERMS_H
#define EXPR_TERMS_H

#include "expr/binding.h"

/* Operands past `count` are absent. */
risq_status add_term(risq_context *context, binding *bound, operation what, risq_type type,
                     const int32_t *operands, int count, int64_t value, int32_t *number);

/* `column` is NULL for a window. Times of any unit become microseconds or nanoseconds. */
risq_status add_column_term(risq_context *context, binding *bound, const risq_column *column,
                            int32_t *number);

risq_status add_text_term(risq_context *context, binding *bound, const node *quoted,
                          int32_t *number);

int64_t ticks_a_second(risq_type time);

/* Each of these replaces the terms that it is given. */

/* Refuses text and times. */
risq_status to_real(risq_context *context, binding *bound, int32_t *number);

/* Also takes a time, as seconds since 1970. */
risq_status to_real_or_seconds(risq_context *context, binding *bound, int32_t *number);

/* Also takes quoted text that spells a time. */
risq_status to_time(risq_context *context, binding *bound, int32_t *number);

/* Real seconds from the second time to the first. */
risq_status subtract_times(risq_context *context, binding *bound, int32_t pair[2], int32_t *number);

/* Gives two terms one type. If that is text, their codes are those of `texts`. */
risq_status to_common_type(risq_context *context, binding *bound, int32_t pair[2],
                           const dictionary **texts);

/* Makes two terms reals that are ordered as they were, with no rounding of integers or times. */
risq_status to_comparable(risq_context *context, binding *bound, int32_t pair[2],
                          bool only_equality);

#endif
