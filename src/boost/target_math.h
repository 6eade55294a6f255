/* Reading labels and weights: the steps that are independent for each row. */
#ifndef BOOST_TARGET_MATH_H
#define BOOST_TARGET_MATH_H

#include "boost/loss.h"
#include "boost/margins.h"
#include "metrics/ops.h"
#include "primitives/tally.h"

/* Of the rows that have weight. */
typedef struct row_targets {
    const double *labels;
    const double *weights;  /* NULL if all are 1 */
    double positive_weight; /* multiplies the weight where the label is 1 */
} row_targets;

PORTABLE double weight_with_label(const row_targets *wanted, int64_t row, double label)
{
    double scale = label == 1 ? wanted->positive_weight : 1;
    return wanted->weights ? wanted->weights[row] * scale : scale;
}

PORTABLE double weight_of(const row_targets *wanted, int64_t row)
{
    return weight_with_label(wanted, row, wanted->labels[row]);
}

/* The lanes of read_targets, which are maxima. The first two bound the squared loss's derivatives
 * at 0. */
enum { WEIGHTED_LABEL_LANE, WEIGHT_LANE, HUGE_ROW_LANE, UNEVEN_WEIGHTS_LANE };

typedef struct read_targets_args {
    targets_view given;
    const int32_t *rows; /* NULL for all */
    double positive_weight;
    double *labels;
    double *weights; /* NULL if none were given */
    int64_t count;
    uint64_t *result;
} read_targets_args;

PORTABLE void read_targets_row(const read_targets_args *args, int64_t row, uint64_t *lanes)
{
    int64_t from = args->rows ? args->rows[row] : row;
    double label = view_real(&args->given.labels, from);
    double weight = target_weight(&args->given, from);
    args->labels[row] = label;
    if (args->weights)
        args->weights[row] = weight;
    lanes[UNEVEN_WEIGHTS_LANE] |= weight != 1;
    weight *= label == 1 ? args->positive_weight : 1;
    lanes[WEIGHTED_LABEL_LANE] =
        fold_max(lanes[WEIGHTED_LABEL_LANE], bits_of(fabs(weight * label)));
    lanes[WEIGHT_LANE] = fold_max(lanes[WEIGHT_LANE], bits_of(weight));
    if (fabs(label) > FLT_MAX || weight > FLT_MAX || fabs(weight * label) > FLT_MAX)
        note_faulty_row(&lanes[HUGE_ROW_LANE], from);
}

/* Sums the weighted derivatives at a margin of 0, into two lanes. */
typedef struct sum_derivatives_args {
    loss_function loss;
    row_targets wanted;
    real_pair inverse_steps;
    int64_t count;
    uint64_t *result;
} sum_derivatives_args;

PORTABLE void sum_derivatives_row(const sum_derivatives_args *args, int64_t row, uint64_t *lanes)
{
    double weight = weight_of(&args->wanted, row);
    real_pair slopes = derivatives_of(&args->loss, 0, args->wanted.labels[row], 0);
    lanes[0] += (uint64_t)(int64_t)(weight * slopes.gradient * args->inverse_steps.gradient);
    lanes[1] += (uint64_t)(int64_t)(weight * slopes.hessian * args->inverse_steps.hessian);
}

typedef struct tally_classes_args {
    row_targets wanted;
    double weight_scale;
    int64_t count;
    uint64_t *buckets;
} tally_classes_args;

PORTABLE tally_entry tally_classes_row(const tally_classes_args *args, int64_t row)
{
    tally_entry entry = {(int64_t)args->wanted.labels[row],
                         (uint64_t)(weight_of(&args->wanted, row) * args->weight_scale)};
    return entry;
}

/* How hard a row can pull on the trees, judged before the first: by its gradient, by its hessian,
 * and by how far its gradient is from that of another row taken at random. That gap is what remains
 * to be fitted once the trees have told groups of rows apart. */
enum { GRADIENT_PULL, HESSIAN_PULL, GAP_PULL, PULLS };

typedef struct pull_sizes {
    double of[PULLS];
} pull_sizes;

typedef struct row_pulls {
    loss_function loss;
    row_targets wanted;
    row_margins margins;
} row_pulls;

PORTABLE real_pair first_derivatives(const row_pulls *pulls, int64_t row)
{
    return derivatives_of(&pulls->loss, 0, pulls->wanted.labels[row],
                          start_of(&pulls->margins, 0, row));
}

PORTABLE pull_sizes pulls_of(const row_pulls *pulls, int64_t row)
{
    double weight = weight_of(&pulls->wanted, row);
    real_pair own = is_bounded(pulls->loss.kind) ? pair_of(1, 1) : first_derivatives(pulls, row);
    pull_sizes found = {{weight * fabs(own.gradient), weight * own.hessian, 0}};
    if (grows_with_labels(pulls->loss.kind)) {
        int64_t other = (uint32_t)(row * 0x9E3779B1 + INT32_MAX) * pulls->margins.rows >> 32;
        found.of[GAP_PULL] = fabs(own.gradient - first_derivatives(pulls, other).gradient);
    }
    return found;
}

typedef struct find_strongest_pulls_args {
    row_pulls pulls;
    int64_t count;
    uint64_t *result;
} find_strongest_pulls_args;

PORTABLE void find_strongest_pulls_row(const find_strongest_pulls_args *args, int64_t row,
                                       uint64_t *lanes)
{
    pull_sizes found = pulls_of(&args->pulls, row);
    UNROLL
    for (int i = 0; i < PULLS; i++)
        lanes[i] = fold_max(lanes[i], bits_of(found.of[i]));
}

typedef struct count_faint_pulls_args {
    row_pulls pulls;
    pull_sizes limits;
    int64_t count;
    uint64_t *result;
} count_faint_pulls_args;

PORTABLE void count_faint_pulls_row(const count_faint_pulls_args *args, int64_t row,
                                    uint64_t *lanes)
{
    pull_sizes found = pulls_of(&args->pulls, row);
    UNROLL
    for (int i = 0; i < PULLS; i++)
        lanes[i] += found.of[i] > 0 && found.of[i] < args->limits.of[i];
}

#endif
