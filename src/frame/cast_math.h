/* The ops that change a column's values or its type. */
#ifndef FRAME_CAST_MATH_H
#define FRAME_CAST_MATH_H

#include "column/view.h"
#include "core/reduction.h"
#include "expr/calendar.h"

/* Missing values become 0, or NaN. Lane 0: a row that does not fit. */
typedef struct convert_values_args {
    column_view source;
    column_view table; /* of text: each code's value, or null if it has none */
    risq_type type;
    int width;
    int64_t least; /* for any type but the floats */
    uint64_t most;
    int64_t factor; /* between times; otherwise both are 1 */
    int64_t divisor;
    void *target;
    uint64_t *result;
    int64_t count;
} convert_values_args;

/* An integer is rounded once, and not by way of a float64. */
PORTABLE float nearest_float(const column_view *view, int64_t row)
{
    if (type_is_real(view->type))
        return (float)view_real(view, row);
    int64_t whole = view_integer(view, row);
    return view->type == RISQ_UINT64 ? (float)(uint64_t)whole : (float)whole;
}

PORTABLE bool convert_to_real(const convert_values_args *args, const column_view *view, int64_t at,
                              int64_t row)
{
    double value = view_real(view, at);
    if (args->type == RISQ_FLOAT64) {
        ((double *)args->target)[row] = value;
        return true;
    }
    float narrow = nearest_float(view, at);
    ((float *)args->target)[row] = narrow;
    return fabsf(narrow) < INFINITY || fabs(value) == INFINITY;
}

PORTABLE bool convert_to_whole(const convert_values_args *args, const column_view *view, int64_t at,
                               int64_t row)
{
    __int128 whole;
    if (type_is_real(view->type)) {
        double value = view_real(view, at);
        if (value != floor(value) || value < -0x1p63 || value >= 0x1p64)
            return false;
        whole = value < 0 ? (__int128)(int64_t)value : (__int128)(uint64_t)value;
    } else if (view->type == RISQ_UINT64) {
        whole = (uint64_t)view_integer(view, at);
    } else if (args->divisor > 1) {
        whole = floor_division(view_integer(view, at), args->divisor);
    } else {
        whole = (__int128)view_integer(view, at) * args->factor;
    }
    store_item(args->target, row, args->width, (uint64_t)whole);
    return whole >= args->least && whole <= (__int128)args->most;
}

PORTABLE void convert_values_row(const convert_values_args *args, int64_t row, uint64_t *lanes)
{
    bool fits = true, is_missing = view_is_missing(&args->source, row);
    const column_view *view = &args->source;
    int64_t at = row;
    if (!is_missing && args->table.values) {
        view = &args->table;
        at = view_integer(&args->source, row);
        fits = view_is_valid(view, at);
        is_missing = view_is_missing(view, at);
    }
    if (!is_missing)
        fits = type_is_real(args->type) ? convert_to_real(args, view, at, row)
                                        : convert_to_whole(args, view, at, row);
    else if (args->type == RISQ_FLOAT32)
        ((float *)args->target)[row] = narrow_real(the_nan());
    else
        store_item(args->target, row, args->width,
                   args->type == RISQ_FLOAT64 ? bits_of(the_nan()) : 0);
    if (!fits)
        note_faulty_row(&lanes[0], row);
}

typedef struct fill_missing_args {
    column_view source;
    uint64_t bits;
    int width;
    void *target;
    int64_t count;
} fill_missing_args;

PORTABLE void fill_missing_row(const fill_missing_args *args, int64_t row)
{
    const column_view *view = &args->source;
    store_item(args->target, row, args->width,
               view_is_missing(view, row)
                   ? args->bits
                   : load_item(view->values, row * view->stride, args->width));
}

#endif
