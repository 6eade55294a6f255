/* The fields of an event. Its *record* is a word for each. */
#ifndef FEATURES_LIVE_FIELDS_H
#define FEATURES_LIVE_FIELDS_H

#include "core/dictionary.h"
#include "features/live/texts.h"
#include "risq/live.h"

enum { TIME_FIELD = 0, NO_FIELD = -1 };

typedef struct live_field {
    const char *name;
    risq_type kind; /* a risq_field's type */
    int32_t uses;
    bool is_outcome;
    bool is_optional;
    risq_value fallback; /* stands for null; itself null unless an outcome has a default */
} live_field;

/* The fields that windows read come first, from TIME_FIELD on. Only they are logged. */
typedef struct field_list {
    live_field *fields;
    risq_type *types; /* of their words */
    int32_t count;
    int32_t logged;
    int32_t id; /* NO_FIELD if no window reads an outcome */
    dictionary *places;
    text_pool *texts;
} field_list;

/* Of a field's words. */
risq_type word_type(risq_type kind);

/* NO_FIELD if there is none. */
static inline int32_t find_field(const field_list *list, const char *name)
{
    return dictionary_find(list->places, name, (int64_t)strlen(name));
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
