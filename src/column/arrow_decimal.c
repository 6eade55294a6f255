/* Arrow's decimals: two's complement integers of 32 to 256 bits, divided by 10^scale. */
#include <stdio.h>
#include <stdlib.h>

#include "column/arrow.h"

enum { MOST_LIMBS = 8, MOST_DIGITS = 81, LAST_EXACT_POWER = 22, MOST_SCALE = 1000 };

typedef struct decimals {
    const char *bytes;
    column_view nulls;
    int64_t rows;
    int width;
    int scale;
} decimals;

static bool read_small(const decimals *source, int64_t row, int64_t *value)
{
    const char *bytes = source->bytes + row * source->width;
    int64_t words[MOST_LIMBS / 2];
    memset(words, bytes[source->width - 1] & 0x80 ? 0xFF : 0, sizeof words);
    memcpy(words, bytes, (size_t)source->width);
    *value = words[0];
    int64_t sign = words[0] < 0 ? -1 : 0;
    return words[1] == sign && words[2] == sign && words[3] == sign;
}

/* Writes the magnitude's digits backwards from `end`, nine at a time. Returns the first. */
static char *spell(uint32_t *limbs, int count, char *end)
{
    while (count > 0) {
        uint64_t rest = 0;
        for (int i = count - 1; i >= 0; i--) {
            rest = rest << 32 | limbs[i];
            limbs[i] = (uint32_t)(rest / 1000000000);
            rest %= 1000000000;
        }
        for (int digit = 0; digit < 9; digit++, rest /= 10)
            *--end = (char)('0' + rest % 10);
        while (count > 0 && limbs[count - 1] == 0)
            count--;
    }
    return end;
}

/* strtod rounds correctly. The text has no decimal mark, so the locale does not matter. */
static double round_through_text(const decimals *source, int64_t row)
{
    uint32_t limbs[MOST_LIMBS] = {0};
    int count = source->width / 4;
    memcpy(limbs, source->bytes + row * source->width, (size_t)source->width);
    bool is_negative = limbs[count - 1] >> 31;
    for (int i = 0, carry = 1; is_negative && i < count; i++) {
        limbs[i] = ~limbs[i] + (uint32_t)carry;
        carry = carry && limbs[i] == 0;
    }
    char text[MOST_DIGITS + 16];
    snprintf(text + MOST_DIGITS, sizeof text - MOST_DIGITS, "e%d", -source->scale);
    double magnitude = strtod(spell(limbs, count, text + MOST_DIGITS), NULL);
    return is_negative ? -magnitude : magnitude;
}

/* Where both the integer and the power of ten are exact as doubles, one division rounds once. */
static void write_nearest(const decimals *source, double *target)
{
    bool power_is_exact = source->scale >= 0 && source->scale <= LAST_EXACT_POWER;
    double power = 1;
    for (int i = 0; power_is_exact && i < source->scale; i++)
        power *= 10;
    for (int64_t row = 0; row < source->rows; row++) {
        int64_t small;
        bool is_exact = read_small(source, row, &small) && small > -(INT64_C(1) << 53) &&
                        small < INT64_C(1) << 53;
        target[row] =
            is_exact && power_is_exact ? (double)small / power : round_through_text(source, row);
    }
}

/* False if some value does not fit. */
static bool write_whole(const decimals *source, int64_t *target)
{
    for (int64_t row = 0; row < source->rows; row++)
        if (view_is_valid(&source->nulls, row) && !read_small(source, row, &target[row]))
            return false;
    return true;
}

/* "d:precision,scale" or "d:precision,scale,bits" */
static risq_status parse_format(risq_context *context, const char *format, decimals *source)
{
    char *end = strchr(format, ',');
    long scale = end ? strtol(end + 1, &end, 10) : 0;
    long bits = end && *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (!end || *end || scale < -MOST_SCALE || scale > MOST_SCALE ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return FAIL(context, RISQ_INVALID, "\"%.40s\" is not an Arrow decimal format", format);
    source->scale = (int)scale;
    source->width = (int)bits / 8;
    return RISQ_OK;
}

risq_status arrow_decode_decimal(risq_context *context, const arrow_piece *piece,
                                 risq_column **column)
{
    decimals source = {.rows = piece->rows};
    void *numbers;
    buffer *values;
    TRY(parse_format(context, piece->schema->format, &source));
    TRY(arrow_host_validity(context, piece, &source.nulls));
    TRY(arrow_host_bytes(context, piece, 1, piece->offset * source.width,
                         piece->rows * source.width, &source.bytes));
    TRY(object_allocate(context, scope_owner(context), piece->rows, 8, &numbers));
    bool is_whole = source.scale == 0 && write_whole(&source, numbers);
    if (!is_whole)
        write_nearest(&source, numbers);
    TRY(buffer_upload(context, numbers, piece->rows * 8, &values));
    return column_wrap(context, is_whole ? RISQ_INT64 : RISQ_FLOAT64, piece->rows, values, column);
}
