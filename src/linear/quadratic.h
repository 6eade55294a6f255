/* The small problem that a pass over the rows leaves, on the host: from a point x, find the step d
 * that minimises  slopes . d + d' curvature d / 2 + sum of l1[i] |x[i] + d[i]|. */
#ifndef LINEAR_QUADRATIC_H
#define LINEAR_QUADRATIC_H

#include "core/context.h"

/* A coordinate with no curvature stays where it is. */
typedef struct quadratic {
    int32_t size;
    const double *curvature; /* symmetric, and positive semidefinite but for rounding */
    const double *l1;
    bool is_positive; /* no coordinate may go below 0 */
    /* The rest is about descent. It ends when no slope is off by more than `tolerance` times its
     * penalty; or, for a coordinate that has none, times `scale` and the root of its curvature. */
    double tolerance;
    double scale; /* about the root of the loss */
    int64_t most_sweeps;
    bool shuffles;
    uint64_t seed;
} quadratic;

typedef struct descent {
    int32_t sweeps;
    bool has_converged;
} descent;

/* Moves `point` to the minimum, and keeps `slopes` those of the smooth part. A problem with no
 * corners takes one Cholesky factorisation, and no sweeps. */
risq_status minimise_quadratic(risq_context *context, const quadratic *problem, double *point,
                               double *slopes, descent *outcome);

/* Some rows and columns of a symmetric matrix, scaled to a diagonal of ones, so that no column's
 * unit matters. All of it is in the scope. */
typedef struct scaled_system {
    int32_t size;
    int32_t *places;
    double *scales; /* 1 / the root of the diagonal */
    double *matrix;
} scaled_system;

/* Of those whose diagonal is positive, and which `chosen`, unless it is NULL, marks. */
risq_status scale_system(risq_context *context, const double *matrix, int32_t size,
                         const bool *chosen, scaled_system *system);

static inline double dot_product(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* target += factor * source */
void add_multiple(double *restrict target, double factor, const double *restrict source,
                  int64_t count);

#endif
