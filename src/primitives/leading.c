/* A few eigenvectors of a symmetric matrix. LAPACK's dsyevr takes the same steps, but bisects for
 * one eigenvalue after another, waiting for each division. That takes as long as all the rest. */
#include <float.h>

#include "core/cpu.h"
#include "primitives/algebra.h"
#include "primitives/openblas.h"

enum { LANES = 24, LEAST_SIZE = 32, LEAST_RATIO = 4, PANEL = 12 };

typedef struct tridiagonal {
    int size;
    double *diagonal;
    double *beside;
    double *reflectors; /* [size][size], and their factors */
    double *factors;
} tridiagonal;

/* The eigenvalues from place `first` in ascending order, which all lie within `bound` of 0. The
 * signs of the pivots of T - x count those below x (Sturm). */
VECTORIZED static void bisect(const tridiagonal *t, double bound, int first, double values[LANES])
{
    const double least_pivot = DBL_MIN / DBL_EPSILON * bound * bound;
    memset(values, 0, LANES * sizeof *values);
    for (int bit = 1; bit <= DBL_MANT_DIG; bit++) {
        double pivots[LANES], below[LANES] = {0};
        for (int lane = 0; lane < LANES; lane++)
            pivots[lane] = 1;
        for (int i = 0; i < t->size; i++) {
            double square = i ? t->beside[i - 1] * t->beside[i - 1] : 0;
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                double pivot = (t->diagonal[i] - values[lane]) - square / pivots[lane];
                pivots[lane] = fabs(pivot) < least_pivot ? -least_pivot : pivot;
                below[lane] += pivots[lane] < 0 ? 1 : 0;
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            values[lane] += ldexp(below[lane] > first + lane ? -bound : bound, -bit);
    }
}

/* Ascending. Inverse iteration can fail where eigenvalues crowd together, and `is_done` tells.
 * `scale` keeps the squares in range. */
static risq_status decompose_some(risq_context *context, const tridiagonal *t, double scale,
                                  int count, double *values, double *vectors, bool *is_done)
{
    const openblas *blas;
    const int *size = &t->size;
    int real_count = *size * PANEL, *integers, *blocks, *failures, fault;
    double *reals, bound = 0;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, reals, real_count));
    TRY(HOST_SCRATCH(context, integers, *size));
    TRY(HOST_SCRATCH(context, blocks, *size));
    TRY(HOST_SCRATCH(context, failures, count));
    blas->dsytrd("L", size, t->reflectors, size, t->diagonal, t->beside, t->factors, reals,
                 &real_count, &fault, 1);
    for (int i = 0; i < *size; i++) {
        t->diagonal[i] *= scale;
        t->beside[i] *= scale;
        double reach = fabs(t->diagonal[i]) + fabs(t->beside[i]) + (i ? fabs(t->beside[i - 1]) : 0);
        bound = MAX(bound, reach);
        blocks[i] = 1;
    }
    for (int first = 0; first < count; first += LANES)
        bisect(t, bound, *size - count + first, values + first);
    blas->dstein(size, t->diagonal, t->beside, &count, values, blocks, size, vectors, size, reals,
                 integers, failures, &fault);
    *is_done = fault == 0;
    for (int i = 0; i < count; i++)
        values[i] /= scale;
    blas->dormtr("L", "L", "N", size, &count, t->reflectors, size, t->factors, vectors, size, reals,
                 &real_count, &fault, 1, 1, 1);
    return RISQ_OK;
}

static bool are_orthogonal(const double *vectors, int64_t count, int64_t size)
{
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int64_t at = 0; at < size; at++)
                sum += vectors[i * size + at] * vectors[j * size + at];
            if (!(fabs(sum - (i == j)) < 1e-12))
                return false;
        }
    }
    return true;
}

/* Ascending. `values` has LANES spare items. */
static risq_status try_some(risq_context *context, double *matrix, int32_t size, int32_t count,
                            double *values, double *vectors, bool *is_done)
{
    tridiagonal t = {.size = size, .reflectors = matrix};
    double *diagonal, greatest = DBL_MIN;
    TRY(HOST_SCRATCH(context, diagonal, size));
    TRY(HOST_SCRATCH(context, t.diagonal, size));
    TRY(HOST_SCRATCH(context, t.beside, size));
    TRY(HOST_SCRATCH(context, t.factors, size));
    for (int64_t i = 0; i < size; i++) {
        diagonal[i] = matrix[i * size + i];
        greatest = MAX(greatest, diagonal[i]);
    }
    if (greatest == DBL_MIN)
        return RISQ_OK;
    TRY(decompose_some(context, &t, ldexp(1, -ilogb(greatest)), count, values, vectors, is_done));
    *is_done = *is_done && are_orthogonal(vectors, count, size);
    restore_symmetric(matrix, size, diagonal);
    return RISQ_OK;
}

risq_status decompose_leading(risq_context *context, double *matrix, int32_t size, int32_t count,
                              double *values, double *vectors)
{
    scope_mark mark = scope_open(context);
    int64_t last = count - 1;
    double *ascending, *rows;
    bool is_done = false;
    TRY(HOST_SCRATCH(context, ascending, size + LANES));
    if (size >= LEAST_SIZE && count <= size / LEAST_RATIO) {
        TRY(HOST_SCRATCH(context, rows, (int64_t)count * size));
        TRY(try_some(context, matrix, size, count, ascending, rows, &is_done));
    }
    if (!is_done) {
        TRY(HOST_SCRATCH(context, rows, (int64_t)size * size));
        memcpy(rows, matrix, (size_t)size * (size_t)size * sizeof *matrix);
        TRY(decompose_symmetric(context, rows, size, ascending));
        last = size - 1;
    }
    for (int64_t i = 0; i < count; i++) {
        values[i] = ascending[last - i];
        memcpy(vectors + i * size, rows + (last - i) * size, (size_t)size * sizeof *vectors);
    }
    scope_close(context, mark);
    return RISQ_OK;
}
