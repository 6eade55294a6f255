/* Every metric but KS is a weighted mean of one term a row, and KS is the largest of its terms.
 * Weights and terms are rounded to integers of 62 bits, scaled by the largest of each, so their
 * sums are exact in any order. */
#ifndef METRICS_OPS_H
#define METRICS_OPS_H

#include "column/ops.h"
#include "metrics/loss_math.h"
#include "primitives/wide.h"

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

/* The power of two that takes `largest` to just under 2^FIXED_BITS. */
PORTABLE double fixed_scale(double largest)
{
    int exponent = (int)(bits_of(largest) >> 52) - 1022;
    return power_of_two(MIN(FIXED_BITS - exponent, DBL_MAX_EXP - 1));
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

/* Finds the first row of positive weight whose value is not among `allowed`, and the largest
 * magnitude of the others. */
enum { LANE_BAD_VALUE, LANE_LARGEST_VALUE };

typedef struct examine_values_args {
    targets_view targets;
    column_view values;
    value_set allowed;
    int64_t count;
    uint64_t *result;
} examine_values_args;

PORTABLE void examine_values_row(const examine_values_args *args, int64_t row, uint64_t *lanes)
{
    double value = view_real(&args->values, row);
    if (!(target_weight(&args->targets, row) > 0))
        return;
    if (is_among(&args->allowed, value))
        lanes[LANE_LARGEST_VALUE] = fold_max(lanes[LANE_LARGEST_VALUE], bits_of(fabs(value)));
    else
        note_faulty_row(&lanes[LANE_BAD_VALUE], row);
}

/* What a row adds to a mean. A row of weight 0 has the value 0. */
typedef struct metric_term {
    double value;
    uint64_t weight;
} metric_term;

/* The ops that make terms leave the largest magnitude in lane 0. */
PORTABLE void put_term(metric_term *place, metric_term made, uint64_t *lanes)
{
    *place = made;
    lanes[0] = fold_max(lanes[0], bits_of(fabs(made.value)));
}

typedef struct loss_terms_args {
    targets_view targets;
    column_view scores; /* with several outputs, the first column of a float64 matrix */
    int32_t outputs;
    metric_choice measured;
    metric_term *terms;
    int64_t count;
    uint64_t *result;
} loss_terms_args;

PORTABLE void loss_terms_row(const loss_terms_args *args, int64_t row, uint64_t *lanes)
{
    metric_term made = {0, fixed_weight(&args->targets, row)};
    double label = view_real(&args->targets.labels, row);
    if (made.weight && reads_all_outputs(args->measured.kind))
        made.value = joint_loss_of(&args->measured, label,
                                   (const double *)args->scores.values + row * args->scores.stride,
                                   args->outputs);
    else if (made.weight)
        made.value = loss_of(&args->measured, label, view_real(&args->scores, row));
    put_term(&args->terms[row], made, lanes);
}

typedef struct descending_keys_args {
    column_view scores;
    uint64_t *keys;
    int32_t *order;
    int64_t count;
} descending_keys_args;

PORTABLE void descending_keys_row(const descending_keys_args *args, int64_t row)
{
    args->keys[row] = ~ordered_bits(view_real(&args->scores, row));
    args->order[row] = (int32_t)row;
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
    int32_t positive_label;
    const int32_t *order;
    ranking ranked;
    int64_t count;
} class_weights_args;

PORTABLE void class_weights_row(const class_weights_args *args, int64_t place)
{
    int32_t row = args->order[place];
    uint64_t weight = fixed_weight(&args->targets, row);
    bool positive = view_real(&args->targets.labels, row) == args->positive_label;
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

/* The mean precision along a step, over which false alarms grow in proportion to those caught. */
PORTABLE double precision_along(const ranking *ranked, int64_t begin, int64_t end)
{
    double caught = weight_between(ranked, 1, begin, end);
    double step = caught + weight_between(ranked, 0, begin, end);
    double caught_before = weight_between(ranked, 1, 0, begin);
    double before = caught_before + weight_between(ranked, 0, 0, begin);
    double own = caught / step;
    if (before == 0)
        return own;
    return own + (caught_before - own * before) / step * exact_log1p(step / before);
}

/* For a positive row: the share of negatives that it beats, the precision at its score, or the gap
 * between the classes there. That gap is widest in the negatives' favour just before a positive's
 * step, so looking on both sides of the positives finds every extreme. */
PORTABLE double order_value(const ranking *ranked, int32_t kind, int64_t place)
{
    int64_t begin = last_tie(ranked, place, -1);
    int64_t end = last_tie(ranked, place, 1) + 1;
    if (kind == RISQ_PR_AUC)
        return precision_along(ranked, begin, end);
    int64_t all = ranked->count;
    double negatives = weight_between(ranked, 0, 0, all);
    if (kind == RISQ_AUC)
        return (weight_between(ranked, 0, begin, all) + weight_between(ranked, 0, end, all)) /
               (2 * negatives);
    double caught = weight_between(ranked, 1, 0, end);
    double alarms = weight_between(ranked, 0, 0, end);
    if (kind == RISQ_AVERAGE_PRECISION)
        return caught / (caught + alarms);
    double positives = weight_between(ranked, 1, 0, all);
    double gap_after = fabs(caught / positives - alarms / negatives);
    double gap_before = fabs(weight_between(ranked, 1, 0, begin) / positives -
                             weight_between(ranked, 0, 0, begin) / negatives);
    return MAX(gap_before, gap_after);
}

typedef struct order_terms_args {
    ranking ranked;
    int32_t kind;
    metric_term *terms;
    int64_t count;
    uint64_t *result;
} order_terms_args;

PORTABLE void order_terms_row(const order_terms_args *args, int64_t place, uint64_t *lanes)
{
    const uint64_t *positives = args->ranked.before[1] + place * WEIGHT_LIMBS;
    metric_term made = {0, positives[WEIGHT_LIMBS] - positives[0]};
    if (made.weight)
        made.value = order_value(&args->ranked, args->kind, place);
    put_term(&args->terms[place], made, lanes);
}

/* Each lane takes 32 bits of an addend, which leaves it room for the carries of 2^31 rows. The last
 * has the sign. */
PORTABLE void add_to_lanes(uint64_t *lanes, __int128 addend)
{
    lanes[0] += (uint32_t)addend;
    lanes[1] += (uint32_t)(addend >> 32);
    lanes[2] += (uint32_t)(addend >> 64);
    lanes[3] += (uint64_t)(int64_t)(addend >> 96);
}

PORTABLE double total_of_lanes(const uint64_t *lanes)
{
    enum { LIMBS = 3 };
    uint64_t total[LIMBS] = {lanes[0], lanes[2], 0};
    const uint64_t odd[LIMBS] = {lanes[1] << 32, lanes[1] >> 32 | lanes[3] << 32,
                                 (uint64_t)((int64_t)lanes[3] >> 32)};
    wide_add(total, odd, LIMBS);
    double sign = wide_take_sign(total, LIMBS) ? -1 : 1;
    return sign * wide_to_real(total, LIMBS, 0);
}

/* What the ops of one metric pass on. All but `weight` is zero between metrics. */
typedef struct metric_sums {
    uint64_t weight[REDUCTION_LANES]; /* of all rows */
    uint64_t largest[REDUCTION_LANES];
    uint64_t terms[REDUCTION_LANES];
} metric_sums;

typedef struct sum_weights_args {
    targets_view targets;
    int64_t count;
    uint64_t *result;
} sum_weights_args;

PORTABLE void sum_weights_row(const sum_weights_args *args, int64_t row, uint64_t *lanes)
{
    add_to_lanes(lanes, fixed_weight(&args->targets, row));
}

typedef struct sum_terms_args {
    const metric_term *terms;
    const uint64_t *largest;
    int64_t count;
    uint64_t *result;
} sum_terms_args;

PORTABLE void sum_terms_row(const sum_terms_args *args, int64_t row, uint64_t *lanes)
{
    metric_term added = args->terms[row];
    double largest = real_of(args->largest[0]);
    int64_t value = is_finite(largest) ? (int64_t)(added.value * fixed_scale(largest)) : 0;
    add_to_lanes(lanes, (__int128)(int64_t)added.weight * value);
}

/* Turns the sums into a metric's value, and clears them. A metric of an order over several outputs
 * is a mean over the classes, each against the rest, and this adds the share of one. */
typedef struct finish_metric_args {
    int32_t kind;
    int32_t output;
    int32_t outputs;
    ranking ranked;
    metric_sums *sums;
    double *value;
    int64_t count; /* 1 */
} finish_metric_args;

PORTABLE double mean_term(const metric_sums *sums, double weight)
{
    double largest = real_of(sums->largest[0]);
    return is_finite(largest) ? total_of_lanes(sums->terms) / weight / fixed_scale(largest)
                              : largest;
}

PORTABLE double order_share(const finish_metric_args *args)
{
    double negatives = weight_between(&args->ranked, 0, 0, args->ranked.count);
    double positives = weight_between(&args->ranked, 1, 0, args->ranked.count);
    if (negatives == 0 || positives == 0)
        return the_nan();
    double value =
        args->kind == RISQ_KS ? real_of(args->sums->largest[0]) : mean_term(args->sums, positives);
    bool by_size = args->kind == RISQ_AUC && args->outputs > 1;
    return by_size ? value * (positives / (negatives + positives)) : value / args->outputs;
}

PORTABLE void finish_metric_row(const finish_metric_args *args, int64_t row)
{
    metric_sums *sums = args->sums;
    double value = judges_order(args->kind)
                       ? order_share(args) + (args->output ? args->value[row] : 0)
                       : mean_term(sums, total_of_lanes(sums->weight));
    if (args->kind == RISQ_RMSE || args->kind == RISQ_RMSLE)
        value = sqrt(value);
    args->value[row] = is_nan(value) ? the_nan() : value;
    for (int lane = 0; lane < REDUCTION_LANES; lane++)
        sums->largest[lane] = sums->terms[lane] = 0;
}

// clang-format off
#define METRICS_OPS(OP)                                                        \
    OP(examine_targets) OP(examine_values) OP(loss_terms) OP(descending_keys)  \
    OP(class_weights) OP(order_terms) OP(sum_weights) OP(sum_terms) OP(finish_metric)
// clang-format on
DECLARE_OPS(metrics, METRICS_OPS)

RISQ_END

#endif
