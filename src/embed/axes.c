#include "embed/axes.h"

#include "core/random.h"
#include "core/sharing.h"
#include "primitives/algebra.h"

/* An eigenvalue of the products is off by some 10^-16 of the largest, so above this share of that
 * it has ten digits. */
static const double LEAST_SOUND_SHARE = 1e-6;

static risq_status allocate_axes(risq_context *context, int32_t count, int64_t width, axes *made)
{
    made->count = count;
    TRY(HOST_SCRATCH(context, made->squares, count));
    return HOST_SCRATCH(context, made->vectors, count * width);
}

static risq_status follow_axes(risq_context *context, axes *found, int64_t width)
{
    int64_t size = found->count * (int64_t)sizeof(double);
    TRY(follow_first_worker(context, found->squares, size));
    return follow_first_worker(context, found->vectors, size * width);
}

/* Replaces the products of some columns by a square matrix whose columns have the same ones. It is
 * found from their cosines, so that each column keeps its digits however short it is. */
static risq_status take_root(risq_context *context, double *products, int64_t size)
{
    double *lengths, *values;
    TRY(HOST_SCRATCH(context, lengths, size));
    TRY(HOST_SCRATCH(context, values, size));
    for (int64_t i = 0; i < size; i++)
        lengths[i] = sqrt(products[i * size + i]);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++)
            products[i * size + j] = lengths[i] > 0 && lengths[j] > 0
                                         ? products[i * size + j] / lengths[i] / lengths[j]
                                         : 0;
    TRY(decompose_symmetric(context, products, (int32_t)size, values));
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++)
            products[i * size + j] *= sqrt(MAX(values[i], 0)) * lengths[j];
    return RISQ_OK;
}

/* Turns orthonormal vectors, within their span, to the table's axes there. */
static risq_status align_axes(risq_context *context, const operand *table, axes *found)
{
    scope_mark mark = scope_open(context);
    int64_t count = found->count, width = operand_width(table);
    real_matrix coordinates;
    double *square, *before;
    TRY(allocate_reals(context, operand_rows(table), found->count, &coordinates));
    TRY(HOST_SCRATCH(context, square, count * count));
    TRY(HOST_SCRATCH(context, before, count * width));
    TRY(operand_project(context, table, found->vectors, coordinates));
    TRY(products_beside(context, table, &coordinates, square));
    TRY(take_root(context, square, count));
    TRY(check_cancelled(context));
    TRY(decompose_singular(context, square, found->count, found->squares));
    memcpy(before, found->vectors, (size_t)(count * width) * sizeof *before);
    TRY(mix_vectors(context, square, found->count, before, found->count, (int32_t)width,
                    found->vectors));
    for (int64_t i = 0; i < count; i++)
        found->squares[i] *= found->squares[i];
    scope_close(context, mark);
    return follow_axes(context, found, width);
}

static risq_status decompose_products(risq_context *context, double *products, int32_t width,
                                      int32_t count, axes *found)
{
    TRY(allocate_axes(context, count, width, found));
    TRY(decompose_leading(context, products, width, count, found->squares, found->vectors));
    for (int32_t i = 0; i < count; i++)
        found->squares[i] = MAX(found->squares[i], 0);
    return follow_axes(context, found, width);
}

/* Whether the axes have their digits, and so does what they leave of the total. */
static bool are_sound(const axes *found, int32_t width, double total)
{
    double least = LEAST_SOUND_SHARE * found->squares[0];
    for (int32_t i = 0; i < found->count; i++)
        total -= found->squares[i];
    return found->squares[found->count - 1] >= least && (found->count == width || total >= least);
}

risq_status find_exact_axes(risq_context *context, const operand *table, int32_t wanted,
                            double total, bool refines, axes *found)
{
    enum { STEPS = 3 };
    int32_t width = (int32_t)operand_width(table);
    double *products;
    TRY(HOST_SCRATCH(context, products, (int64_t)width * width));
    TRY(report_progress(context, "components", 0, STEPS));
    TRY(operand_products(context, table, products));
    TRY(report_progress(context, "components", 1, STEPS));
    TRY(decompose_products(context, products, width, wanted, found));
    if (refines && !are_sound(found, width, total)) {
        TRY(report_progress(context, "components", 2, STEPS));
        if (wanted < width)
            TRY(decompose_products(context, products, width, width, found));
        TRY(align_axes(context, table, found));
    }
    return report_progress(context, "components", STEPS, STEPS);
}

risq_status cross_axes(risq_context *context, const operand *table, int32_t count, axes *found)
{
    const double *factors;
    TRY(upload_transposed(context, found->vectors, count, operand_rows(table), &factors));
    TRY(HOST_SCRATCH(context, found->vectors, count * operand_width(table)));
    TRY(operand_combine(context, table, factors, count, found->vectors));
    return orthonormalize(context, found->vectors, count, (int32_t)operand_width(table));
}

risq_status find_random_axes(risq_context *context, const operand *table, int32_t count,
                             int64_t iterations, uint64_t seed, axes *found)
{
    int64_t width = operand_width(table);
    TRY(allocate_axes(context, count, width, found));
    for (int64_t i = 0; i < count * width; i++)
        found->vectors[i] =
            random_unit(random_draw(seed, RANDOM_SUBSPACE, (uint64_t)i, 0).word[0]) - 0.5;
    scope_mark mark = scope_open(context);
    real_matrix coordinates;
    TRY(allocate_reals(context, operand_rows(table), count, &coordinates));
    for (int64_t round = 0; round <= iterations; round++) {
        TRY(report_progress(context, "iterations", round, iterations + 1));
        TRY(operand_project(context, table, found->vectors, coordinates));
        TRY(operand_combine(context, table, coordinates.values, count, found->vectors));
        TRY(orthonormalize(context, found->vectors, count, (int32_t)width));
        TRY(follow_axes(context, found, width));
    }
    scope_close(context, mark);
    TRY(report_progress(context, "iterations", iterations + 1, iterations + 1));
    return align_axes(context, table, found);
}
