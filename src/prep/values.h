/* Values of one type on the host, such as a feature's categories, which can be sought in a column
 * of another type. */
#ifndef PREP_VALUES_H
#define PREP_VALUES_H

#include "column/column.h"
#include "core/archive.h"

typedef struct value_list {
    risq_type type;
    const char *zone; /* of a time, or NULL */
    int32_t count;
    uint64_t *words;    /* an int64, a uint64, or the bits of a float64; unused for text */
    const char **texts; /* for text */
} value_list;

/* `count` zeros of the type, whose memory lives as long as `owner`. */
risq_status values_create(risq_context *context, void *owner, risq_type type, const char *zone,
                          int64_t count, value_list *list);

/* The values that have these key codes in a column on any device. */
risq_status values_of_codes(risq_context *context, void *owner, const risq_column *column,
                            const uint64_t *codes, int64_t count, value_list *list);

/* The rows of a column on any device, which are distinct. Only the last may be missing: it is left
 * out, and sets `has_missing`. */
risq_status values_of_column(risq_context *context, void *owner, const risq_column *column,
                             value_list *list, bool *has_missing);

/* A column on the current device: the values, then for text `extra` unless it is NULL, and then a
 * missing value if asked for. */
risq_status column_of_values(risq_context *context, const value_list *list, const char *extra,
                             bool adds_missing, const risq_column **column);

/* Refuses a column that is a time where the values are not, or of another unit. */
risq_status require_comparable(risq_context *context, const value_list *list,
                               const risq_column *column);

/* The key_code that a value would have in the column. False if the column cannot hold it. */
bool code_of_value(const value_list *list, int32_t place, const risq_column *column,
                   uint64_t *code);

/* The word for a code of any type but text, and as a double. */
uint64_t word_of_code(risq_type type, uint64_t code);
double real_of_word(risq_type type, uint64_t word);

/* Whether a number type holds exactly this value. */
bool type_holds(risq_type type, double value);

/* As Python would print a value of the list, in the scope. */
risq_status spell_listed(risq_context *context, const value_list *list, int32_t place,
                         const char **text);

/* A list for each of `count` features, in fields whose names start with `name`. What is got borrows
 * from `fields`, and has the rest of its memory from `owner`. */
risq_status values_put(risq_context *context, const value_list *lists, int64_t count,
                       const char *name, archive *fields);
risq_status values_get(risq_context *context, void *owner, const archive *fields, const char *name,
                       int64_t count, value_list **lists);

#endif
