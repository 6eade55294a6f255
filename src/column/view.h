/* A column as ops see it. */
#ifndef COLUMN_VIEW_H
#define COLUMN_VIEW_H

#include "core/portable.h"
#include "risq/frame.h"

typedef struct column_view {
    const void *values;
    const uint8_t *validity; /* Arrow's bitmap, or NULL if it would be all ones */
    int64_t stride;          /* items from one row to the next: not 1 in a matrix's column */
    int32_t first_bit;       /* row 0's place in the bitmap, below 8 */
    risq_type type;
} column_view;

PORTABLE bool type_is_real(risq_type type)
{
    return type == RISQ_FLOAT32 || type == RISQ_FLOAT64;
}

PORTABLE bool type_is_integer(risq_type type)
{
    return type >= RISQ_INT8 && type <= RISQ_UINT64;
}

PORTABLE bool type_is_time(risq_type type)
{
    return type >= RISQ_DATE && type <= RISQ_TIME_NS;
}

PORTABLE bool type_is_number(risq_type type)
{
    return type <= RISQ_FLOAT64;
}

/* The bits of item `at` in an array of items of 1, 2, 4 or 8 bytes. */
PORTABLE uint64_t load_item(const void *items, int64_t at, int width)
{
    if (width == 8)
        return ((const uint64_t *)items)[at];
    if (width == 4)
        return ((const uint32_t *)items)[at];
    return width == 2 ? ((const uint16_t *)items)[at] : ((const uint8_t *)items)[at];
}

PORTABLE void store_item(void *items, int64_t at, int width, uint64_t bits)
{
    if (width == 8)
        ((uint64_t *)items)[at] = bits;
    else if (width == 4)
        ((uint32_t *)items)[at] = (uint32_t)bits;
    else if (width == 2)
        ((uint16_t *)items)[at] = (uint16_t)bits;
    else
        ((uint8_t *)items)[at] = (uint8_t)bits;
}

/* By the bitmap alone. The value under a null is arbitrary. */
PORTABLE bool view_is_valid(const column_view *view, int64_t row)
{
    int64_t bit = row + view->first_bit;
    return !view->validity || (view->validity[bit >> 3] >> (bit & 7) & 1);
}

/* Whether it is an array of that type, with no nulls. */
PORTABLE bool view_is_array(const column_view *view, risq_type type)
{
    return view->type == type && view->stride == 1 && !view->validity;
}

/* For any type but the floats. A uint64 comes back with the same bits. */
PORTABLE int64_t view_integer(const column_view *view, int64_t row)
{
    int64_t at = row * view->stride;
    switch (view->type) {
    case RISQ_BOOL:
        return ((const uint8_t *)view->values)[at] != 0;
    case RISQ_INT8:
        return ((const int8_t *)view->values)[at];
    case RISQ_UINT8:
        return ((const uint8_t *)view->values)[at];
    case RISQ_INT16:
        return ((const int16_t *)view->values)[at];
    case RISQ_UINT16:
        return ((const uint16_t *)view->values)[at];
    case RISQ_UINT32:
        return ((const uint32_t *)view->values)[at];
    case RISQ_INT32:
    case RISQ_DATE:
    case RISQ_TEXT:
        return ((const int32_t *)view->values)[at];
    default:
        return ((const int64_t *)view->values)[at];
    }
}

/* For any type. A NaN for null. */
PORTABLE double view_real(const column_view *view, int64_t row)
{
    if (!view_is_valid(view, row))
        return the_nan();
    if (view->type == RISQ_FLOAT64)
        return ((const double *)view->values)[row * view->stride];
    if (view->type == RISQ_FLOAT32)
        return ((const float *)view->values)[row * view->stride];
    if (view->type == RISQ_UINT64)
        return (double)(uint64_t)view_integer(view, row);
    return (double)view_integer(view, row);
}

/* Null, or NaN. */
PORTABLE bool view_is_missing(const column_view *view, int64_t row)
{
    return type_is_real(view->type) ? is_nan(view_real(view, row)) : !view_is_valid(view, row);
}

/* For a condition: any number but 0. Null is not true. */
PORTABLE bool view_is_true(const column_view *view, int64_t row)
{
    return fabs(view_real(view, row)) > 0;
}

#endif
