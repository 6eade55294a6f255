/* Arrow's three layouts of strings, as codes. Nothing here assumes that a buffer is aligned. */
#include "column/arrow.h"

enum { VIEW_SIZE = 16, LONGEST_INLINE = 12, FIRST_DATA_BUFFER = 2 };

typedef struct bytes_span {
    const char *bytes;
    int64_t size;
} bytes_span;

static int64_t read_integer(const char *items, int width, int64_t index)
{
    int32_t narrow;
    int64_t wide;
    if (width == sizeof narrow) {
        memcpy(&narrow, items + index * width, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, items + index * width, sizeof wide);
    return wide;
}

static risq_status add_text(risq_context *context, dictionary *entries, bytes_span data,
                            int64_t begin, int64_t size, int32_t *code)
{
    if (begin < 0 || size < 0 || size > data.size - begin)
        return FAIL(context, RISQ_INVALID, "a string lies outside its Arrow buffer");
    return dictionary_add(context, entries, data.bytes + begin, size, code);
}

static risq_status encode_strings(risq_context *context, const arrow_piece *piece, int width,
                                  const column_view *nulls, int32_t *codes)
{
    const char *offsets;
    TRY(arrow_host_bytes(context, piece, 1, piece->offset * width, (piece->rows + 1) * width,
                         &offsets));
    int64_t first = read_integer(offsets, width, 0);
    bytes_span data = {.size = read_integer(offsets, width, piece->rows) - first};
    TRY(arrow_host_bytes(context, piece, FIRST_DATA_BUFFER, first, data.size, &data.bytes));
    for (int64_t row = 0; row < piece->rows; row++) {
        TRY(report_at_row(context, row));
        int64_t begin = read_integer(offsets, width, row);
        int64_t size = read_integer(offsets, width, row + 1) - begin;
        if (view_is_valid(nulls, row))
            TRY(add_text(context, piece->entries, data, begin - first, size, &codes[row]));
    }
    return RISQ_OK;
}

/* A view is four int32: the size, then either the string itself, or its start, a buffer's number
 * and an offset in that. The array's last buffer lists the sizes of those buffers. */
static risq_status encode_views(risq_context *context, const arrow_piece *piece,
                                const column_view *nulls, int32_t *codes)
{
    int64_t count = piece->array->n_buffers - FIRST_DATA_BUFFER - 1;
    const char *views;
    const char *sizes;
    bytes_span *data;
    TRY(arrow_host_bytes(context, piece, 1, piece->offset * VIEW_SIZE, piece->rows * VIEW_SIZE,
                         &views));
    TRY(arrow_host_bytes(context, piece, FIRST_DATA_BUFFER + count, 0, count * 8, &sizes));
    TRY(HOST_SCRATCH(context, data, count));
    for (int64_t i = 0; i < count; i++) {
        data[i].size = read_integer(sizes, 8, i);
        TRY(arrow_host_bytes(context, piece, FIRST_DATA_BUFFER + i, 0, data[i].size,
                             &data[i].bytes));
    }
    for (int64_t row = 0; row < piece->rows; row++) {
        TRY(report_at_row(context, row));
        if (!view_is_valid(nulls, row))
            continue;
        const char *view = views + row * VIEW_SIZE;
        int64_t size = read_integer(view, 4, 0);
        int64_t home = read_integer(view, 4, 2);
        bool is_outside = size > LONGEST_INLINE && home >= 0 && home < count;
        bytes_span span = is_outside ? data[home] : (bytes_span){view + 4, LONGEST_INLINE};
        int64_t begin = is_outside ? read_integer(view, 4, 3) : 0;
        TRY(add_text(context, piece->entries, span, begin, size, &codes[row]));
    }
    return RISQ_OK;
}

risq_status arrow_decode_text(risq_context *context, const arrow_piece *piece, risq_column **column)
{
    char layout = piece->schema->format[0];
    column_view nulls;
    int32_t *codes;
    buffer *values;
    TRY(arrow_host_validity(context, piece, &nulls));
    TRY(HOST_SCRATCH(context, codes, piece->rows));
    if (piece->rows > 0 && layout == 'v')
        TRY(encode_views(context, piece, &nulls, codes));
    else if (piece->rows > 0)
        TRY(encode_strings(context, piece, layout == 'u' ? 4 : 8, &nulls, codes));
    TRY(buffer_upload(context, codes, piece->rows * (int64_t)sizeof *codes, &values));
    TRY(column_wrap(context, RISQ_TEXT, piece->rows, values, column));
    return column_set_dictionary(context, *column, piece->entries);
}
