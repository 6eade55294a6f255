#include "embed/projection.h"

#include <float.h>

#include "linear/sums.h"
#include "primitives/algebra.h"

/* As in scikit-learn, no deviation is too small to divide by. */
static risq_status scale_vectors(risq_context *context, const projection *fitted, bool divides,
                                 const double **vectors)
{
    int64_t width = fitted->width;
    double *scaled;
    *vectors = fitted->vectors;
    if (!fitted->whitens)
        return RISQ_OK;
    TRY(HOST_SCRATCH(context, scaled, fitted->count * width));
    for (int64_t i = 0; i < fitted->count; i++) {
        double deviation = MAX(sqrt(fitted->variances[i]), DBL_EPSILON);
        for (int64_t at = i * width; at < (i + 1) * width; at++)
            scaled[at] =
                divides ? fitted->vectors[at] / deviation : fitted->vectors[at] * deviation;
    }
    *vectors = scaled;
    return RISQ_OK;
}

risq_status project_rows(risq_context *context, const projection *fitted, operand table,
                         real_matrix coordinates)
{
    const double *vectors;
    if (fitted->mean)
        TRY(operand_centre(context, &table, fitted->mean));
    TRY(scale_vectors(context, fitted, true, &vectors));
    return operand_project(context, &table, vectors, coordinates);
}

risq_status restore_rows(risq_context *context, const projection *fitted, real_matrix coordinates,
                         real_matrix rows)
{
    multiply_dense_args args = {.table = coordinates, .parts = 1, .product = rows};
    const double *vectors;
    TRY(scale_vectors(context, fitted, false, &vectors));
    TRY(UPLOAD(context, args.factors, vectors, (int64_t)fitted->count * fitted->width));
    TRY(ZEROED_SCRATCH(context, args.centres, fitted->count));
    if (fitted->mean)
        TRY(UPLOAD(context, args.offsets, fitted->mean, fitted->width));
    return RUN_WITH(context, embed, multiply_dense, &args);
}

static double variance_along(const projection *fitted, int64_t component)
{
    return MAX(fitted->variances[component], fitted->noise);
}

/* A variance within the rounding of the greatest is 0. */
static risq_status require_density(risq_context *context, const projection *fitted)
{
    double least =
        fitted->count < fitted->width ? fitted->noise : fitted->variances[fitted->count - 1];
    if (least > 1e-28 * fitted->variances[0] && least > DBL_MIN)
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the training rows have no variance in some direction, so there is no density and "
                "no precision. Lower n_components, or drop constant and collinear columns.");
}

risq_status find_covariance(risq_context *context, const projection *fitted, bool inverts,
                            double *matrix)
{
    int64_t width = fitted->width;
    double across = fitted->count == width ? 0 : fitted->noise;
    if (inverts) {
        TRY(require_density(context, fitted));
        across = across > 0 ? 1 / across : 0;
    }
    enum { TOGETHER = 256 }; /* rows */
    int64_t count = fitted->count;
    double *factors;
    TRY(HOST_SCRATCH(context, factors, TOGETHER * count));
    for (int64_t first = 0; first < width; first += TOGETHER) {
        int32_t rows = (int32_t)MIN(TOGETHER, width - first);
        TRY(report_progress(context, "covariances", first, width));
        for (int64_t i = 0; i < count; i++) {
            double along = inverts ? 1 / variance_along(fitted, i) : variance_along(fitted, i);
            for (int64_t row = 0; row < rows; row++)
                factors[row * count + i] =
                    (along - across) * fitted->vectors[i * width + first + row];
        }
        TRY(mix_vectors(context, factors, rows, fitted->vectors, fitted->count, fitted->width,
                        matrix + first * width));
    }
    for (int64_t i = 0; i < width; i++)
        matrix[i * width + i] += across;
    return RISQ_OK;
}

risq_status score_rows(risq_context *context, const projection *fitted, operand table,
                       double *scores, double *mean)
{
    int64_t rows = operand_rows(&table), left = fitted->width - fitted->count;
    score_normal_args args = {.table = table.table,
                              .component_count = fitted->count,
                              .noise = left ? fitted->noise : 0,
                              .count = rows};
    real_matrix coordinates;
    double *variances;
    TRY(require_density(context, fitted));
    TRY(HOST_SCRATCH(context, variances, fitted->count));
    args.peak = left ? -(double)left * log(2 * M_PI * fitted->noise) / 2 : 0;
    for (int32_t i = 0; i < fitted->count; i++) {
        variances[i] = variance_along(fitted, i);
        args.peak -= log(2 * M_PI * variances[i]) / 2;
    }
    TRY(operand_centre(context, &table, fitted->mean));
    TRY(allocate_reals(context, rows, fitted->count, &coordinates));
    TRY(operand_project(context, &table, fitted->vectors, coordinates));
    TRY(UPLOAD(context, args.components, fitted->vectors, (int64_t)fitted->count * fitted->width));
    TRY(UPLOAD(context, args.variances, variances, fitted->count));
    TRY(allocate_columns(context, rows, 1, &args.scores));
    args.centres = table.centres;
    args.coordinates = coordinates.values;
    TRY(RUN_WITH(context, embed, score_normal, &args));
    TRY(copy_memory(context, scores, args.scores, rows * (int64_t)sizeof *scores));
    TRY(sum_columns(context, args.scores, rows, 1, mean));
    *mean = rows ? *mean / (double)rows : the_nan();
    return RISQ_OK;
}
