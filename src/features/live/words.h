/* How the live engine holds a value: in one 64-bit word, read by a type that never changes.
 *
 * A real is its bits, and null is NaN. For every other type null is NULL_WORD. Text has the type
 * RISQ_INT64: plain decimal text is its integer, so the two are one key, and any other text is a
 * word just above NULL_WORD that numbers it in a text_pool. */
#ifndef FEATURES_LIVE_WORDS_H
#define FEATURES_LIVE_WORDS_H

#include "column/view.h"
#include "core/word_table.h"

#define FIRST_TEXT_WORD (NULL_WORD + 1)
#define FIRST_INTEGER_WORD (FIRST_TEXT_WORD + INT32_MAX)

PORTABLE int64_t word_of_real(double value)
{
    return (int64_t)bits_of(value);
}

PORTABLE int64_t null_word(risq_type type)
{
    return type == RISQ_FLOAT64 ? word_of_real(the_nan()) : NULL_WORD;
}

PORTABLE bool word_is_null(int64_t word, risq_type type)
{
    return type == RISQ_FLOAT64 ? is_nan(real_of((uint64_t)word)) : word == NULL_WORD;
}

PORTABLE bool word_is_text(int64_t word, risq_type type)
{
    return type == RISQ_INT64 && word >= FIRST_TEXT_WORD && word < FIRST_INTEGER_WORD;
}

/* Equal for equal keys, and NULL_WORD for null of any type. */
PORTABLE int64_t word_as_key(int64_t word, risq_type type)
{
    if (word_is_null(word, type))
        return NULL_WORD;
    return type == RISQ_FLOAT64 && real_of((uint64_t)word) == 0 ? 0 : word;
}

/* A column of that one word, which is null only if it is a real. */
PORTABLE column_view view_of_word(const int64_t *word, risq_type type)
{
    column_view view = {word, NULL, 1, 0, type};
    return view;
}

PORTABLE double word_as_real(int64_t word, risq_type type)
{
    if (type == RISQ_FLOAT64)
        return real_of((uint64_t)word);
    column_view view = view_of_word(&word, type);
    return word == NULL_WORD ? the_nan() : view_real(&view, 0);
}

/* The type in which words that are read are matched with those of a row that asks. */
PORTABLE risq_type matching_type(risq_type read, risq_type asking)
{
    return read == RISQ_FLOAT64 ? RISQ_FLOAT64 : asking;
}

/* The word of a matching_type that == finds equal to this one, or null if there is none. */
PORTABLE int64_t matching_word(int64_t word, risq_type type, risq_type wanted)
{
    const int64_t finer = 1000;
    if (wanted == type)
        return word;
    if (wanted == RISQ_FLOAT64)
        return word_of_real(word_as_real(word, type));
    if (word == NULL_WORD)
        return NULL_WORD;
    if (wanted == RISQ_TIME_US)
        return word % finer == 0 ? word / finer : NULL_WORD;
    if (wanted == RISQ_TIME_NS)
        return word >= -INT64_MAX / finer && word <= INT64_MAX / finer ? word * finer : NULL_WORD;
    return word >= 0 ? word : NULL_WORD; /* between signed and unsigned */
}

#endif
