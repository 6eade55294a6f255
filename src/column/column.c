#include "column/column.h"

static const struct {
    const char *name;
    int width;
} types[] = {
    [RISQ_BOOL] = {"bool", 1},        [RISQ_INT8] = {"int8", 1},
    [RISQ_INT16] = {"int16", 2},      [RISQ_INT32] = {"int32", 4},
    [RISQ_INT64] = {"int64", 8},      [RISQ_UINT8] = {"uint8", 1},
    [RISQ_UINT16] = {"uint16", 2},    [RISQ_UINT32] = {"uint32", 4},
    [RISQ_UINT64] = {"uint64", 8},    [RISQ_FLOAT32] = {"float32", 4},
    [RISQ_FLOAT64] = {"float64", 8},  [RISQ_DATE] = {"date", 4},
    [RISQ_TIME_S] = {"time[s]", 8},   [RISQ_TIME_MS] = {"time[ms]", 8},
    [RISQ_TIME_US] = {"time[us]", 8}, [RISQ_TIME_NS] = {"time[ns]", 8},
    [RISQ_TEXT] = {"text", 4},
};

int type_width(risq_type type)
{
    return types[type].width;
}

const char *type_name(risq_type type)
{
    return types[type].name;
}

bool type_named(const char *name, risq_type *type)
{
    for (*type = RISQ_BOOL; *type <= RISQ_TEXT; ++*type)
        if (strcmp(name, type_name(*type)) == 0)
            return true;
    return false;
}

bool types_can_match(risq_type a, risq_type b)
{
    risq_type low = MIN(a, b);
    risq_type high = MAX(a, b);
    if (high == RISQ_TEXT)
        return low == RISQ_TEXT || type_is_integer(low);
    return type_is_time(low) == type_is_time(high);
}

int64_t ticks_in_a_day(risq_type type)
{
    static const int64_t ticks[] = {1, 86400, 86400000, 86400000000, 86400000000000};
    return ticks[type - RISQ_DATE];
}

int64_t nanoseconds_in_a_tick(risq_type type)
{
    return ticks_in_a_day(RISQ_TIME_NS) / ticks_in_a_day(type);
}

const char *risq_type_name(risq_type type)
{
    return (unsigned)type <= RISQ_TEXT ? type_name(type) : NULL;
}

risq_status check_rows(risq_context *context, int64_t rows)
{
    if (rows < 0 || rows > MOST_ROWS)
        return FAIL(context, RISQ_INVALID, "a column holds from 0 to 2^31 - 1 rows, not %lld",
                    (long long)rows);
    return RISQ_OK;
}

risq_status column_wrap(risq_context *context, risq_type type, int64_t rows, buffer *values,
                        risq_column **column)
{
    risq_column *made;
    TRY(check_rows(context, rows));
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, values));
    made->view = (column_view){.values = values->memory, .stride = 1, .type = type};
    made->rows = rows;
    made->device = values->device;
    made->values = values;
    *column = made;
    return RISQ_OK;
}

risq_status column_in_matrix(risq_context *context, buffer *values, int64_t first, int64_t stride,
                             risq_type type, int64_t rows, risq_column **column)
{
    TRY(column_wrap(context, type, rows, values, column));
    (*column)->view.values = (char *)values->memory + (rows > 0 ? first * type_width(type) : 0);
    (*column)->view.stride = stride;
    (*column)->nan_is_null = type_is_real(type);
    return RISQ_OK;
}

risq_status column_allocate(risq_context *context, risq_type type, int64_t rows,
                            risq_column **column)
{
    buffer *values;
    TRY(check_rows(context, rows));
    TRY(buffer_create(context, rows * type_width(type), &values));
    TRY(column_wrap(context, type, rows, values, column));
    (*column)->nan_is_null = type_is_real(type);
    return RISQ_OK;
}

risq_status column_of_nulls(risq_context *context, int64_t rows, risq_column **column)
{
    TRY(column_allocate(context, RISQ_FLOAT64, rows, column));
    (*column)->is_untyped = true;
    buffer *zeros = (*column)->values; /* they serve as the bitmap too */
    TRY(fill_memory(context, zeros->memory, 0, zeros->size));
    return column_set_validity(context, *column, zeros, 0);
}

risq_status column_share(risq_context *context, const risq_column *column, risq_column **shared)
{
    risq_column *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, column));
    memcpy(&made->view, &column->view, sizeof *made - offsetof(risq_column, view));
    *shared = made;
    return RISQ_OK;
}

risq_status column_set_validity(risq_context *context, risq_column *column, buffer *bitmap,
                                int64_t first_bit)
{
    column->validity = bitmap;
    column->view.validity = (const uint8_t *)bitmap->memory + first_bit / 8;
    column->view.first_bit = (int32_t)(first_bit % 8);
    return adopt(context, column, bitmap);
}

risq_status column_share_validity(risq_context *context, risq_column *column,
                                  const risq_column *model)
{
    column->validity = model->validity;
    column->view.validity = model->view.validity;
    column->view.first_bit = model->view.first_bit;
    return adopt(context, column, model->validity);
}

risq_status column_set_dictionary(risq_context *context, risq_column *column,
                                  const dictionary *entries)
{
    column->dictionary = entries;
    return adopt(context, column, entries);
}

risq_status column_set_flags(risq_context *context, risq_column *column, const uint8_t *valid)
{
    column_view flags = {.values = valid, .stride = 1, .type = RISQ_BOOL};
    buffer *bitmap;
    TRY(bitmap_create(context, &flags, BIT_IS_TRUE, NULL, column->rows, &bitmap));
    return column_set_validity(context, column, bitmap, 0);
}

risq_status column_inherit(risq_context *context, risq_column *column, const risq_column *model)
{
    column->nan_is_null = model->nan_is_null;
    column->is_untyped = model->is_untyped;
    TRY(owned_text(context, column, model->zone, &column->zone));
    return column_set_dictionary(context, column, model->dictionary);
}

risq_status bitmap_create(risq_context *context, const column_view *source, bit_meaning meaning,
                          const int32_t *rows, int64_t count, buffer **bitmap)
{
    TRY(buffer_create(context, ceiling_division(count, 8), bitmap));
    return RUN(context, column, pack_bitmap, .source = *source, .rows = rows, .meaning = meaning,
               .bitmap = (*bitmap)->memory, .bits = count, .count = (*bitmap)->size);
}

bool column_may_be_missing(const risq_column *column)
{
    return column->view.validity || type_is_real(column->view.type);
}

risq_status column_count_missing(risq_context *context, const risq_column *column,
                                 bit_meaning meaning, int64_t *missing)
{
    scope_mark mark = scope_open(context);
    buffer *bitmap;
    uint64_t lanes[REDUCTION_LANES];
    TRY(bitmap_create(context, &column->view, meaning, NULL, column->rows, &bitmap));
    REDUCE(context, lanes, column, count_clear_bits, .bitmap = bitmap->memory, .bits = column->rows,
           .count = bitmap->size);
    *missing = (int64_t)lanes[0];
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status column_take(risq_context *context, const risq_column *column, const int32_t *rows,
                        int64_t count, const risq_column **taken)
{
    risq_column *made;
    TRY(column_allocate(context, column->view.type, count, &made));
    TRY(column_inherit(context, made, column));
    TRY(RUN(context, column, copy_values, .source = column->view, .rows = rows,
            .target = made->values->memory, .count = count,
            .width = type_width(column->view.type)));
    if (column->view.validity) {
        buffer *bitmap;
        TRY(bitmap_create(context, &column->view, BIT_IS_VALID, rows, count, &bitmap));
        TRY(column_set_validity(context, made, bitmap, 0));
    }
    *taken = made;
    return RISQ_OK;
}

risq_status column_slice(risq_context *context, const risq_column *column, int64_t begin,
                         int64_t count, const risq_column **slice)
{
    risq_column *made;
    TRY(column_share(context, column, &made));
    column_view *view = &made->view;
    made->rows = count;
    if (count > 0)
        view->values = (const char *)view->values + begin * view->stride * type_width(view->type);
    if (count > 0 && view->validity) {
        view->validity += (view->first_bit + begin) / 8;
        view->first_bit = (int32_t)((view->first_bit + begin) % 8);
    }
    *slice = made;
    return RISQ_OK;
}

static risq_status create(risq_context *context, risq_type type, const void *values,
                          const uint8_t *valid, int64_t rows, risq_column **column)
{
    if ((unsigned)type >= RISQ_TEXT)
        return FAIL(context, RISQ_INVALID,
                    "type must be a risq_type other than text (see risq_column_create_text)");
    if (rows > 0)
        REQUIRE(context, values);
    risq_column *made;
    TRY(column_allocate(context, type, rows, &made));
    made->nan_is_null = false;
    TRY(copy_memory(context, made->values->memory, values, made->values->size));
    if (valid)
        TRY(column_set_flags(context, made, valid));
    return hand_over(context, made, column);
}

risq_status risq_column_create(risq_context *context, risq_type type, const void *values,
                               const uint8_t *valid, int64_t rows, risq_column **column)
{
    return PUBLIC_CALL(context, create(context, type, values, valid, rows, column));
}

risq_status column_of_entries(risq_context *context, const dictionary *entries,
                              risq_column **column)
{
    TRY(column_allocate(context, RISQ_TEXT, entries->count, column));
    int32_t *codes = (*column)->values->memory;
    for (int32_t code = 0; code < entries->count; code++)
        codes[code] = code;
    return column_set_dictionary(context, *column, entries);
}

risq_status column_of_texts(risq_context *context, const char *const *values, int64_t rows,
                            risq_column **column)
{
    risq_column *made;
    dictionary *entries;
    uint8_t *valid;
    TRY(column_allocate(context, RISQ_TEXT, rows, &made));
    TRY(dictionary_create(context, &entries));
    TRY(column_set_dictionary(context, made, entries));
    TRY(HOST_SCRATCH(context, valid, rows));
    int32_t *codes = made->values->memory;
    bool has_null = false;
    for (int64_t row = 0; row < rows; row++) {
        const char *text = values[row];
        codes[row] = 0;
        valid[row] = text != NULL;
        has_null |= !text;
        if (text)
            TRY(dictionary_add(context, entries, text, (int64_t)strlen(text), &codes[row]));
    }
    *column = made;
    return has_null ? column_set_flags(context, made, valid) : RISQ_OK;
}

static risq_status create_text(risq_context *context, const char *const *values, int64_t rows,
                               risq_column **column)
{
    if (rows > 0)
        REQUIRE(context, values);
    risq_column *made;
    TRY(column_of_texts(context, values, rows, &made));
    return hand_over(context, made, column);
}

risq_status risq_column_create_text(risq_context *context, const char *const *values, int64_t rows,
                                    risq_column **column)
{
    return PUBLIC_CALL(context, create_text(context, values, rows, column));
}

void risq_column_free(risq_column *column)
{
    release(column);
}

risq_type risq_column_type(const risq_column *column)
{
    return column->view.type;
}

int64_t risq_column_rows(const risq_column *column)
{
    return column->rows;
}

risq_device risq_column_device(const risq_column *column)
{
    return column->device;
}

static risq_status read_reals(risq_context *context, const risq_column *column, double *values)
{
    REQUIRE(context, column);
    if (column->rows > 0)
        REQUIRE(context, values);
    if (column->view.type == RISQ_TEXT)
        return FAIL(context, RISQ_INVALID, "a text column cannot be read as numbers");
    TRY(column_move(context, column, RISQ_HOST, &column));
    return RUN(context, column, write_reals, .source = column->view, .target = values,
               .type = RISQ_FLOAT64, .count = column->rows);
}

risq_status risq_column_read(risq_context *context, const risq_column *column, double *values)
{
    return PUBLIC_CALL(context, read_reals(context, column, values));
}
