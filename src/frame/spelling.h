/* One value as text and back, on the host. */
#ifndef FRAME_SPELLING_H
#define FRAME_SPELLING_H

#include "column/column.h"

enum { VALUE_TEXT_SIZE = 64 };

/* A row that is not missing, of any type but text. Different values have different texts, and
 * read_spelt_value gives them back. */
risq_status spell_value(risq_context *context, const risq_column *column, int64_t row,
                        char text[VALUE_TEXT_SIZE]);

/* The same in the scope. The column may be of text, and on any device. */
risq_status spell_label(risq_context *context, const risq_column *column, int64_t row,
                        const char **text);

/* The type of 8 bytes in which a value of `type` is read. It may still not fit `type`. */
risq_type reading_type(risq_type type);

typedef struct spelt_value {
    bool is_read;
    bool has_zone; /* a time with Z or an offset */
    uint64_t bits;
} spelt_value;

risq_status read_spelt_value(risq_context *context, const char *bytes, int64_t size, risq_type type,
                             spelt_value *read);

#endif
