#include "linear/inverse.h"

#include "primitives/algebra.h"

/* With a condition number under 1 / this, Cholesky's solution has nine good digits. */
static const double WELL_CONDITIONED = 1e-7;
/* Sums of products do not resolve an eigenvalue that is a smaller share of the largest. */
static const double LEAST_CUTOFF = 1e-14;
/* Less than this in an eigenvector is rounding, which a column's unit must not magnify. */
static const double LEAST_PART = 1e-9;

static double one_norm(const scaled_system *system)
{
    double norm = 0;
    for (int64_t i = 0; i < system->size; i++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < system->size; j++)
            sum += fabs(system->matrix[i * system->size + j]);
        norm = MAX(norm, sum);
    }
    return norm;
}

risq_status invert(risq_context *context, double *matrix, int32_t size, double cutoff,
                   inverse *made)
{
    enum { SAFETY = 10 }; /* the estimate can be too good by a small factor */
    scaled_system *system = &made->system;
    bool is_definite;
    double conditioning = 0, *diagonal;
    *made = (inverse){.system.matrix = matrix};
    TRY(HOST_SCRATCH(context, diagonal, size));
    TRY(allocate_system(context, size, system));
    scale_system(matrix, size, NULL, system);
    for (int64_t i = 0; i < system->size; i++)
        diagonal[i] = matrix[i * system->size + i];
    double norm = one_norm(system);
    TRY(factor_cholesky(context, system->matrix, system->size, &is_definite));
    if (is_definite)
        TRY(estimate_conditioning(context, system->matrix, system->size, norm, &conditioning));
    if (system->size == 0 || conditioning > MAX(WELL_CONDITIONED, SAFETY * cutoff))
        return RISQ_OK;
    restore_symmetric(matrix, system->size, diagonal);
    TRY(HOST_SCRATCH(context, made->eigenvalues, system->size));
    TRY(decompose_symmetric(context, system->matrix, system->size, made->eigenvalues));
    double least = MAX(cutoff, LEAST_CUTOFF) * made->eigenvalues[system->size - 1];
    while (made->dropped < system->size && made->eigenvalues[made->dropped] <= least)
        made->dropped++;
    return RISQ_OK;
}

risq_status step_by_inverse(risq_context *context, const inverse *by, const double *slopes,
                            double *point)
{
    scope_mark mark = scope_open(context);
    const scaled_system *system = &by->system;
    int64_t size = system->size;
    double *scaled, *steps;
    TRY(HOST_SCRATCH(context, scaled, size));
    TRY(HOST_SCRATCH(context, steps, size));
    for (int64_t i = 0; i < size; i++)
        scaled[i] = slopes[system->places[i]] * system->scales[i];
    if (!by->eigenvalues) {
        steps = scaled;
        TRY(solve_cholesky(context, system->matrix, system->size, steps));
    }
    for (int64_t i = by->dropped; by->eigenvalues && i < size; i++) {
        const double *vector = system->matrix + i * size;
        add_multiple(steps, dot_product(vector, scaled, size) / by->eigenvalues[i], vector, size);
    }
    for (int64_t i = 0; i < size; i++)
        point[system->places[i]] -= steps[i] * system->scales[i];
    scope_close(context, mark);
    return RISQ_OK;
}

static double dropped_part(const scaled_system *system, int64_t direction, int64_t place)
{
    double part = system->matrix[direction * system->size + place];
    return fabs(part) < LEAST_PART ? 0 : part * system->scales[place];
}

risq_status shorten_point(risq_context *context, const inverse *by, const double *units,
                          double *point)
{
    scope_mark mark = scope_open(context);
    const scaled_system *system = &by->system;
    int64_t size = system->size;
    double *directions, *factors;
    TRY(HOST_SCRATCH(context, directions, by->dropped * size));
    TRY(HOST_SCRATCH(context, factors, size));
    for (int64_t i = 0; i < size; i++) {
        int32_t at = system->places[i];
        factors[i] = point[at] * units[at];
        for (int64_t direction = 0; direction < by->dropped; direction++)
            directions[direction * size + i] = dropped_part(system, direction, i) * units[at];
    }
    TRY(combine_nearest(context, directions, by->dropped, system->size, factors));
    for (int64_t direction = 0; direction < by->dropped; direction++)
        for (int64_t i = 0; i < size; i++)
            point[system->places[i]] -= factors[direction] * dropped_part(system, direction, i);
    scope_close(context, mark);
    return RISQ_OK;
}
