/* The distance between two rows, with the same bits on every backend. Searches work with *gaps*,
 * which rise with distances and need no root: the squared Euclidean distance, that between the rows
 * scaled to length 1 for the cosine, or the Manhattan distance itself. */
#ifndef PRIMITIVES_GAP_MATH_H
#define PRIMITIVES_GAP_MATH_H

#include "primitives/real_matrix.h"
#include "risq/neighbors.h"

typedef struct point_set {
    real_matrix matrix;
    risq_distance distance;
    const double *inverse_lengths; /* for the cosine, of each row; 0 for a row of zeros */
} point_set;

enum { GAP_SUMS = 4 }; /* interleaved, so that a CPU adds them at once */

typedef struct gap_side {
    const void *cells;
    bool is_double;
    double factor;
} gap_side;

PORTABLE double side_cell(gap_side side, int32_t column)
{
    return side.is_double ? ((const double *)side.cells)[column]
                          : ((const float *)side.cells)[column];
}

PORTABLE double gap_term(gap_side a, gap_side b, risq_distance distance, int32_t column)
{
    double left = side_cell(a, column), right = side_cell(b, column);
    double difference = distance == RISQ_COSINE ? left * a.factor - right * b.factor : left - right;
    return distance == RISQ_MANHATTAN ? fabs(difference) : difference * difference;
}

PORTABLE double sum_gap_terms(gap_side a, gap_side b, risq_distance distance, int32_t width)
{
    double sums[GAP_SUMS] = {0};
    int32_t column = 0;
    for (; column + GAP_SUMS <= width; column += GAP_SUMS) {
        UNROLL
        for (int i = 0; i < GAP_SUMS; i++)
            sums[i] += gap_term(a, b, distance, column + i);
    }
    double total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; column < width; column++)
        total += gap_term(a, b, distance, column);
    return total;
}

PORTABLE gap_side side_of(const point_set *set, int64_t row)
{
    const real_matrix *matrix = &set->matrix;
    gap_side side = {(const char *)matrix->values + row * bytes_in_row(matrix), matrix->is_double,
                     1};
    if (set->distance == RISQ_COSINE)
        side.factor = set->inverse_lengths[row];
    return side;
}

/* The usual case, compiled for each type. A card reads aligned floats two at a time. */
PORTABLE double euclidean_gap(gap_side a, gap_side b, int32_t width)
{
    if (a.is_double) {
        b.is_double = true;
        return sum_gap_terms(a, b, RISQ_EUCLIDEAN, width);
    }
    b.is_double = false;
#ifdef __CUDA_ARCH__
    if (((uintptr_t)a.cells | (uintptr_t)b.cells) % sizeof(float2) == 0) {
        a.cells = __builtin_assume_aligned(a.cells, sizeof(float2));
        b.cells = __builtin_assume_aligned(b.cells, sizeof(float2));
        return sum_gap_terms(a, b, RISQ_EUCLIDEAN, width);
    }
#endif
    return sum_gap_terms(a, b, RISQ_EUCLIDEAN, width);
}

#define RIGHT_ANGLE_GAP 2.0

PORTABLE double gap_between(const point_set *a, int64_t a_row, const point_set *b, int64_t b_row)
{
    gap_side left = side_of(a, a_row), right = side_of(b, b_row);
    int32_t width = a->matrix.width;
    if (a->distance == RISQ_EUCLIDEAN && left.is_double == right.is_double)
        return euclidean_gap(left, right, width);
    if (left.factor == 0 || right.factor == 0)
        return RIGHT_ANGLE_GAP;
    return sum_gap_terms(left, right, a->distance, width);
}

PORTABLE double distance_of_gap(risq_distance distance, double gap)
{
    if (distance == RISQ_EUCLIDEAN)
        return sqrt(gap);
    return distance == RISQ_COSINE ? MIN(gap / 2, 2) : gap;
}

/* A cell of the row that gaps are taken from. */
PORTABLE double point_cell(const point_set *set, int64_t row, int32_t column)
{
    double value = matrix_at(&set->matrix, row, column);
    return set->distance == RISQ_COSINE ? value * set->inverse_lengths[row] : value;
}

typedef struct invert_lengths_args {
    real_matrix matrix;
    double *inverses;
    int64_t count;
} invert_lengths_args;

PORTABLE double inverse_length(const real_matrix *matrix, int64_t row, double scale)
{
    double sum = 0;
    for (int32_t column = 0; column < matrix->width; column++) {
        double value = matrix_at(matrix, row, column) * scale;
        sum += value * value;
    }
    return scale / sqrt(sum);
}

/* A tiny row is scaled up, or its squares would underflow. */
PORTABLE void invert_lengths_row(const invert_lengths_args *args, int64_t row)
{
    double factor = inverse_length(&args->matrix, row, 1);
    if (factor > 0x1p400)
        factor = inverse_length(&args->matrix, row, 0x1p600);
    args->inverses[row] = is_finite(factor) ? factor : 0;
}

#endif
