#include "linear/sums.h"

#include "primitives/algebra.h"
#include <stdlib.h>

/* Enough threads to fill a card. On the host, enough parts to share among many cores. */
enum { CARD_THREADS = 1 << 18, LEAST_CARD_ROWS = 16, HOST_PARTS = 128, LEAST_HOST_CELLS = 1 << 16 };

/* Fewer sums than this get no more parts, which one block would have to add up. */
enum { LEAST_SUMS = 32 };

/* It does not depend on the thread count, so neither does a sum. */
static int64_t parts_for(const risq_context *context, int64_t rows, int64_t sums_a_row)
{
    sums_a_row = MAX(sums_a_row, LEAST_SUMS);
    int64_t parts = context->device == RISQ_HOST
                        ? MIN(HOST_PARTS, MIN(rows, rows * sums_a_row / LEAST_HOST_CELLS))
                        : MIN(CARD_THREADS / sums_a_row, rows / LEAST_CARD_ROWS);
    return MAX(parts, 1);
}

risq_status sum_survey(risq_context *context, const term_matrix *matrix, const double *weights,
                       double *found)
{
    scope_mark mark = scope_open(context);
    int64_t count = (int64_t)SURVEY_SUMS * matrix->width;
    int64_t parts = parts_for(context, matrix->rows, matrix->width);
    double *sums, *totals;
    TRY(SCRATCH(context, sums, parts * count));
    TRY(SCRATCH(context, totals, count));
    TRY(RUN(context, linear, survey_terms, .matrix = *matrix, .weights = weights, .parts = parts,
            .sums = sums));
    TRY(RUN(context, linear, add_parts, .sums = sums, .parts = parts, .count = count,
            .totals = totals));
    TRY(DOWNLOAD(context, found, totals, count));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sum_weighted_terms(risq_context *context, const term_matrix *matrix,
                               const double *centres, const double *factors, int32_t outputs,
                               double *totals)
{
    scope_mark mark = scope_open(context);
    int64_t count = (int64_t)outputs * (matrix->width + 1);
    int64_t parts = parts_for(context, matrix->rows, count);
    double *sums;
    TRY(SCRATCH(context, sums, parts * count));
    TRY(RUN(context, linear, weigh_terms, .matrix = *matrix, .centres = centres, .factors = factors,
            .outputs = outputs, .parts = parts, .sums = sums));
    TRY(RUN(context, linear, add_parts, .sums = sums, .parts = parts, .count = count,
            .totals = totals));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sum_columns(risq_context *context, const double *values, int64_t rows, int32_t count,
                        double *totals)
{
    double *there;
    TRY(SCRATCH(context, there, count));
    TRY(sum_weighted_terms(context, &(term_matrix){.rows = rows}, NULL, values, count, there));
    return DOWNLOAD(context, totals, there, count);
}

/* Rows are scaled a stretch at a time, each stretch in parts that have sums of their own. */
typedef struct product_plan {
    int32_t pitch;
    int32_t parts;
    int32_t part_rows;
    int64_t stretches;
} product_plan;

static product_plan plan_products(const risq_context *context, int64_t rows, int32_t width)
{
    enum { ALIGNMENT = 4, LEAST_PART_ROWS = 512, MOST_SUMS = 1 << 25 };
    bool on_host = context->device == RISQ_HOST;
    int64_t most_parts = on_host           ? 32
                         : getenv("PARTS") ? atoi(getenv("PARTS"))
                                           : 128,
            part_cells = on_host ? 1 << 17 : 5 << 17;
    int64_t pitch = ceiling_division(width + 1, ALIGNMENT) * ALIGNMENT;
    int64_t parts = MIN(most_parts, MIN(rows / LEAST_PART_ROWS, MOST_SUMS / (pitch * pitch)));
    parts = MAX(parts, 1);
    int64_t stretches = ceiling_division(rows, parts * MAX(part_cells / pitch, LEAST_PART_ROWS));
    return (product_plan){(int32_t)pitch, (int32_t)parts,
                          (int32_t)ceiling_division(rows, parts * stretches), stretches};
}

static risq_status download_triangle(risq_context *context, const double *totals, int64_t pitch,
                                     int64_t size, double *products)
{
    double *triangle;
    TRY(HOST_SCRATCH(context, triangle, size * pitch));
    TRY(DOWNLOAD(context, triangle, totals, size * pitch));
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++)
            products[i * size + j] = products[j * size + i] = triangle[i * pitch + j];
    return RISQ_OK;
}

risq_status sum_products(risq_context *context, const term_matrix *matrix, const double *centres,
                         const double *weights, row_sample sample, double *products)
{
    scope_mark mark = scope_open(context);
    product_plan plan =
        plan_products(context, ceiling_division(matrix->rows, sample.step), matrix->width);
    int64_t stretch = (int64_t)plan.parts * plan.part_rows,
            cells = (int64_t)plan.pitch * plan.pitch;
    rooted_row *picked;
    double *scaled, *sums, *totals;
    TRY(SCRATCH(context, picked, plan.stretches * stretch));
    TRY(SCRATCH(context, scaled, stretch * plan.pitch));
    TRY(ZEROED_SCRATCH(context, sums, plan.parts * cells));
    TRY(SCRATCH(context, totals, cells));
    TRY(RUN(context, linear, pick_rooted_rows, .weights = weights, .rows = matrix->rows,
            .sample = sample, .picked = picked, .count = plan.stretches * stretch));
    for (int64_t i = 0; i < plan.stretches; i++) {
        TRY(check_cancelled(context));
        TRY(RUN(context, linear, scale_terms, .matrix = *matrix, .centres = centres,
                .rows = picked + i * stretch, .count = stretch, .pitch = plan.pitch,
                .scaled = scaled));
        TRY(add_cross_products(context, scaled, plan.parts, plan.part_rows, plan.pitch, sums));
    }
    TRY(RUN(context, linear, add_parts, .sums = sums, .parts = plan.parts, .count = cells,
            .totals = totals));
    TRY(download_triangle(context, totals, plan.pitch, matrix->width + 1, products));
    scope_close(context, mark);
    return RISQ_OK;
}
