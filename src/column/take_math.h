/* Taking the same rows of several columns. Row -1 gives zeros. */
#ifndef COLUMN_TAKE_MATH_H
#define COLUMN_TAKE_MATH_H

#include "column/view.h"
#include "core/reduction.h"

/* A jump is a row that is too far from the one before it to share its cache lines. */
enum { ROWS_NULL, ROWS_JUMPS };

typedef struct survey_rows_args {
    const int32_t *rows;
    uint64_t *result;
    int64_t count;
} survey_rows_args;

PORTABLE void survey_rows_row(const survey_rows_args *args, int64_t place, uint64_t *lanes)
{
    const int64_t near = 16;
    int64_t row = args->rows[place];
    int64_t step = place > 0 ? row - args->rows[place - 1] : 0;
    lanes[ROWS_NULL] += row < 0;
    lanes[ROWS_JUMPS] += (row >= 0) & ((step > near) | (step < -near));
}

enum { MOST_TAKEN_FIELDS = 8 };

typedef struct taken_field {
    const void *source;
    void *target;
    int64_t stride;
    int width;
    int place; /* in a packed row, in items of its own width */
} taken_field;

typedef struct take_fields_args {
    taken_field fields[MOST_TAKEN_FIELDS];
    int field_count;
    const int32_t *rows; /* NULL for the first `count` */
    bool is_ascending;   /* and so none is -1 */
    uint64_t *packed;    /* for the two ops that pack: each source row's fields, side by side */
    int words;           /* in a packed row; at most one a field */
    int64_t count;
} take_fields_args;

typedef take_fields_args pack_rows_args, take_packed_rows_args;

PORTABLE void pack_fields(const take_fields_args *args, int64_t row, uint64_t *packed)
{
    uint64_t values[MOST_TAKEN_FIELDS] = {0};
    UNROLL
    for (int i = 0; i < MOST_TAKEN_FIELDS; i++) {
        const taken_field *field = &args->fields[i];
        if (i < args->field_count)
            values[i] = load_item(field->source, row * field->stride, field->width);
    }
    UNROLL
    for (int i = 0; i < MOST_TAKEN_FIELDS; i++)
        if (i < args->field_count)
            store_item(packed, args->fields[i].place, args->fields[i].width, values[i]);
}

/* `packed` is NULL for row -1. */
PORTABLE void unpack_fields(const take_fields_args *args, const uint64_t *packed, int64_t place)
{
    UNROLL
    for (int i = 0; i < MOST_TAKEN_FIELDS; i++) {
        const taken_field *field = &args->fields[i];
        if (i < args->field_count)
            store_item(field->target, place, field->width,
                       packed ? load_item(packed, field->place, field->width) : 0);
    }
}

#endif
