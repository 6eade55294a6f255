/* Columns into a matrix, and the check of its cells. */
#ifndef COLUMN_MATRIX_MATH_H
#define COLUMN_MATRIX_MATH_H

#include "column/view.h"
#include "core/reduction.h"
#include "primitives/real_matrix.h"

/* An item is one column of a few rows: it reads one piece of it, and its neighbours write beside
 * it. */
enum { FILLED_ROWS = 8 };

typedef struct fill_matrix_args {
    const column_view *views;
    real_matrix matrix;
    int64_t count;
} fill_matrix_args;

PORTABLE void fill_matrix_row(const fill_matrix_args *args, int64_t item)
{
    const real_matrix *matrix = &args->matrix;
    int64_t first = item / matrix->width * FILLED_ROWS, column = item % matrix->width;
    for (int64_t place = first; place < MIN(first + FILLED_ROWS, matrix->rows); place++)
        set_matrix_cell(matrix, place * matrix->width + column,
                        view_real(&args->views[column], place));
}

/* Below this, no sum of squares of differences overflows. */
#define LARGEST_CELL 1e140

PORTABLE bool is_usable_cell(double value)
{
    return fabs(value) < LARGEST_CELL;
}

/* Lane 0: the complement of the first cell that is not usable. */
typedef struct find_bad_cell_args {
    real_matrix matrix;
    int64_t count;
    uint64_t *result;
} find_bad_cell_args;

PORTABLE void find_bad_cell_row(const find_bad_cell_args *args, int64_t cell, uint64_t *lanes)
{
    if (!is_usable_cell(matrix_cell(&args->matrix, args->matrix.is_double, cell)))
        note_faulty_row(&lanes[0], cell);
}

#endif
