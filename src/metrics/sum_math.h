/* From the rows' terms to a metric's value. */
#ifndef METRICS_SUM_MATH_H
#define METRICS_SUM_MATH_H

#include "metrics/order_math.h"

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
    bool is_macro;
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
    bool by_size = args->kind == RISQ_AUC && args->outputs > 1 && !args->is_macro;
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

#endif
