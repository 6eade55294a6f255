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
    term_matrix matrix;
    const double *weights;
    int64_t parts;
    double *sums; /* [part][SURVEY_SUMS][term] */
} survey_terms_args;

/* Each output's sum of factor * (value - centre) for each term, and then of the factors alone. */
typedef struct weigh_terms_args {
    term_matrix matrix;
    const double *centres;
    const double *factors; /* [row][output] */
    int32_t outputs;
    int64_t parts;
    double *sums; /* [part][output][term + 1] */
} weigh_terms_args;

/* Adds them up in a fixed order. */
typedef struct add_parts_args {
    const double *sums; /* [part][count] */
    int64_t parts;
    int64_t count;
    double *totals;
} add_parts_args;

typedef struct multiply_terms_args {
    term_matrix matrix;
    const double *centres;
    const double *coefficients; /* [output][term + 1]; the last is the margin at the centres */
    int32_t outputs;
    double *margins; /* [row][output] */
} multiply_terms_args;

/* Writes root * (value - centre) for each term, then the root itself, and then zeros. */
typedef struct scale_terms_args {
    term_matrix matrix;
    const double *centres;
    const rooted_row *rows;
    int64_t count;
    int32_t pitch;
    double *scaled; /* [count][pitch] */
} scale_terms_args;

// clang-format off
#define LINEAR_OPS(OP) \
    OP(find_bad_number) OP(read_row_weights) OP(fill_terms) OP(survey_terms) OP(weigh_terms) \
    OP(add_parts) OP(multiply_terms) OP(pick_rooted_rows) OP(scale_terms) OP(find_errors) \
    OP(mark_classes) OP(weigh_by_class) OP(find_log_losses) OP(weigh_class_pair) \
    OP(evaluate_linear)
// clang-format on
DECLARE_OPS(linear, LINEAR_OPS)

RISQ_END

#endif
