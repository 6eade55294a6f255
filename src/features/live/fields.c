#include "features/live/fields.h"

risq_type word_type(risq_type kind)
{
    return kind == RISQ_TEXT ? RISQ_INT64 : kind == RISQ_BOOL ? RISQ_FLOAT64 : kind;
}

bool value_is_null(const risq_value *value)
{
    return value->type == RISQ_TEXT ? !value->text
                                    : type_is_real(value->type) && is_nan(value->real);
}

typedef void word_counter(text_pool *pool, int64_t word, risq_type type);

PORTABLE void count_records(const field_list *list, word_counter *counter, const int64_t *records,
                            int64_t count, int32_t width, int32_t stride)
{
    if (list->texts->slot_count == 0)
        return;
    for (int64_t row = 0; row < count; row++)
        for (int32_t field = 0; field < width; field++)
            counter(list->texts, records[row * stride + field], list->types[field]);
}

void hold_records(const field_list *list, const int64_t *records, int64_t count, int32_t width,
                  int32_t stride)
{
    count_records(list, hold_word, records, count, width, stride);
}

void drop_records(const field_list *list, const int64_t *records, int64_t count, int32_t width,
                  int32_t stride)
{
    count_records(list, drop_word, records, count, width, stride);
}
