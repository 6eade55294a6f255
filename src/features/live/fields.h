/* The fields of an event. Its *record* is a word for each. */
#ifndef FEATURES_LIVE_FIELDS_H
#define FEATURES_LIVE_FIELDS_H

#include "core/dictionary.h"
#include "features/live/texts.h"
#include "risq/live.h"

enum { TIME_FIELD = 0, NO_FIELD = -1 };

typedef struct live_field {
    const char *name; /* NULL if it is another table's, and so always has its fallback */
    risq_type kind;   /* a risq_field's type */
    int32_t uses;
    bool is_outcome;
    bool is_optional;
    risq_value fallback; /* stands for null; itself null but for a default, and the table */
} live_field;

/* The fields that windows read come first, from TIME_FIELD on. Only they are logged.
 *
 * A record has the fields of every table. One list names them as lowering.h does. Each table has
 * another, for reading its rows, which names only its own. */
typedef struct field_list {
    live_field *fields;
    risq_type *types; /* of their words */
    int32_t count;
    int32_t logged;
    int32_t id;          /* NO_FIELD if no window reads an outcome */
    int32_t table_field; /* whose row a record is; NO_FIELD if there are no sources */
    int32_t table;       /* of a list for reading */
    bool is_ever_folded; /* likewise: a window with over=all or a number of rows goes by its rows */
    dictionary *names;
    int32_t *named; /* the field of each name */
    text_pool *texts;
} field_list;

/* Of a field's words. */
risq_type word_type(risq_type kind);

/* NO_FIELD if there is none. */
static inline int32_t find_field(const field_list *list, const char *name)
{
    int32_t code = dictionary_find(list->names, name, (int64_t)strlen(name));
    return code < 0 ? NO_FIELD : list->named[code];
}

static inline risq_value null_value(void)
{
    return (risq_value){.type = RISQ_TEXT};
}

bool value_is_null(const risq_value *value);

/* Holds or drops the first `width` words of each of `count` records, which are `stride` apart. */
void hold_records(const field_list *list, const int64_t *records, int64_t count, int32_t width,
                  int32_t stride);
void drop_records(const field_list *list, const int64_t *records, int64_t count, int32_t width,
                  int32_t stride);

#endif
