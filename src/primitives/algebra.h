/* Dense algebra in float64. */
#ifndef PRIMITIVES_ALGEBRA_H
#define PRIMITIVES_ALGEBRA_H

#include "core/buffer.h"
#include "primitives/ops.h"

/* See cross_products_args. The arrays are on the current device. O(rows * width^2). */
risq_status add_cross_products(risq_context *context, const double *rows, int32_t parts,
                               int32_t part_rows, int32_t width, double *sums);

/* The rest work on the host, in O(size^3), on symmetric matrices that are stored whole. */

/* Puts back a matrix that LAPACK has factored, since it leaves the items before the diagonal. */
void restore_symmetric(double *matrix, int64_t size, const double *diagonal);

/* Replaces a matrix by its Cholesky factor. If it is not positive definite, spoils it instead. */
risq_status factor_cholesky(risq_context *context, double *matrix, int32_t size, bool *is_definite);

/* Replaces a right-hand side by the solution. O(size^2). */
risq_status solve_cholesky(risq_context *context, const double *factor, int32_t size,
                           double *vector);

/* An estimate of 1 / the condition number, from the matrix's 1-norm. O(size^2). */
risq_status estimate_conditioning(risq_context *context, const double *factor, int32_t size,
                                  double norm, double *reciprocal);

/* Replaces a matrix by its eigenvectors, one a row, in the ascending order of their `values`. */
risq_status decompose_symmetric(risq_context *context, double *matrix, int32_t size,
                                double *values);

/* The greatest `count` eigenvalues of a matrix that has no negative ones, descending, and their
 * vectors, one a row. It works within the matrix, and puts it back. */
risq_status decompose_leading(risq_context *context, double *matrix, int32_t size, int32_t count,
                              double *values, double *vectors);

/* Replaces any square matrix by its right singular vectors, one a row, in the descending order of
 * their `values`. */
risq_status decompose_singular(risq_context *context, double *matrix, int32_t size, double *values);

/* Makes each of `count` vectors, no more than their size, a unit vector at right angles to those
 * before it. One that depends on those becomes any such vector. O(count^2 * size). */
risq_status orthonormalize(risq_context *context, double *vectors, int32_t count, int32_t size);

/* Row i of `mixed` is the sum of factors[i][j] * vectors[j]. O(rows * count * size). */
risq_status mix_vectors(risq_context *context, const double *factors, int32_t rows,
                        const double *vectors, int32_t count, int32_t size, double *mixed);

/* The combination of `count` independent vectors of `size` items that is nearest to `target`.
 * Spoils the vectors, and leaves their factors at the start of `target`. */
risq_status combine_nearest(risq_context *context, double *vectors, int32_t count, int32_t size,
                            double *target);

#endif
