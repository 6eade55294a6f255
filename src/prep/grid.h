/* Ops over every cell of many columns, in one launch, whether those are apart or in a row-major
 * matrix. Each column has a rule, of the type NAME_rule. There are three shapes of op:
 *
 *     map    double NAME_value(const NAME_rule *, double value), stored in the column's target
 *     fold   void NAME_fold(const NAME_rule *, double value, double weight, uint64_t *lanes)
 *     cell   void NAME_cell(const NAME_rule *, const column_view *, const cell_target *, row)
 *
 * A value is NaN where it is missing. The CPU runs the first two on vectors of values. */
#ifndef PREP_GRID_H
#define PREP_GRID_H

#include "column/view.h"

/* A column that is being written. */
typedef struct cell_target {
    void *values;
    int64_t stride;
    risq_type type;
} cell_target;

typedef struct cell_grid {
    const column_view *views;
    const cell_target *targets; /* NULL for a fold */
    int64_t width;
    int64_t rows;
    bool is_row_major;
} cell_grid;

/* Of a fold's lanes, the first two take maxima and the rest sums. All start at 0. */
enum { FOLD_LANES = 8, FOLD_MAXIMA = 2 };

typedef struct row_weights {
    column_view view; /* no values: all 1 */
    double scale;     /* a power of two that leaves none above 1 */
} row_weights;

PORTABLE double weight_of_row(const row_weights *weights, int64_t row)
{
    return weights->view.values ? view_real(&weights->view, row) * weights->scale : 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define GRID_ARGS(name)                                             \
    typedef struct name##_args {                                    \
        cell_grid grid;                                             \
        const name##_rule *rules; /* NULL: zeros */                 \
        row_weights weights;      /* these two only for a fold */   \
        uint64_t *lanes;          /* [width][FOLD_LANES], zeroed */ \
    } name##_args
// NOLINTEND(bugprone-macro-parentheses)

/* For a target of any number type that can hold the value. */
PORTABLE void store_value(const cell_target *target, int64_t row, double value)
{
    int64_t at = row * target->stride;
    switch (target->type) {
    case RISQ_FLOAT64:
        ((double *)target->values)[at] = is_nan(value) ? the_nan() : value;
        break;
    case RISQ_FLOAT32:
        ((float *)target->values)[at] = narrow_real(value);
        break;
    case RISQ_BOOL:
    case RISQ_INT8:
    case RISQ_UINT8:
        store_item(target->values, at, 1, (uint64_t)(int64_t)value);
        break;
    case RISQ_INT16:
    case RISQ_UINT16:
        store_item(target->values, at, 2, (uint64_t)(int64_t)value);
        break;
    case RISQ_INT32:
    case RISQ_UINT32:
        store_item(target->values, at, 4, (uint64_t)(int64_t)value);
        break;
    default:
        store_item(target->values, at, 8, (uint64_t)(int64_t)value);
    }
}

#endif
