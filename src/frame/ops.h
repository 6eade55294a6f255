/* The ops behind group.h and distinct.h, and the list of this folder's others. A key column is
 * sorted by a 64-bit code that orders as its values do. */
#ifndef FRAME_OPS_H
#define FRAME_OPS_H

#include "column/view.h"
#include "core/backend.h"
#include "core/reduction.h"
#include "frame/cast_math.h"
#include "frame/filter_math.h"
#include "frame/sample_math.h"

RISQ_BEGIN

/* For a value that is not missing. Text is ordered by its dictionary's codes. */
PORTABLE uint64_t key_code(const column_view *key, int64_t row)
{
    if (type_is_real(key->type))
        return ordered_bits(view_real(key, row));
    return (uint64_t)view_integer(key, row) ^ (key->type == RISQ_UINT64 ? 0 : SIGN_BIT);
}

/* "Not" is the complement, which makes a maximum find the least. */
enum { KEY_MOST, KEY_NOT_LEAST, KEY_FIRST_MISSING, KEY_DESCENDS };

typedef struct survey_key_args {
    column_view key;
    uint64_t *result;
    int64_t count;
} survey_key_args;

PORTABLE void survey_key_row(const survey_key_args *args, int64_t row, uint64_t *lanes)
{
    if (view_is_missing(&args->key, row)) {
        note_faulty_row(&lanes[KEY_FIRST_MISSING], row);
        return;
    }
    uint64_t code = key_code(&args->key, row);
    lanes[KEY_MOST] = MAX(lanes[KEY_MOST], code);
    lanes[KEY_NOT_LEAST] = MAX(lanes[KEY_NOT_LEAST], ~code);
    lanes[KEY_DESCENDS] |= row > 0 && key_code(&args->key, row - 1) > code;
}

/* A key's values less the least of them. */
typedef struct key_part {
    column_view key;
    uint64_t least;
    int bits;
} key_part;

/* Some bits of the word that rows are sorted by. Missing values come after all others. */
typedef struct key_digit {
    column_view key;
    uint64_t least;
    uint64_t range;   /* of the values' digits */
    int ignored_bits; /* low bits of the key's codes that tell no two values apart */
    int bits;
    int place; /* of its lowest bit in the word */
    bool is_descending;
    bool is_flag;     /* only says whether the value is missing, which the next digit cannot */
    bool has_missing; /* whose digit is range + 1. Without this, it is 0. */
} key_digit;

enum { MOST_KEY_DIGITS = 4 };

typedef struct key_word {
    key_digit digits[MOST_KEY_DIGITS];
    int digit_count;
    int bits;
    int width; /* bytes */
} key_word;

PORTABLE uint64_t digit_of_row(const key_digit *digit, int64_t row)
{
    if (view_is_missing(&digit->key, row))
        return digit->has_missing ? digit->range + 1 : 0;
    if (digit->is_flag)
        return 0;
    uint64_t value = (key_code(&digit->key, row) >> digit->ignored_bits) - digit->least;
    return digit->is_descending ? digit->range - value : value;
}

typedef struct encode_word_args {
    key_word word;
    const int32_t *order; /* NULL for the input's */
    void *codes;
    int32_t *rows; /* gets the order too, unless it is NULL */
    int64_t count;
} encode_word_args;

PORTABLE void encode_word_row(const encode_word_args *args, int64_t place)
{
    const key_word *word = &args->word;
    int64_t row = args->order ? args->order[place] : place;
    uint64_t code = 0;
    UNROLL
    for (int i = 0; i < MOST_KEY_DIGITS; i++)
        if (i < word->digit_count)
            code |= digit_of_row(&word->digits[i], row) << word->digits[i].place;
    store_item(args->codes, place, word->width, code);
    if (args->rows)
        args->rows[place] = (int32_t)row;
}

typedef struct mark_groups_args {
    key_word word; /* its digits are read only for `missing` */
    const void *codes;
    int32_t *starts;
    uint8_t *missing; /* may be NULL */
    bool adds;        /* to the marks of other words */
    int64_t count;
} mark_groups_args;

PORTABLE bool has_missing_digit(const key_word *word, uint64_t code)
{
    bool found = false;
    UNROLL
    for (int i = 0; i < MOST_KEY_DIGITS; i++) {
        const key_digit *digit = &word->digits[i];
        if (i < word->digit_count && digit->has_missing)
            found |= (code >> digit->place & UINT64_MAX >> (64 - digit->bits)) > digit->range;
    }
    return found;
}

PORTABLE void mark_groups_row(const mark_groups_args *args, int64_t place)
{
    int width = args->word.width;
    uint64_t code = load_item(args->codes, place, width);
    bool starts = place == 0 || code != load_item(args->codes, place - 1, width);
    if (starts || !args->adds)
        args->starts[place] = starts;
    if (args->missing)
        args->missing[place] =
            has_missing_digit(&args->word, code) || (args->adds && args->missing[place]);
}

typedef struct number_groups_args {
    const int32_t *order;
    const int32_t *groups_before; /* each place, and the end */
    const uint8_t *missing;       /* may be NULL */
    int32_t if_missing;
    int32_t *numbers;
    int64_t count;
} number_groups_args;

PORTABLE void number_groups_row(const number_groups_args *args, int64_t place)
{
    bool is_missing = args->missing && args->missing[place];
    args->numbers[args->order[place]] =
        is_missing ? args->if_missing : args->groups_before[place + 1] - 1;
}

/* In these two, a view with no values stands for no condition, and for no column. */
PORTABLE bool passes(const column_view *where, int64_t row)
{
    return !where->values || view_is_true(where, row);
}

PORTABLE bool is_lacking(const column_view *view, int64_t row)
{
    return view->values && view_is_missing(view, row);
}

/* Writes 1 for each row that passes `where` and has both values, and 0 for the others. */
typedef struct flag_complete_args {
    column_view values[2];
    column_view where;
    void *flags;
    int width; /* of a flag */
    int64_t count;
} flag_complete_args;

PORTABLE void flag_complete_row(const flag_complete_args *args, int64_t row)
{
    store_item(args->flags, row, args->width,
               passes(&args->where, row) && !is_lacking(&args->values[0], row) &&
                   !is_lacking(&args->values[1], row));
}

/* As key_code, but a float has the code of the int64 that it equals. False if there is none, or the
 * value is missing. */
PORTABLE bool whole_code(const column_view *view, int64_t row, uint64_t *code)
{
    if (!type_is_real(view->type)) {
        *code = key_code(view, row);
        return view_is_valid(view, row);
    }
    double value = view_real(view, row);
    bool is_whole = value == floor(value) && value >= -0x1p63 && value < 0x1p63;
    *code = is_whole ? (uint64_t)(int64_t)value ^ SIGN_BIT : 0;
    return is_whole;
}

/* The last is 1 more than some row that has a value. */
enum { WHOLES_MOST, WHOLES_NOT_LEAST, WHOLES_FIRST_FRACTION, WHOLES_PRESENT_ROW };

typedef struct survey_wholes_args {
    column_view values;
    uint64_t *result;
    int64_t count;
} survey_wholes_args;

PORTABLE void survey_wholes_row(const survey_wholes_args *args, int64_t row, uint64_t *lanes)
{
    uint64_t code;
    if (whole_code(&args->values, row, &code)) {
        lanes[WHOLES_MOST] = MAX(lanes[WHOLES_MOST], code);
        lanes[WHOLES_NOT_LEAST] = MAX(lanes[WHOLES_NOT_LEAST], ~code);
        lanes[WHOLES_PRESENT_ROW] = MAX(lanes[WHOLES_PRESENT_ROW], (uint64_t)row + 1);
    } else if (!view_is_missing(&args->values, row)) {
        note_faulty_row(&lanes[WHOLES_FIRST_FRACTION], row);
    }
}

typedef struct encode_wholes_args {
    column_view values;
    uint64_t least;
    int32_t stand_in; /* a row that has a value, which takes the place of those that have none */
    uint64_t *codes;
    int32_t *rows;
    int64_t count;
} encode_wholes_args;

PORTABLE void encode_wholes_row(const encode_wholes_args *args, int64_t row)
{
    uint64_t code;
    args->rows[row] = view_is_missing(&args->values, row) ? args->stand_in : (int32_t)row;
    whole_code(&args->values, args->rows[row], &code);
    args->codes[row] = code - args->least;
}

typedef struct tally_texts_args {
    column_view texts;
    column_view weights; /* with no values, all 1 */
    int32_t *tallies;    /* for each code; they start as 0 */
    bool is_exact;       /* else threads do not queue at a code that is known to be in use */
    int64_t count;
} tally_texts_args;

PORTABLE void tally_texts_row(const tally_texts_args *args, int64_t row)
{
    if (!view_is_valid(&args->texts, row) ||
        (args->weights.values && view_real(&args->weights, row) == 0))
        return;
    int32_t *tally = &args->tallies[view_integer(&args->texts, row)];
    if (args->is_exact || *(volatile int32_t *)tally == 0)
        atomic_add32(tally, 1);
}

typedef struct known_value {
    uint64_t code; /* its whole_code */
    int32_t number;
} known_value;

typedef struct look_up_values_args {
    column_view values;
    const known_value *known; /* by code */
    int32_t known_count;
    int32_t other;  /* the number for a text or whole number that is not known; -1 for none */
    void *numbers;  /* int32 if there is `valid`, else float32 with NaN for none */
    uint8_t *valid; /* whether the row has a number */
    int64_t count;
} look_up_values_args;

PORTABLE void look_up_values_row(const look_up_values_args *args, int64_t row)
{
    uint64_t code;
    bool is_whole = whole_code(&args->values, row, &code);
    int32_t place = 0;
    for (int32_t left = args->known_count; left > 1; left -= left / 2)
        place += args->known[place + left / 2].code <= code ? left / 2 : 0;
    bool is_found = is_whole && args->known_count > 0 && args->known[place].code == code;
    bool is_known = is_found || (is_whole && args->other >= 0);
    int32_t number = is_found ? args->known[place].number : MAX(args->other, 0);
    if (args->valid) {
        args->valid[row] = is_known;
        ((int32_t *)args->numbers)[row] = number;
    } else {
        ((float *)args->numbers)[row] = narrow_real(is_known ? number : the_nan());
    }
}

// clang-format off
#define FRAME_OPS(OP) \
    OP(survey_key) OP(encode_word) OP(mark_groups) OP(survey_wholes) OP(encode_wholes) \
    OP(tally_texts) OP(look_up_values) OP(mark_true) OP(unflag_missing) \
    OP(flag_group_ends) OP(flag_low_draws) OP(draw_keys) OP(draw_rows) OP(convert_values) \
    OP(number_groups) OP(fill_missing) OP(flag_complete)
// clang-format on
DECLARE_OPS(frame, FRAME_OPS)

RISQ_END

#endif
