#include "column/arrow.h"

const char *arrow_format(risq_type type)
{
    static const char *const formats[] = {
        [RISQ_BOOL] = "b",       [RISQ_INT8] = "c",       [RISQ_INT16] = "s",
        [RISQ_INT32] = "i",      [RISQ_INT64] = "l",      [RISQ_UINT8] = "C",
        [RISQ_UINT16] = "S",     [RISQ_UINT32] = "I",     [RISQ_UINT64] = "L",
        [RISQ_FLOAT32] = "f",    [RISQ_FLOAT64] = "g",    [RISQ_DATE] = "tdD",
        [RISQ_TIME_S] = "tss:",  [RISQ_TIME_MS] = "tsm:", [RISQ_TIME_US] = "tsu:",
        [RISQ_TIME_NS] = "tsn:",
    };
    return formats[type];
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether values of this format are laid out as one of our types is. */
static bool find_plain_type(const char *format, risq_type *type, const char **zone)
{
    *zone = NULL;
    for (*type = RISQ_INT8; *type < RISQ_TEXT; ++*type) {
        const char *ours = arrow_format(*type);
        if (starts_with(format, ours)) {
            *zone = format[strlen(ours)] ? format + strlen(ours) : NULL;
            return !*zone || *type >= RISQ_TIME_S;
        }
    }
    *type = RISQ_TIME_MS;
    return strcmp(format, "tdm") == 0;
}

static const char *describe_format(const char *format)
{
    if (format[0] == '+')
        return "nested values";
    if (starts_with(format, "tD"))
        return "durations";
    if (starts_with(format, "tt"))
        return "times of day";
    return strpbrk(format, "zZw") ? "raw bytes" : "values of an unknown type";
}

/* NULL for no bytes. */
static risq_status find_bytes(risq_context *context, const arrow_piece *piece, int64_t index,
                              int64_t begin, int64_t size, const char **bytes)
{
    *bytes = NULL;
    if (size == 0)
        return RISQ_OK;
    const struct ArrowArray *array = piece->array;
    if (begin < 0 || size < 0 || index < 0 || index >= array->n_buffers || !array->buffers[index])
        return FAIL(context, RISQ_INVALID, "its Arrow array is malformed at buffer %lld",
                    (long long)index);
    *bytes = (const char *)array->buffers[index] + begin;
    return RISQ_OK;
}

risq_status arrow_host_bytes(risq_context *context, const arrow_piece *piece, int64_t index,
                             int64_t begin, int64_t size, const char **bytes)
{
    TRY(find_bytes(context, piece, index, begin, size, bytes));
    if (context->device == RISQ_HOST && size > 0)
        return RISQ_OK;
    char *copy;
    TRY(HOST_SCRATCH(context, copy, size));
    TRY(download(context, copy, *bytes, size));
    *bytes = copy;
    return RISQ_OK;
}

static bool has_bitmap(const arrow_piece *piece)
{
    const struct ArrowArray *array = piece->array;
    return piece->rows > 0 && array->null_count != 0 && array->n_buffers > 0 && array->buffers[0];
}

/* From the byte that holds the piece's first bit. */
static int64_t bitmap_size(const arrow_piece *piece)
{
    return piece->rows ? ceiling_division(piece->offset % 8 + piece->rows, 8) : 0;
}

risq_status arrow_host_validity(risq_context *context, const arrow_piece *piece, column_view *view)
{
    const char *bits = NULL;
    if (has_bitmap(piece))
        TRY(arrow_host_bytes(context, piece, 0, piece->offset / 8, bitmap_size(piece), &bits));
    *view =
        (column_view){.validity = (const uint8_t *)bits, .first_bit = (int32_t)(piece->offset % 8)};
    return RISQ_OK;
}

static risq_status share_bitmap(risq_context *context, const arrow_piece *piece,
                                risq_column *column)
{
    if (!has_bitmap(piece))
        return RISQ_OK;
    const char *bits;
    buffer *bitmap;
    TRY(find_bytes(context, piece, 0, piece->offset / 8, bitmap_size(piece), &bits));
    TRY(borrow_items(context, piece->owner, bits, bitmap_size(piece), 1, &bitmap));
    return column_set_validity(context, column, bitmap, piece->offset % 8);
}

static risq_status share_values(risq_context *context, const arrow_piece *piece, risq_type type,
                                risq_column **column)
{
    int width = type_width(type);
    const char *bytes;
    buffer *values;
    TRY(find_bytes(context, piece, 1, piece->offset * width, piece->rows * width, &bytes));
    TRY(borrow_items(context, piece->owner, bytes, piece->rows * width, width, &values));
    return column_wrap(context, type, piece->rows, values, column);
}

static risq_status decode_bools(risq_context *context, const arrow_piece *piece,
                                risq_column **column)
{
    const char *bits;
    TRY(find_bytes(context, piece, 1, piece->offset / 8, bitmap_size(piece), &bits));
    TRY(column_allocate(context, RISQ_BOOL, piece->rows, column));
    column_view source = {.validity = (const uint8_t *)bits,
                          .first_bit = (int32_t)(piece->offset % 8)};
    return RUN(context, column, unpack_bitmap, .source = source, .flags = (*column)->values->memory,
               .count = piece->rows);
}

static risq_status decode_values(risq_context *context, const arrow_piece *piece,
                                 risq_column **column)
{
    const char *format = piece->schema->format;
    risq_type type;
    const char *zone;
    if (find_plain_type(format, &type, &zone)) {
        TRY(share_values(context, piece, type, column));
        return owned_text(context, *column, zone, &(*column)->zone);
    }
    if (strcmp(format, "e") == 0) {
        TRY(share_values(context, piece, RISQ_UINT16, column));
        return column_from_halves(context, *column, false, column);
    }
    if (strcmp(format, "b") == 0)
        return decode_bools(context, piece, column);
    if (strcmp(format, "n") == 0)
        return column_of_nulls(context, piece->rows, column);
    if (strcmp(format, "u") == 0 || strcmp(format, "U") == 0 || strcmp(format, "vu") == 0)
        return arrow_decode_text(context, piece, column);
    if (starts_with(format, "d:"))
        return arrow_decode_decimal(context, piece, column);
    return FAIL(context, RISQ_INVALID,
                "it holds %s (Arrow format \"%.40s\"). Convert it to numbers, dates, timestamps or "
                "text, or leave it out.",
                describe_format(format), format);
}

static risq_status decode_plain(risq_context *context, const arrow_piece *piece,
                                risq_column **column)
{
    REQUIRE(context, piece->schema->format);
    TRY(check_rows(context, piece->rows));
    TRY(decode_values(context, piece, column));
    return share_bitmap(context, piece, *column);
}

/* Checks the indices, and writes them to `rows` unless that is NULL. */
static risq_status read_indices(risq_context *context, const risq_column *indices, int64_t limit,
                                int32_t *rows)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, column, translate_codes, .source = indices->view, .table_size = limit,
           .null_code = -1, .target = rows, .count = indices->rows);
    if (lanes[0])
        return FAIL(context, RISQ_INVALID, "an index points outside its dictionary of %lld values",
                    (long long)limit);
    return RISQ_OK;
}

static risq_status look_up(risq_context *context, const risq_column *indices,
                           const risq_column *values, risq_column **column)
{
    int32_t *rows;
    const risq_column *taken;
    TRY(SCRATCH(context, rows, indices->rows));
    TRY(read_indices(context, indices, values->rows, rows));
    TRY(column_take(context, values, rows, indices->rows, &taken));
    TRY(column_share(context, taken, column));
    if (taken->view.validity || !indices->view.validity)
        return RISQ_OK;
    return column_set_validity(context, *column, indices->validity, indices->view.first_bit);
}

/* Replaces a column of indices by what they stand for. */
static risq_status decode_dictionary(risq_context *context, const arrow_piece *piece,
                                     risq_column **column)
{
    risq_column *indices = *column;
    const struct ArrowArray *array = piece->rows ? piece->array->dictionary : NULL;
    arrow_piece inner = {piece->schema->dictionary, array,        array ? array->offset : 0,
                         array ? array->length : 0, piece->owner, piece->entries};
    if (!type_is_integer(indices->view.type) || inner.schema->dictionary)
        return FAIL(context, RISQ_INVALID,
                    "a dictionary must have integer indices and plain values");
    bool is_first = piece->entries->count == 0;
    risq_column *values;
    TRY(decode_plain(context, &inner, &values));
    bool indices_are_codes =
        is_first && values->view.type == RISQ_TEXT && piece->entries->count == values->rows;
    if (!indices_are_codes || indices->view.type != RISQ_INT32)
        return look_up(context, indices, values, column);
    TRY(read_indices(context, indices, values->rows, NULL));
    indices->view.type = RISQ_TEXT;
    return column_set_dictionary(context, indices, piece->entries);
}

risq_status arrow_decode(risq_context *context, const arrow_piece *piece, risq_column **column)
{
    TRY(decode_plain(context, piece, column));
    return piece->schema->dictionary ? decode_dictionary(context, piece, column) : RISQ_OK;
}
