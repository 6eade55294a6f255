/* Columns from inside. New ones belong to the scope, and do not change once they are filled. */
#ifndef COLUMN_COLUMN_H
#define COLUMN_COLUMN_H

#include "column/ops.h"
#include "core/buffer.h"
#include "core/dictionary.h"

#define MOST_ROWS INT32_MAX

struct risq_column {
    object base;
    column_view view;
    int64_t rows;
    risq_device device;
    buffer *values; /* holds view.values; the columns of a matrix share one */
    buffer *validity;
    const dictionary *dictionary; /* of text */
    const char *zone;             /* of a time, or NULL */
    /* Computed floats mark null by NaN, and get a bitmap only when they are exported. */
    bool nan_is_null;
    /* All null, from a source that gave no type. It is stored as float64, and stands for any. */
    bool is_untyped;
};

/* Bytes a value. */
int type_width(risq_type type);

/* As users write it: "int64", "text". */
const char *type_name(risq_type type);

/* The reverse. False if there is none. */
bool type_named(const char *name, risq_type *type);

/* Whether keys of these types can be equal: two numbers, two times, or text and either text or an
 * integer. */
bool types_can_match(risq_type a, risq_type b);

/* For a date or a time. */
int64_t ticks_in_a_day(risq_type type);
int64_t nanoseconds_in_a_tick(risq_type type);

/* A row of a host text column, which must not be null. Not terminated. */
static inline const char *text_in_row(const risq_column *column, int64_t row, int64_t *size)
{
    return dictionary_entry(column->dictionary, (int32_t)view_integer(&column->view, row), size);
}

/* Refuses a count of rows that is negative or over the limit. */
risq_status check_rows(risq_context *context, int64_t rows);

/* A dense column on the current device, with no bitmap, for an op to fill at values->memory.
 * Floats get `nan_is_null`. */
risq_status column_allocate(risq_context *context, risq_type type, int64_t rows,
                            risq_column **column);

/* An untyped column on the current device. */
risq_status column_of_nulls(risq_context *context, int64_t rows, risq_column **column);

/* On the host, which is the current device: strings, NULL for null; and each of a dictionary's
 * entries once, in its order. */
risq_status column_of_texts(risq_context *context, const char *const *values, int64_t rows,
                            risq_column **column);
risq_status column_of_entries(risq_context *context, const dictionary *entries,
                              risq_column **column);

/* A dense column over `values`, which it keeps alive, starting at their first byte. */
risq_status column_wrap(risq_context *context, risq_type type, int64_t rows, buffer *values,
                        risq_column **column);

/* The same over items that are `stride` apart, from item `first` on. Floats get `nan_is_null`. */
risq_status column_in_matrix(risq_context *context, buffer *values, int64_t first, int64_t stride,
                             risq_type type, int64_t rows, risq_column **column);

/* A second column over the same memory, for its maker to alter. */
risq_status column_share(risq_context *context, const risq_column *column, risq_column **shared);

/* These set one part of a column that is still being made, and keep that part alive. */
risq_status column_set_validity(risq_context *context, risq_column *column, buffer *bitmap,
                                int64_t first_bit);
risq_status column_set_dictionary(risq_context *context, risq_column *column,
                                  const dictionary *entries);

/* Gives `column` the bitmap of `model`, if that has one. Both are on one device. */
risq_status column_share_validity(risq_context *context, risq_column *column,
                                  const risq_column *model);

/* The same from a byte a row on the current device, 0 for null. */
risq_status column_set_flags(risq_context *context, risq_column *column, const uint8_t *valid);

/* Gives `column` the dictionary, zone and flags that `model` has. */
risq_status column_inherit(risq_context *context, risq_column *column, const risq_column *model);

/* A bitmap of the given rows of a view (NULL: the first `count`), all on the current device. */
risq_status bitmap_create(risq_context *context, const column_view *source, bit_meaning meaning,
                          const int32_t *rows, int64_t count, buffer **bitmap);

/* Whether some row could be null or NaN, going by the type and the bitmap alone. */
bool column_may_be_missing(const risq_column *column);

/* How many rows of a column on the current device lack that meaning. Waits for the device. */
risq_status column_count_missing(risq_context *context, const risq_column *column,
                                 bit_meaning meaning, int64_t *missing);

/* Copies bytes within a device, or to another by way of the host. Changes the current device. */
risq_status transfer_bytes(risq_context *context, const void *memory, int64_t size,
                           risq_device from, risq_device to, buffer **copy);

/* The column on `device`: itself if it is there. Leaves the current device as it was. */
risq_status column_move(risq_context *context, const risq_column *column, risq_device device,
                        const risq_column **moved);

/* The given rows of a column (NULL: the first `count`), dense. Both are on the current device. */
risq_status column_take(risq_context *context, const risq_column *column, const int32_t *rows,
                        int64_t count, const risq_column **taken);

/* Integers on any device as dense int32 on the current one. Refuses any that is not in [0, end),
 * calling them `name`. */
risq_status column_places(risq_context *context, const risq_column *integers, const char *name,
                          int64_t end, const risq_column **places);

/* Replaces a column of numbers on the current device by one that is null where it has `value`. */
risq_status mask_value(risq_context *context, double value, const risq_column **column);

/* Rows [begin, begin + count), sharing the column's memory. */
risq_status column_slice(risq_context *context, const risq_column *column, int64_t begin,
                         int64_t count, const risq_column **slice);

/* One row, as a column on the host. Leaves the current device as it was. */
risq_status column_fetch(risq_context *context, const risq_column *column, int64_t row,
                         const risq_column **fetched);

/* A column of integers as their plain decimal text, on the current device. */
risq_status column_spell(risq_context *context, const risq_column *integers,
                         const risq_column **text);

/* One column after another, all on the current device. Types may differ as the same field does
 * between files: numbers widen, times take the finer unit, and an integer among text becomes its
 * plain decimal text. */
risq_status column_concatenate(risq_context *context, const risq_column *const *parts,
                               int64_t count, const risq_column **whole);

#endif
