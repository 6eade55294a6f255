/* Solving with a covariance matrix that may be singular or nearly so, on the host. */
#ifndef LINEAR_INVERSE_H
#define LINEAR_INVERSE_H

#include "linear/quadratic.h"

/* All of it is in the scope. */
typedef struct inverse {
    scaled_system system; /* its matrix is Cholesky's factor, or else the eigenvectors */
    double *eigenvalues;  /* NULL if the matrix is so far from singular that a solution is final */
    int32_t dropped;      /* the first eigenvalues, which count as 0 */
} inverse;

/* `cutoff` is the share of the scaled matrix's largest eigenvalue up to which one counts as 0.
 * The matrix becomes the inverse's own. */
risq_status invert(risq_context *context, double *matrix, int32_t size, double cutoff,
                   inverse *made);

/* point -= the inverse times `slopes` */
risq_status step_by_inverse(risq_context *context, const inverse *by, const double *slopes,
                            double *point);

/* Moves `point` along the dropped directions to where the norm of point[i] * units[i] is least. */
risq_status shorten_point(risq_context *context, const inverse *by, const double *units,
                          double *point);

#endif
