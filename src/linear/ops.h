/* The passes over the rows that linear models are made of. */
#ifndef LINEAR_OPS_H
#define LINEAR_OPS_H

#include "core/backend.h"
#include "linear/design_math.h"
#include "linear/loss_math.h"
#include "linear/margin_math.h"

RISQ_BEGIN

/* The next two ops cut the rows into `parts`, each backend in its own fixed way, and write the sums
 * of each part. */

enum { MISSING_WEIGHT, SHIFTED_SUM, SHIFTED_SQUARES, SHIFT, SURVEY_SUMS };

/* Values are shifted by survey_shift, which only part 0 reports. */
typedef struct survey_terms_args {
    real_matrix matrix;
    const double *weights;
    int64_t parts;
    double *sums; /* [part][SURVEY_SUMS][term] */
} survey_terms_args;

/* The rows' weighted loss and its slopes, in one pass. A part's sums are, for each output, those of
 * slope * (value - centre) for each term and of the slope alone; and last, that of the loss. They
 * start as zeros. */
typedef struct measure_loss_args {
    real_matrix matrix;
    const double *centres;
    const double *coefficients; /* [output][term + 1]; the last is the margin at the centres */
    row_loss loss;
    int64_t parts;
    double *sums; /* [part][loss_sums] */
} measure_loss_args;

PORTABLE int64_t loss_sums(const real_matrix *matrix, int32_t outputs)
{
    return (int64_t)outputs * (matrix->width + 1) + 1;
}

/* Adds them up in a fixed order. */
typedef struct add_parts_args {
    const double *sums; /* [part][count] */
    int64_t parts;
    int64_t count;
    double *totals;
} add_parts_args;

/* Writes root * (value - centre) for each term, then the root itself, and then zeros. */
typedef struct scale_terms_args {
    real_matrix matrix;
    const double *centres;
    const rooted_row *rows;
    int64_t count;
    int32_t pitch;
    double *scaled; /* [count][pitch] */
} scale_terms_args;

/* Adds a multiple of a symmetric matrix, of which the lower triangle is given, to a square within
 * another. */
typedef struct add_square_args {
    const double *triangle;
    int64_t pitch;
    int64_t size;
    double factor;
    double *target;
    int64_t target_pitch;
    int64_t count; /* size^2 */
} add_square_args;

PORTABLE void add_square_row(const add_square_args *args, int64_t cell)
{
    uint32_t i = (uint32_t)cell / (uint32_t)args->size, j = (uint32_t)cell % (uint32_t)args->size;
    args->target[i * args->target_pitch + j] +=
        args->factor * args->triangle[MAX(i, j) * args->pitch + MIN(i, j)];
}

// clang-format off
#define LINEAR_OPS(OP) \
    OP(find_bad_number) OP(read_row_weights) OP(fill_terms) OP(survey_terms) OP(measure_loss) \
    OP(add_parts) OP(pick_rooted_rows) OP(scale_terms) OP(add_square) OP(mark_classes) \
    OP(weigh_by_class) OP(weigh_class_pair) OP(evaluate_linear)
// clang-format on
DECLARE_OPS(linear, LINEAR_OPS)

RISQ_END

#endif
