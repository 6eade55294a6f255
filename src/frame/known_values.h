/* Matching a column against known values. A whole number and its plain decimal text are the same
 * value. Columns are on the current device unless said. */
#ifndef FRAME_KNOWN_VALUES_H
#define FRAME_KNOWN_VALUES_H

#include "column/column.h"
#include "frame/ops.h"

/* Whether the text is what "%lld" or "%llu" would write for some 64-bit integer. */
bool is_plain_integer(const char *bytes, int64_t size);

/* For two key columns on any device. If one has integers, the first text of the other that spells
 * one in a way that will not match, such as 007 or 7.0. Otherwise NULL. */
const char *find_other_spelling(const risq_column *a, const risq_column *b, int64_t *size);

/* Warns of such a text. */
void review_key_spelling(risq_context *context, const risq_column *a, const risq_column *b);

/* The values of a host column as texts, numbered by their rows. Refuses one that is missing,
 * repeated or not whole. */
risq_status spell_values(risq_context *context, const risq_column *values,
                         const dictionary **texts);

/* Each row's number in `known`. `type` is float32, with NaN for a row that is missing or unknown,
 * or int32, with null. O(known * log known) on the host and O(rows * log known) on the device. */
risq_status match_values(risq_context *context, const risq_column *column, const dictionary *known,
                         risq_type type, risq_column **numbers);

/* The same in float32, for `known` whole numbers of which the last stands for all others too.
 * Refuses text that is not a whole number. */
risq_status match_codes(risq_context *context, const risq_column *column, const dictionary *known,
                        risq_column **numbers);

/* What those two end with. `known` is on the host, sorted by compare_known_values, and `other` is
 * as in look_up_values_args. */
int compare_known_values(const void *a, const void *b);
risq_status look_up_known(risq_context *context, const risq_column *column,
                          const known_value *known, int32_t count, int32_t other, risq_type type,
                          risq_column **numbers);

/* Whole numbers as their text. Text stays as it is. */
risq_status column_as_text(risq_context *context, const risq_column *column,
                           const risq_column **text);

#endif
