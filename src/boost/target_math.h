/* Reading labels and weights: the steps that are independent for each row. */
#ifndef BOOST_TARGET_MATH_H
#define BOOST_TARGET_MATH_H

#include <float.h>

#include "column/ops.h"
#include "core/reduction.h"
#include "risq/boost.h"

/* Labels and weights as the caller gave them. */
typedef struct given_targets {
    column_view labels;
    column_view weights; /* with no values if all are 1 */
    double scale_pos_weight;
} given_targets;

PORTABLE double given_weight(const given_targets *given, int64_t row)
{
    double weight = given->weights.values ? view_real(&given->weights, row) : 1;
    return view_real(&given->labels, row) == 1 ? weight * given->scale_pos_weight : weight;
}

typedef struct flag_weighted_rows_args {
    given_targets given;
    int32_t *flags;
    int64_t count;
} flag_weighted_rows_args;

PORTABLE void flag_weighted_rows_row(const flag_weighted_rows_args *args, int64_t row)
{
    args->flags[row] = given_weight(&args->given, row) > 0;
}

/* Of the rows that have weight. */
typedef struct row_targets {
    double *labels;
    double *weights; /* NULL if all are 1 */
} row_targets;

PORTABLE double weight_of(const row_targets *wanted, int64_t row)
{
    return wanted->weights ? wanted->weights[row] : 1;
}

/* The lanes of read_targets, which are maxima, and the first two also of sum_targets. */
enum { WEIGHTED_LABEL_LANE, WEIGHT_LANE, HUGE_ROW_LANE };

typedef struct read_targets_args {
    given_targets given;
    const int32_t *rows; /* NULL for all */
    row_targets wanted;
    int64_t count;
    uint64_t *result;
} read_targets_args;

PORTABLE void read_targets_row(const read_targets_args *args, int64_t row, uint64_t *lanes)
{
    int64_t from = args->rows ? args->rows[row] : row;
    double label = view_real(&args->given.labels, from);
    double weight = given_weight(&args->given, from);
    args->wanted.labels[row] = label;
    if (args->wanted.weights)
        args->wanted.weights[row] = weight;
    lanes[WEIGHTED_LABEL_LANE] =
        fold_max(lanes[WEIGHTED_LABEL_LANE], bits_of(fabs(weight * label)));
    lanes[WEIGHT_LANE] = fold_max(lanes[WEIGHT_LANE], bits_of(weight));
    if (fabs(label) > FLT_MAX || weight > FLT_MAX || fabs(weight * label) > FLT_MAX)
        note_faulty_row(&lanes[HUGE_ROW_LANE], from);
}

typedef struct sum_targets_args {
    row_targets wanted;
    double label_scale;
    double weight_scale;
    int64_t count;
    uint64_t *result;
} sum_targets_args;

PORTABLE void sum_targets_row(const sum_targets_args *args, int64_t row, uint64_t *lanes)
{
    double weight = weight_of(&args->wanted, row);
    lanes[WEIGHTED_LABEL_LANE] +=
        (uint64_t)(int64_t)(weight * args->wanted.labels[row] * args->label_scale);
    lanes[WEIGHT_LANE] += (uint64_t)(int64_t)(weight * args->weight_scale);
}

/* How hard rows can pull on the trees, to within a constant: a logistic gradient is at most 1. */
typedef struct row_pulls {
    risq_objective objective;
    row_targets wanted;
    double intercept;
} row_pulls;

PORTABLE double pull_of(const row_pulls *pulls, int64_t row)
{
    double error = fabs(pulls->wanted.labels[row] - pulls->intercept);
    return weight_of(&pulls->wanted, row) *
           (pulls->objective == RISQ_OBJECTIVE_LOGISTIC ? 1 : error);
}

typedef struct find_strongest_pull_args {
    row_pulls pulls;
    int64_t count;
    uint64_t *result;
} find_strongest_pull_args;

PORTABLE void find_strongest_pull_row(const find_strongest_pull_args *args, int64_t row,
                                      uint64_t *lanes)
{
    lanes[0] = fold_max(lanes[0], bits_of(pull_of(&args->pulls, row)));
}

typedef struct count_faint_rows_args {
    row_pulls pulls;
    double limit;
    int64_t count;
    uint64_t *result;
} count_faint_rows_args;

PORTABLE void count_faint_rows_row(const count_faint_rows_args *args, int64_t row, uint64_t *lanes)
{
    lanes[0] += pull_of(&args->pulls, row) < args->limit;
}

#endif
