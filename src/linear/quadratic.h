/* The small problem that a pass over the rows leaves, on the host: from a point x, find the step d
 * that minimises  slopes . d + d' curvature d / 2 + sum of l1[i] |x[i] + d[i]|. */
#ifndef LINEAR_QUADRATIC_H
#define LINEAR_QUADRATIC_H

#include "core/context.h"

/* Some rows and columns of a symmetric matrix, scaled to a diagonal of ones, so that no column's
 * unit matters. */
typedef struct scaled_system {
    int32_t size;
    int32_t *places;
    double *scales; /* 1 / the root of the diagonal */
    double *matrix;
} scaled_system;

/* Room for one of up to `size`, in the scope, but for its matrix. */
risq_status allocate_system(risq_context *context, int32_t size, scaled_system *system);

/* Of those whose diagonal is positive, and which `chosen`, unless it is NULL, marks. `matrix` may
 * be the system's own. */
void scale_system(const double *matrix, int32_t size, const bool *chosen, scaled_system *system);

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
    bool has_corners; /* an L1 penalty or a bound */
    /* The Cholesky factor on the coordinates that were free last. Whoever changes the curvature
     * clears `has_factor`. */
    bool has_factor;
    bool *is_free;
    scaled_system face;
} quadratic;

/* Sets `has_corners`, and makes room for the factor in the scope. */
risq_status prepare_quadratic(risq_context *context, quadratic *problem);

typedef struct descent {
    int32_t sweeps;
    bool has_converged;
} descent;

/* Moves `point` to the minimum. With corners, `slopes` become those of the smooth part there. With
 * none it takes one Cholesky factorisation, and no sweeps. */
risq_status minimise_quadratic(risq_context *context, quadratic *problem, double *point,
                               double *slopes, descent *outcome);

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
