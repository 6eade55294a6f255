#include "linear/sums.h"

#include "primitives/algebra.h"

/* Enough threads to fill a card. On the host, enough parts to share among many cores. */
enum { CARD_THREADS = 1 << 18, LEAST_CARD_ROWS = 16, HOST_PARTS = 128, LEAST_HOST_CELLS = 1 << 16 };

/* Fewer sums than this get no more parts, which one block would have to add up. */
enum { LEAST_SUMS = 32 };
/* More than this get no fewer, where a part is the work of a whole block. */
enum { MOST_SUMS_A_BLOCK = 384 };
enum { MOST_SUMS = 1 << 25 }; /* of all parts together */
enum { FOLD = 1024 };         /* rows that sum_columns takes as one part */

/* It does not depend on the thread count, so neither does a sum. */
static int64_t parts_for(const risq_context *context, int64_t rows, int64_t sums_a_row)
{
    sums_a_row = MAX(sums_a_row, LEAST_SUMS);
    int64_t parts = context->device == RISQ_HOST
                        ? MIN(HOST_PARTS, MIN(rows, rows * sums_a_row / LEAST_HOST_CELLS))
                        : MIN(CARD_THREADS / sums_a_row, rows / LEAST_CARD_ROWS);
    return MAX(parts, 1);
}

/* Into new `totals` on the device. */
static risq_status queue_totals(risq_context *context, const double *sums, int64_t parts,
                                int64_t count, double **totals)
{
    TRY(SCRATCH(context, *totals, count));
    return RUN(context, linear, add_parts, .sums = sums, .parts = parts, .count = count,
               .totals = *totals);
}

/* Into `totals` on the host. */
static risq_status total_parts(risq_context *context, const double *sums, int64_t parts,
                               int64_t count, double *totals)
{
    double *there;
    TRY(queue_totals(context, sums, parts, count, &there));
    return DOWNLOAD(context, totals, there, count);
}

/* The totals of no rows, for which no op is made. */
static risq_status give_zeros(double *totals, int64_t count)
{
    memset(totals, 0, (size_t)count * sizeof *totals);
    return RISQ_OK;
}

/* Into `found`, [SURVEY_SUMS][term] on the host. */
static risq_status sum_survey(risq_context *context, const real_matrix *matrix,
                              const double *weights, double *found)
{
    int64_t count = (int64_t)SURVEY_SUMS * matrix->width;
    if (matrix->rows == 0)
        return give_zeros(found, count);
    scope_mark mark = scope_open(context);
    int64_t parts = parts_for(context, matrix->rows, matrix->width);
    double *sums;
    TRY(SCRATCH(context, sums, parts * count));
    TRY(RUN(context, linear, survey_terms, .matrix = *matrix, .weights = weights, .parts = parts,
            .sums = sums));
    TRY(total_parts(context, sums, parts, count, found));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status survey_matrix(risq_context *context, const real_matrix *matrix, const double *weights,
                          double weight, term_survey *survey)
{
    int64_t width = matrix->width;
    double *found;
    TRY(HOST_SCRATCH(context, survey->means, width));
    TRY(HOST_SCRATCH(context, survey->variances, width));
    TRY(HOST_SCRATCH(context, survey->bounds, width));
    TRY(HOST_SCRATCH(context, found, SURVEY_SUMS * width));
    TRY(sum_survey(context, matrix, weights, found));
    survey->missing = found + MISSING_WEIGHT * width;
    for (int64_t i = 0; i < width; i++) {
        double shift = found[SHIFT * width + i], squares = found[SHIFTED_SQUARES * width + i];
        double present = weight - survey->missing[i];
        double mean = present > 0 ? found[SHIFTED_SUM * width + i] / present : 0;
        double square = present > 0 ? squares / present : 0;
        survey->means[i] = shift + mean;
        survey->variances[i] = square < mean * mean ? 0 : square - mean * mean;
        survey->bounds[i] = fabs(shift) + sqrt(squares);
    }
    return RISQ_OK;
}

typedef struct moments {
    double weight, mean, variance;
} moments;

/* Chan, Golub and LeVeque's update, which leaves a constant its value and a variance of 0. */
static void add_moments(moments *total, moments added)
{
    if (!(added.weight > 0))
        return;
    total->weight += added.weight;
    double share = added.weight / total->weight, gap = added.mean - total->mean;
    total->mean += share * gap;
    total->variance =
        (1 - share) * total->variance + share * added.variance + (1 - share) * gap * share * gap;
}

risq_status pool_moments(risq_context *context, int64_t width, double weight, const double *missing,
                         double *means, double *variances)
{
    if (!has_workers(context))
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    moments *own;
    const void *all;
    int64_t size;
    TRY(HOST_SCRATCH(context, own, width));
    for (int64_t i = 0; i < width; i++)
        own[i] = (moments){weight - (missing ? missing[i] : 0), means[i], variances[i]};
    TRY(gather_bytes(context, own, width * (int64_t)sizeof *own, &all, &size));
    for (int64_t i = 0; i < width; i++) {
        moments total = {0};
        for (int64_t at = i; at < size / (int64_t)sizeof *own; at += width)
            add_moments(&total, ((const moments *)all)[at]);
        means[i] = total.mean;
        variances[i] = total.variance;
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status start_loss(risq_context *context, measure_loss_args pass, double **totals)
{
    int64_t count = loss_sums(&pass.matrix, pass.loss.outputs);
    if (pass.matrix.rows == 0)
        return ZEROED_SCRATCH(context, *totals, count);
    pass.parts = parts_for(context, pass.matrix.rows, MIN(count, MOST_SUMS_A_BLOCK));
    pass.parts = MAX(MIN(pass.parts, MOST_SUMS / count), 1);
    TRY(ZEROED_SCRATCH(context, pass.sums, pass.parts * count));
    TRY(RUN_WITH(context, linear, measure_loss, &pass));
    return queue_totals(context, pass.sums, pass.parts, count, totals);
}

risq_status allocate_columns(risq_context *context, int64_t rows, int32_t count, double **values)
{
    return ZEROED_SCRATCH(context, *values, ceiling_division(rows, FOLD) * FOLD * count);
}

risq_status sum_columns(risq_context *context, const double *values, int64_t rows, int32_t count,
                        double *totals)
{
    double *folded;
    if (rows == 0)
        return give_zeros(totals, count);
    TRY(SCRATCH(context, folded, (int64_t)FOLD * count));
    TRY(RUN(context, linear, add_parts, .sums = values, .parts = ceiling_division(rows, FOLD),
            .count = (int64_t)FOLD * count, .totals = folded));
    return total_parts(context, folded, FOLD, count, totals);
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
    enum { ALIGNMENT = 4, LEAST_PART_ROWS = 512 };
    bool on_host = context->device == RISQ_HOST;
    int64_t most_parts = on_host ? 32 : 128, part_cells = on_host ? 1 << 17 : 5 << 17;
    int64_t pitch = ceiling_division(width + 1, ALIGNMENT) * ALIGNMENT;
    int64_t parts = MIN(most_parts, MIN(rows / LEAST_PART_ROWS, MOST_SUMS / (pitch * pitch)));
    parts = MAX(parts, 1);
    int64_t stretches = ceiling_division(rows, parts * MAX(part_cells / pitch, LEAST_PART_ROWS));
    return (product_plan){(int32_t)pitch, (int32_t)parts,
                          (int32_t)ceiling_division(rows, parts * stretches), stretches};
}

risq_status add_products(risq_context *context, const product_terms *terms, row_sample sample,
                         const square_place *places, int count)
{
    const real_matrix *matrix = terms->matrix;
    if (matrix->rows == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    int64_t draws = ceiling_division(sample.first % sample.step + matrix->rows, sample.step);
    product_plan plan = plan_products(context, draws, matrix->width);
    int64_t stretch = (int64_t)plan.parts * plan.part_rows,
            cells = (int64_t)plan.pitch * plan.pitch;
    rooted_row *picked;
    double *scaled, *sums, *totals;
    TRY(SCRATCH(context, picked, plan.stretches * stretch));
    TRY(SCRATCH(context, scaled, stretch * plan.pitch));
    TRY(ZEROED_SCRATCH(context, sums, plan.parts * cells));
    TRY(SCRATCH(context, totals, cells));
    TRY(RUN(context, linear, pick_rooted_rows, .weights = terms->weights, .rows = matrix->rows,
            .sample = sample, .picked = picked, .count = plan.stretches * stretch));
    for (int64_t i = 0; i < plan.stretches; i++) {
        TRY(check_cancelled(context));
        TRY(RUN(context, linear, scale_terms, .matrix = *matrix, .centres = terms->centres,
                .rows = picked + i * stretch, .count = stretch, .pitch = plan.pitch,
                .scaled = scaled));
        TRY(add_cross_products(context, scaled, plan.parts, plan.part_rows, plan.pitch, sums));
    }
    TRY(RUN(context, linear, add_parts, .sums = sums, .parts = plan.parts, .count = cells,
            .totals = totals));
    int64_t size = matrix->width + terms->has_ones;
    for (const square_place *place = places; place < places + count; place++)
        TRY(RUN(context, linear, add_square, .triangle = totals, .pitch = plan.pitch, .size = size,
                .factor = place->factor, .target = place->corner, .target_pitch = place->pitch,
                .count = size * size));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status mean_products(risq_context *context, const product_terms *terms, double total_weight,
                          int64_t size, double *products)
{
    scope_mark mark = scope_open(context);
    square_place place = {.pitch = size, .factor = 1 / total_weight};
    TRY(ZEROED_SCRATCH(context, place.corner, size * size));
    TRY(add_products(context, terms, (row_sample){.step = 1}, &place, 1));
    /* Fresh pages fault now, while a card is still at work. */
    memset(products, 0, (size_t)(size * size) * sizeof *products);
    TRY(DOWNLOAD(context, products, place.corner, size * size));
    scope_close(context, mark);
    return sum_reals_on_host(context, products, size * size);
}
