/* The ops that copy and convert columns. */
#ifndef COLUMN_OPS_H
#define COLUMN_OPS_H

#include "column/matrix_math.h"
#include "column/sparse_math.h"
#include "column/take_math.h"
#include "column/view.h"
#include "core/backend.h"
#include "core/reduction.h"

RISQ_BEGIN

/* Copies values bit for bit. Here and in pack_bitmap, row -1 is a null. */
typedef struct copy_values_args {
    column_view source;
    const int32_t *rows; /* of the source; NULL for all in order */
    void *target;
    int64_t count;
    int width;
} copy_values_args;

PORTABLE void copy_values_row(const copy_values_args *args, int64_t row)
{
    int64_t from = args->rows ? args->rows[row] : row;
    uint64_t bits =
        from < 0 ? 0 : load_item(args->source.values, from * args->source.stride, args->width);
    store_item(args->target, row, args->width, bits);
}

/* What a bitmap says of each row. */
typedef enum bit_meaning { BIT_IS_VALID, BIT_IS_NUMBER, BIT_IS_TRUE } bit_meaning;

typedef struct pack_bitmap_args {
    column_view source;
    const int32_t *rows; /* of the source; NULL for all in order */
    bit_meaning meaning;
    bool has_sentinel; /* a value whose bit is clear, whatever the meaning */
    double sentinel;
    uint8_t *bitmap;
    int64_t bits;
    int64_t count; /* bytes */
} pack_bitmap_args;

PORTABLE void pack_bitmap_row(const pack_bitmap_args *args, int64_t byte)
{
    unsigned packed = 0;
    for (int64_t bit = 8 * byte; bit < MIN(8 * byte + 8, args->bits); bit++) {
        int64_t row = args->rows ? args->rows[bit] : bit;
        if (row < 0 || (args->has_sentinel && view_real(&args->source, row) == args->sentinel))
            continue;
        bool is_set = args->meaning == BIT_IS_VALID    ? view_is_valid(&args->source, row)
                      : args->meaning == BIT_IS_NUMBER ? !is_nan(view_real(&args->source, row))
                                                       : view_integer(&args->source, row) != 0;
        packed |= (unsigned)is_set << (bit & 7);
    }
    args->bitmap[byte] = (uint8_t)packed;
}

/* Writes 1 for each valid row and 0 for each null. */
typedef struct unpack_bitmap_args {
    column_view source;
    uint8_t *flags;
    int64_t count;
} unpack_bitmap_args;

PORTABLE void unpack_bitmap_row(const unpack_bitmap_args *args, int64_t row)
{
    args->flags[row] = view_is_valid(&args->source, row);
}

/* Writes floats, with NaN for null. */
typedef struct write_reals_args {
    column_view source;
    void *target;
    risq_type type;
    int64_t count;
} write_reals_args;

PORTABLE void write_reals_row(const write_reals_args *args, int64_t row)
{
    double value = view_real(&args->source, row);
    if (args->type == RISQ_FLOAT64)
        ((double *)args->target)[row] = value;
    else
        ((float *)args->target)[row] = narrow_real(value);
}

/* Writes integers times `factor` as 64 bits. Lane 0: a row that does not fit. */
typedef struct widen_integers_args {
    column_view source;
    int64_t *target;
    int64_t factor;
    int64_t most; /* INT64_MAX / factor */
    bool to_signed;
    int64_t count;
    uint64_t *result;
} widen_integers_args;

PORTABLE void widen_integers_row(const widen_integers_args *args, int64_t row, uint64_t *lanes)
{
    int64_t value = view_is_valid(&args->source, row) ? view_integer(&args->source, row) : 0;
    bool loses_sign = args->source.type == RISQ_UINT64 && args->to_signed && value < 0;
    if (loses_sign || (args->factor > 1 && (value > args->most || value < -args->most)))
        note_faulty_row(&lanes[0], row);
    else
        args->target[row] = value * args->factor;
}

/* Passes codes through a table. Lane 0: a row whose code is not in the table. */
typedef struct translate_codes_args {
    column_view source;
    const int32_t *table; /* NULL to keep the codes */
    int64_t table_size;
    int32_t null_code;
    int32_t *target; /* NULL only to check them */
    int64_t count;
    uint64_t *result;
} translate_codes_args;

PORTABLE void translate_codes_row(const translate_codes_args *args, int64_t row, uint64_t *lanes)
{
    int64_t code = view_integer(&args->source, row);
    if (!view_is_valid(&args->source, row))
        code = args->null_code;
    else if (code < 0 || code >= args->table_size)
        note_faulty_row(&lanes[0], row);
    else if (args->table)
        code = args->table[code];
    if (args->target)
        args->target[row] = (int32_t)code;
}

/* Lane 0: how many of a bitmap's first `bits` are clear. */
typedef struct count_clear_bits_args {
    const uint8_t *bitmap;
    int64_t bits;
    int64_t count; /* bytes */
    uint64_t *result;
} count_clear_bits_args;

PORTABLE void count_clear_bits_row(const count_clear_bits_args *args, int64_t byte, uint64_t *lanes)
{
    unsigned in_use = (1u << MIN(8, args->bits - 8 * byte)) - 1;
    for (unsigned clear = ~(unsigned)args->bitmap[byte] & in_use; clear; clear &= clear - 1)
        lanes[0]++;
}

/* From IEEE half precision, or from bfloat16, which is the upper half of a float. */
typedef struct widen_halves_args {
    column_view source; /* of uint16 */
    bool is_bfloat;
    float *target;
    int64_t count;
} widen_halves_args;

PORTABLE void widen_halves_row(const widen_halves_args *args, int64_t row)
{
    uint32_t half = (uint32_t)view_integer(&args->source, row);
    uint32_t exponent = half >> 10 & 31;
    uint32_t fraction = half & 1023;
    uint32_t bits =
        (half >> 15) << 31 | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    if (args->is_bfloat)
        bits = half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (!args->is_bfloat && exponent == 0)
        value = (float)fraction * (half >> 15 ? -0x1p-24f : 0x1p-24f);
    args->target[row] = value;
}

// clang-format off
#define COLUMN_OPS(OP) \
    OP(copy_values) OP(pack_bitmap) OP(unpack_bitmap) OP(write_reals) OP(widen_integers) \
    OP(translate_codes) OP(count_clear_bits) OP(widen_halves) OP(read_places) \
    OP(survey_sparse) OP(list_cells) OP(flag_new_cells) OP(merge_cells) OP(measure_rows) \
    OP(list_entries) OP(fill_floats) OP(scatter_entries) OP(survey_rows) OP(take_fields) \
    OP(pack_rows) OP(take_packed_rows) OP(fill_matrix) OP(find_bad_cell)
// clang-format on
DECLARE_OPS(column, COLUMN_OPS)

RISQ_END

#endif
