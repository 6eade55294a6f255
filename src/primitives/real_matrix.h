/* A row-major matrix of floats or doubles, as ops see it. */
#ifndef PRIMITIVES_REAL_MATRIX_H
#define PRIMITIVES_REAL_MATRIX_H

#include "core/portable.h"

typedef struct real_matrix {
    const void *values;
    int64_t rows;
    int32_t width;
    bool is_double; /* or float */
} real_matrix;

/* `is_double` is apart, so that a loop can be compiled for each type. */
PORTABLE double matrix_cell(const real_matrix *matrix, bool is_double, int64_t at)
{
    return is_double ? ((const double *)matrix->values)[at] : ((const float *)matrix->values)[at];
}

PORTABLE double matrix_at(const real_matrix *matrix, int64_t row, int32_t column)
{
    return matrix_cell(matrix, matrix->is_double, row * matrix->width + column);
}

PORTABLE int64_t bytes_in_row(const real_matrix *matrix)
{
    return matrix->width * (int64_t)(matrix->is_double ? sizeof(double) : sizeof(float));
}

/* For the op that fills it. */
PORTABLE void set_matrix_cell(const real_matrix *matrix, int64_t at, double value)
{
    if (matrix->is_double)
        ((double *)matrix->values)[at] = value;
    else
        ((float *)matrix->values)[at] = (float)value;
}

#endif
