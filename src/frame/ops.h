/* The ops behind group.h. A key column is sorted by a 64-bit code that orders as its values do. */
#ifndef FRAME_OPS_H
#define FRAME_OPS_H

#include "column/view.h"
#include "core/backend.h"
#include "core/reduction.h"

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

/* One sort's worth of a key: its values less the least of them, or whether it is missing. */
typedef struct key_part {
    column_view key;
    uint64_t least;
    int bits;
    bool is_missing_flag;
} key_part;

typedef struct encode_key_args {
    key_part part;
    const int32_t *order;
    uint64_t *codes;
    int64_t count;
} encode_key_args;

PORTABLE void encode_key_row(const encode_key_args *args, int64_t place)
{
    const key_part *part = &args->part;
    int64_t row = args->order[place];
    bool missing = view_is_missing(&part->key, row);
    if (part->is_missing_flag || missing)
        args->codes[place] = part->is_missing_flag && missing;
    else
        args->codes[place] = key_code(&part->key, row) - part->least;
}

typedef struct mark_groups_args {
    const uint64_t *codes;
    int32_t *starts;
    uint8_t *missing; /* NULL unless the codes are missing flags */
    int64_t count;
} mark_groups_args;

PORTABLE void mark_groups_row(const mark_groups_args *args, int64_t place)
{
    if (place == 0 || args->codes[place] != args->codes[place - 1])
        args->starts[place] = 1;
    if (args->missing && args->codes[place])
        args->missing[place] = 1;
}

#define FRAME_OPS(OP) OP(survey_key) OP(encode_key) OP(mark_groups)
DECLARE_OPS(frame, FRAME_OPS)

RISQ_END

#endif
