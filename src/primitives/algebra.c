#include "primitives/algebra.h"

#include "primitives/openblas.h"

enum { BLOCK = 64 }; /* columns that LAPACK may work on at once */

risq_status add_cross_products(risq_context *context, const double *rows, int32_t parts,
                               int32_t part_rows, int32_t width, double *sums)
{
    scope_mark mark = scope_open(context);
    const openblas *blas;
    TRY(borrow_openblas(context, &blas));
    TRY(RUN(context, primitives, cross_products, .host_blas = blas, .rows = rows, .parts = parts,
            .part_rows = part_rows, .width = width, .sums = sums));
    scope_close(context, mark);
    return RISQ_OK;
}

void restore_symmetric(double *matrix, int64_t size, const double *diagonal)
{
    for (int64_t i = 0; i < size; i++) {
        matrix[i * size + i] = diagonal[i];
        for (int64_t j = i + 1; j < size; j++)
            matrix[i * size + j] = matrix[j * size + i];
    }
}

risq_status factor_cholesky(risq_context *context, double *matrix, int32_t size, bool *is_definite)
{
    const openblas *blas;
    int fault = 0;
    TRY(borrow_openblas(context, &blas));
    if (size > 0)
        blas->dpotrf("L", &size, matrix, &size, &fault, 1);
    *is_definite = fault == 0;
    return RISQ_OK;
}

risq_status solve_cholesky(risq_context *context, const double *factor, int32_t size,
                           double *vector)
{
    const openblas *blas;
    const int one = 1;
    TRY(borrow_openblas(context, &blas));
    for (const char *way = "NT"; *way && size > 0; way++)
        blas->dtrsv("L", way, "N", &size, factor, &size, vector, &one, 1, 1, 1);
    return RISQ_OK;
}

risq_status estimate_conditioning(risq_context *context, const double *factor, int32_t size,
                                  double norm, double *reciprocal)
{
    const openblas *blas;
    double *reals;
    int *integers, fault;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, reals, 3 * (int64_t)size));
    TRY(HOST_SCRATCH(context, integers, size));
    *reciprocal = 1;
    if (size > 0)
        blas->dpocon("L", &size, factor, &size, &norm, reciprocal, reals, integers, &fault, 1);
    return RISQ_OK;
}

risq_status decompose_symmetric(risq_context *context, double *matrix, int32_t size, double *values)
{
    scope_mark mark = scope_open(context);
    const openblas *blas;
    double *reals;
    int real_count = 1 + 6 * size + 2 * size * size, integer_count = 3 + 5 * size;
    int *integers, fault = 0;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, reals, real_count));
    TRY(HOST_SCRATCH(context, integers, integer_count));
    if (size > 0)
        blas->dsyevd("V", "L", &size, matrix, &size, values, reals, &real_count, integers,
                     &integer_count, &fault, 1, 1);
    scope_close(context, mark);
    return fault ? FAIL(context, RISQ_INVALID, "the eigenvalues did not converge") : RISQ_OK;
}

risq_status decompose_singular(risq_context *context, double *matrix, int32_t size, double *values)
{
    scope_mark mark = scope_open(context);
    const openblas *blas;
    double *reals, *left;
    int real_count = size * (5 * size + 7 + 2 * BLOCK), *integers, fault;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, reals, real_count));
    TRY(HOST_SCRATCH(context, left, (int64_t)size * size));
    TRY(HOST_SCRATCH(context, integers, 8 * (int64_t)size));
    /* LAPACK sees the transpose, and overwrites it with that one's left vectors. */
    blas->dgesdd("O", &size, &size, matrix, &size, values, NULL, &size, left, &size, reals,
                 &real_count, integers, &fault, 1);
    scope_close(context, mark);
    return fault ? FAIL(context, RISQ_INVALID, "the singular values did not converge") : RISQ_OK;
}

risq_status orthonormalize(risq_context *context, double *vectors, int32_t count, int32_t size)
{
    scope_mark mark = scope_open(context);
    const openblas *blas;
    double *factors, *reals;
    int real_count = count * BLOCK, fault;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, factors, count));
    TRY(HOST_SCRATCH(context, reals, real_count));
    blas->dgeqrf(&size, &count, vectors, &size, factors, reals, &real_count, &fault);
    blas->dorgqr(&size, &count, &count, vectors, &size, factors, reals, &real_count, &fault);
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status mix_vectors(risq_context *context, const double *factors, int32_t rows,
                        const double *vectors, int32_t count, int32_t size, double *mixed)
{
    const openblas *blas;
    const double one = 1, zero = 0;
    TRY(borrow_openblas(context, &blas));
    blas->dgemm("N", "N", &size, &rows, &count, &one, vectors, &size, factors, &count, &zero, mixed,
                &size, 1, 1);
    return RISQ_OK;
}

risq_status combine_nearest(risq_context *context, double *vectors, int32_t count, int32_t size,
                            double *target)
{
    const openblas *blas;
    double *reals;
    int one = 1, real_count = count * (1 + BLOCK), fault = 0;
    TRY(borrow_openblas(context, &blas));
    TRY(HOST_SCRATCH(context, reals, real_count));
    if (count > 0)
        blas->dgels("N", &size, &count, &one, vectors, &size, target, &size, reals, &real_count,
                    &fault, 1);
    return fault ? FAIL(context, RISQ_INVALID, "the vectors are not independent") : RISQ_OK;
}
