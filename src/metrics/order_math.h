/* The terms of the metrics that judge an order: AUC, both areas under the precision curve, KS. */
#ifndef METRICS_ORDER_MATH_H
#define METRICS_ORDER_MATH_H

#include "metrics/loss_math.h"
#include "primitives/wide.h"

enum { WEIGHT_LIMBS = 2 };

typedef struct descending_keys_args {
    column_view scores;
    uint64_t *keys;
    int32_t *order;
    int64_t count;
} descending_keys_args;

PORTABLE uint64_t descending_key(const column_view *scores, int64_t row)
{
    return ~ordered_bits(view_real(scores, row));
}

PORTABLE void descending_keys_row(const descending_keys_args *args, int64_t row)
{
    args->keys[row] = descending_key(&args->scores, row);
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

PORTABLE void put_class_weight(const ranking *ranked, int64_t place, bool positive, uint64_t weight)
{
    uint64_t *negatives = ranked->before[0] + place * WEIGHT_LIMBS;
    uint64_t *positives = ranked->before[1] + place * WEIGHT_LIMBS;
    negatives[0] = positive ? 0 : weight;
    positives[0] = positive ? weight : 0;
    negatives[1] = positives[1] = 0;
}

PORTABLE void class_weights_row(const class_weights_args *args, int64_t place)
{
    int32_t row = args->order[place];
    put_class_weight(&args->ranked, place,
                     view_real(&args->targets.labels, row) == args->positive_label,
                     fixed_weight(&args->targets, row));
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

/* The mean of max(most - rate, 0) over the false positive rates from `low` to `high`. */
PORTABLE double mean_room(double most, double low, double high)
{
    if (high <= most)
        return most - (low + high) / 2;
    return low < most ? squared(most - low) / (2 * (high - low)) : 0;
}

/* For a positive row: the share of negatives that it beats, the precision at its score, or the gap
 * between the classes there. That gap is widest in the negatives' favour just before a positive's
 * step, so looking on both sides of the positives finds every extreme. */
PORTABLE double order_value(const ranking *ranked, int32_t kind, double parameter, int64_t place)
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
    if (kind == METRIC_PARTIAL_AUC)
        return mean_room(parameter, weight_between(ranked, 0, 0, begin) / negatives,
                         alarms / negatives);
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
    double parameter;
    metric_term *terms;
    int64_t count;
    uint64_t *result;
} order_terms_args;

PORTABLE void order_terms_row(const order_terms_args *args, int64_t place, uint64_t *lanes)
{
    const uint64_t *positives = args->ranked.before[1] + place * WEIGHT_LIMBS;
    metric_term made = {0, positives[WEIGHT_LIMBS] - positives[0]};
    if (made.weight)
        made.value = order_value(&args->ranked, args->kind, args->parameter, place);
    put_term(&args->terms[place], made, lanes);
}

#endif
