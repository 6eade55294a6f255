/* Reading the values of fields as words, or refusing them. */
#ifndef FEATURES_LIVE_READING_H
#define FEATURES_LIVE_READING_H

#include "features/live/fields.h"

/* The caller then holds the word. `size` is that of text. A message does not name the field. */
risq_status read_value(risq_context *context, const field_list *list, int32_t field,
                       const risq_value *value, int64_t size, int64_t *word);

/* Every row of a host column, into words that are `stride` apart and start as 0. */
risq_status read_column(risq_context *context, const field_list *list, int32_t field,
                        const risq_column *column, int64_t *words, int64_t stride);

#endif
