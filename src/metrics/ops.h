/* Every metric but KS is a weighted mean of one term a row, and KS is the largest of its terms.
 * Weights and terms are rounded to integers of 62 bits, scaled by the largest of each, so their
 * sums are exact in any order. */
#ifndef METRICS_OPS_H
#define METRICS_OPS_H

#include "column/ops.h"
#include "primitives/wide.h"
#include "risq/metrics.h"

RISQ_BEGIN

enum { FIXED_BITS = 62, WEIGHT_LIMBS = 2 };

/* Labels with their weights. A view with no values stands for weights of 1. */
typedef struct targets_view {
    column_view labels;
    column_view weights;
    double weight_scale; /* the power of two that takes the heaviest weight to FIXED_BITS */
} targets_view;

PORTABLE double target_weight(const targets_view *targets, int64_t row)
{
    return targets->weights.values ? view_real(&targets->weights, row) : 1;
}

/* A positive weight never rounds to nothing. */
PORTABLE uint64_t fixed_weight(const targets_view *targets, int64_t row)
{
    double weight = target_weight(targets, row);
    return weight > 0 ? MAX((uint64_t)(weight * targets->weight_scale), 1) : 0;
}

PORTABLE bool is_finite(double value)
{
    return fabs(value) < (double)INFINITY;
}

enum { LANE_BAD_WEIGHT, LANE_BAD_LABEL, LANE_HEAVIEST };

typedef struct examine_targets_args {
    targets_view targets;
    bool binary;
    bool skips_unlabelled;
    int64_t count;
    uint64_t *result;
} examine_targets_args;

PORTABLE void examine_targets_row(const examine_targets_args *args, int64_t row, uint64_t *lanes)
{
    double label = view_real(&args->targets.labels, row);
    double weight = target_weight(&args->targets, row);
    if (weight == 0 || (args->skips_unlabelled && is_nan(label)))
        return;
    if (weight < 0 || !is_finite(weight))
        note_faulty_row(&lanes[LANE_BAD_WEIGHT], row);
    if (args->binary ? label != 0 && label != 1 : !is_finite(label))
        note_faulty_row(&lanes[LANE_BAD_LABEL], row);
    lanes[LANE_HEAVIEST] = fold_max(lanes[LANE_HEAVIEST], bits_of(weight));
}

typedef struct examine_scores_args {
    targets_view targets;
    column_view scores;
    double least;
    double most;
    int64_t count;
    uint64_t *result;
} examine_scores_args;

PORTABLE void examine_scores_row(const examine_scores_args *args, int64_t row, uint64_t *lanes)
{
    double score = view_real(&args->scores, row);
    if (target_weight(&args->targets, row) > 0 && !(score >= args->least && score <= args->most))
        note_faulty_row(&lanes[0], row);
}

/* What a row adds to a mean. A row of weight 0 has the value 0. */
typedef struct metric_term {
    double value; /* not negative */
    uint64_t weight;
} metric_term;

PORTABLE double loss_of(risq_metric metric, double label, double score)
{
    if (metric == RISQ_MAE)
        return fabs(score - label);
    if (metric == RISQ_RMSE)
        return (score - label) * (score - label);
    double likelihood = label == 1 ? score : 1 - score;
    return -exact_log(MIN(MAX(likelihood, 0x1p-52), 1 - 0x1p-52));
}

typedef struct loss_terms_args {
    targets_view targets;
    column_view scores;
    risq_metric metric;
    metric_term *terms;
    int64_t count;
} loss_terms_args;

PORTABLE void loss_terms_row(const loss_terms_args *args, int64_t row)
{
    metric_term made = {0, fixed_weight(&args->targets, row)};
    if (made.weight)
        made.value = loss_of(args->metric, view_real(&args->targets.labels, row),
                             view_real(&args->scores, row));
    args->terms[row] = made;
}

typedef struct descending_keys_args {
    column_view scores;
    uint64_t *keys;
    int64_t count;
} descending_keys_args;

PORTABLE void descending_keys_row(const descending_keys_args *args, int64_t row)
{
    args->keys[row] = ~ordered_bits(view_real(&args->scores, row));
}

/* Rows from the highest score to the lowest. */
typedef struct ranking {
    uint64_t *keys;
    /* For each class, wide sums of its weight before each place, and at `count` its total. */
    uint64_t *before[2];
    int64_t count;
} ranking;

typedef struct class_weights_args {
    targets_view targets;
    const int32_t *order;
    ranking ranked;
    int64_t count;
} class_weights_args;

PORTABLE void class_weights_row(const class_weights_args *args, int64_t place)
{
    int32_t row = args->order[place];
    uint64_t weight = fixed_weight(&args->targets, row);
    bool positive = view_real(&args->targets.labels, row) == 1;
    uint64_t *negatives = args->ranked.before[0] + place * WEIGHT_LIMBS;
    uint64_t *positives = args->ranked.before[1] + place * WEIGHT_LIMBS;
    negatives[0] = positive ? 0 : weight;
    positives[0] = positive ? weight : 0;
    negatives[1] = positives[1] = 0;
}

/* A class's weight in places [begin, end). */
PORTABLE double weight_between(const ranking *ranked, int label, int64_t begin, int64_t end)
{
    uint64_t weight[WEIGHT_LIMBS];
    wide_subtract(weight, ranked->before[label] + end * WEIGHT_LIMBS,
                  ranked->before[label] + begin * WEIGHT_LIMBS, WEIGHT_LIMBS);
    return wide_to_real(weight, WEIGHT_LIMBS, 0);
}

/* The farthest place with the same score, going in `direction` (1 or -1). The stride doubles and
 * then halves, so a row with no ties costs one read. */
PORTABLE int64_t last_tie(const ranking *ranked, int64_t place, int direction)
{
    uint64_t key = ranked->keys[place];
    bool growing = true;
    for (int64_t stride = 1; stride > 0; stride = growing ? stride * 2 : stride / 2) {
        int64_t next = place + direction * stride;
        if (next >= 0 && next < ranked->count && ranked->keys[next] == key)
            place = next;
        else
            growing = false;
    }
    return place;
}

/* For a positive row: the share of negatives that it beats, the precision at its score, or the gap
 * between the classes there. That gap is widest in the negatives' favour just before a positive's
 * step, so looking on both sides of the positives finds every extreme. */
PORTABLE double order_value(const ranking *ranked, risq_metric metric, int64_t place)
{
    int64_t begin = last_tie(ranked, place, -1);
    int64_t end = last_tie(ranked, place, 1) + 1;
    int64_t all = ranked->count;
    double negatives = weight_between(ranked, 0, 0, all);
    if (metric == RISQ_AUC)
        return (weight_between(ranked, 0, begin, all) + weight_between(ranked, 0, end, all)) /
               (2 * negatives);
    double caught = weight_between(ranked, 1, 0, end);
    double alarms = weight_between(ranked, 0, 0, end);
    if (metric == RISQ_AVERAGE_PRECISION)
        return caught / (caught + alarms);
    double positives = weight_between(ranked, 1, 0, all);
    double gap_after = fabs(caught / positives - alarms / negatives);
    double gap_before = fabs(weight_between(ranked, 1, 0, begin) / positives -
                             weight_between(ranked, 0, 0, begin) / negatives);
    return MAX(gap_before, gap_after);
}

typedef struct order_terms_args {
    ranking ranked;
    risq_metric metric;
    metric_term *terms;
    int64_t count;
} order_terms_args;

PORTABLE void order_terms_row(const order_terms_args *args, int64_t place)
{
    const uint64_t *positives = args->ranked.before[1] + place * WEIGHT_LIMBS;
    metric_term made = {0, positives[WEIGHT_LIMBS] - positives[0]};
    if (made.weight)
        made.value = order_value(&args->ranked, args->metric, place);
    args->terms[place] = made;
}

typedef struct largest_term_args {
    const metric_term *terms;
    int64_t count;
    uint64_t *result;
} largest_term_args;

PORTABLE void largest_term_row(const largest_term_args *args, int64_t row, uint64_t *lanes)
{
    lanes[0] = fold_max(lanes[0], bits_of(args->terms[row].value));
}

/* Sums weight * value * scale, or the weights alone if `scale` is 0. Each lane takes 32 bits of the
 * product, which leaves it room for the carries of 2^31 rows. */
typedef struct sum_terms_args {
    const metric_term *terms;
    double scale;
    int64_t count;
    uint64_t *result;
} sum_terms_args;

PORTABLE void sum_terms_row(const sum_terms_args *args, int64_t row, uint64_t *lanes)
{
    metric_term added = args->terms[row];
    uint64_t factor = args->scale == 0 ? 1 : (uint64_t)(added.value * args->scale);
    uint128 product = (uint128)added.weight * factor;
    UNROLL
    for (int lane = 0; lane < REDUCTION_LANES; lane++)
        lanes[lane] += (uint32_t)(product >> (32 * lane));
}

// clang-format off
#define METRICS_OPS(OP)                                                        \
    OP(examine_targets) OP(examine_scores) OP(loss_terms) OP(descending_keys)  \
    OP(class_weights) OP(order_terms) OP(largest_term) OP(sum_terms)
// clang-format on
DECLARE_OPS(metrics, METRICS_OPS)

RISQ_END

#endif
