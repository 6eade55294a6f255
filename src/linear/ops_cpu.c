/* A part is a run of rows. Each row is read whole, so that the loops over its terms use vector
 * instructions. */
#include "core/cpu.h"
#include "linear/ops.h"

/* Defines NAME_range as NAME_item(args, item, is_double), compiled for each type of matrix. */
#define FOR_EACH_TYPE(name)                                                                       \
    VECTORIZED static void name##_range(const void *args, int64_t begin, int64_t end, int thread) \
    {                                                                                             \
        (void)thread;                                                                             \
        const name##_args own = *(const name##_args *)args;                                       \
        for (int64_t item = begin; item < end; item++) {                                          \
            if (own.matrix.is_double)                                                             \
                name##_item(&own, item, true);                                                    \
            else                                                                                  \
                name##_item(&own, item, false);                                                   \
        }                                                                                         \
    }

enum { CELL_GRAIN = 1 << 15 };

static int64_t grain_for(int64_t cells_an_item)
{
    return CELL_GRAIN / MAX(cells_an_item, 1) + 1;
}

PORTABLE int64_t part_start(const real_matrix *matrix, int64_t parts, int64_t part)
{
    return matrix->rows * part / parts;
}

PORTABLE void survey_terms_item(const survey_terms_args *args, int64_t part, bool is_double)
{
    const real_matrix *matrix = &args->matrix;
    int64_t width = matrix->width, end = part_start(matrix, args->parts, part + 1);
    double *sums = args->sums + part * SURVEY_SUMS * width, *shifts = sums + SHIFT * width;
    memset(sums, 0, (size_t)(SURVEY_SUMS * width) * sizeof *sums);
    for (int32_t term = 0; term < width; term++)
        shifts[term] = survey_shift(matrix, is_double, term);
    for (int64_t row = part_start(matrix, args->parts, part); row < end; row++) {
        double weight = args->weights[row];
#pragma omp simd
        for (int64_t term = 0; term < width; term++)
            survey_value(matrix_cell(matrix, is_double, row * width + term), shifts[term], weight,
                         &sums[MISSING_WEIGHT * width + term], &sums[SHIFTED_SUM * width + term],
                         &sums[SHIFTED_SQUARES * width + term]);
    }
    if (part > 0)
        memset(shifts, 0, (size_t)width * sizeof *shifts);
}

FOR_EACH_TYPE(survey_terms)

risq_status survey_terms_cpu(const executor *on, const survey_terms_args *args)
{
    return cancellable_for(on, args->parts, 1, survey_terms_range, args);
}

PORTABLE double margin_of_terms(const measure_loss_args *args, int64_t row, int32_t output,
                                bool is_double)
{
    int64_t width = args->matrix.width;
    const double *coefficients = args->coefficients + output * (width + 1);
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int64_t term = 0; term < width; term++)
        sum += coefficients[term] *
               (matrix_cell(&args->matrix, is_double, row * width + term) - args->centres[term]);
    return coefficients[width] + sum;
}

PORTABLE void measure_loss_item(const measure_loss_args *args, int64_t part, bool is_double)
{
    const real_matrix *matrix = &args->matrix;
    const row_loss *loss = &args->loss;
    int64_t width = matrix->width, count = loss_sums(matrix, loss->outputs);
    int64_t end = part_start(matrix, args->parts, part + 1);
    double *own = args->sums + part * count;
    for (int64_t row = part_start(matrix, args->parts, part); row < end; row++) {
        double *margins = loss->margins + row * loss->outputs;
        for (int32_t output = 0; output < loss->outputs; output++)
            margins[output] = margin_of_terms(args, row, output, is_double);
        own[count - 1] += find_row_loss(loss, row, margins);
        for (int32_t output = 0; output < loss->outputs; output++) {
            double slope = margins[output], *sums = own + output * (width + 1);
#pragma omp simd
            for (int64_t term = 0; term < width; term++)
                sums[term] += slope * (matrix_cell(matrix, is_double, row * width + term) -
                                       args->centres[term]);
            sums[width] += slope;
        }
    }
}

FOR_EACH_TYPE(measure_loss)

risq_status measure_loss_cpu(const executor *on, const measure_loss_args *args)
{
    return cancellable_for(on, args->parts, 1, measure_loss_range, args);
}

VECTORIZED static void add_parts_range(const void *untyped, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const add_parts_args args = *(const add_parts_args *)untyped;
    memset(args.totals + begin, 0, (size_t)(end - begin) * sizeof *args.totals);
    for (int64_t part = 0; part < args.parts; part++)
        for (int64_t i = begin; i < end; i++)
            args.totals[i] += args.sums[part * args.count + i];
}

risq_status add_parts_cpu(const executor *on, const add_parts_args *args)
{
    return cancellable_for(on, args->count, grain_for(args->parts), add_parts_range, args);
}

PORTABLE void scale_terms_item(const scale_terms_args *args, int64_t place, bool is_double)
{
    int64_t width = args->matrix.width;
    rooted_row from = args->rows[place];
    double *scaled = args->scaled + place * args->pitch;
#pragma omp simd
    for (int64_t term = 0; term < width; term++)
        scaled[term] = from.root * (matrix_cell(&args->matrix, is_double, from.row * width + term) -
                                    args->centres[term]);
    for (int64_t term = width; term < args->pitch; term++)
        scaled[term] = term == width ? from.root : 0;
}

FOR_EACH_TYPE(scale_terms)

risq_status scale_terms_cpu(const executor *on, const scale_terms_args *args)
{
    return cancellable_for(on, args->count, grain_for(args->pitch), scale_terms_range, args);
}

CPU_REDUCE_OP(find_bad_number, fold_max)
CPU_ROW_OP(read_row_weights)
CPU_ROW_OP(fill_terms)
CPU_ROW_OP(pick_rooted_rows)
CPU_ROW_OP(add_square)
CPU_ROW_OP(mark_classes)
CPU_ROW_OP(weigh_by_class)
CPU_ROW_OP(weigh_class_pair)
CPU_ROW_OP(evaluate_linear)

DEFINE_CPU_OPS(linear, LINEAR_OPS);
