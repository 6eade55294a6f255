/* The ops behind weights.h. */
#ifndef GRAPH_WEIGHT_MATH_H
#define GRAPH_WEIGHT_MATH_H

#include "column/view.h"
#include "core/reduction.h"

/* Lane 0: the first row that is no weight. */
typedef struct read_edge_weights_args {
    column_view source;
    double *weights;
    uint64_t *result;
    int64_t count;
} read_edge_weights_args;

PORTABLE void read_edge_weights_row(const read_edge_weights_args *args, int64_t row,
                                    uint64_t *lanes)
{
    double weight = view_real(&args->source, row);
    args->weights[row] = fabs(weight);
    if (!(weight >= 0 && is_finite(weight)))
        note_faulty_row(&lanes[0], row);
}

/* Each tier above the values has the sums of TIER_STEP items of the one below, so a long run is
 * the sum of a few items at the ends of each tier. The order is fixed, and with it the bits. */
enum { TIER_STEP = 64, TIERS = 5 };

PORTABLE double sum_in_order(const double *values, int64_t begin, int64_t end)
{
    double sum = 0;
    for (int64_t at = begin; at < end; at++)
        sum += values[at];
    return sum;
}

typedef struct sum_tier_args {
    const double *below;
    double *sums;
    int64_t count;
} sum_tier_args;

PORTABLE void sum_tier_row(const sum_tier_args *args, int64_t row)
{
    args->sums[row] = sum_in_order(args->below, row * TIER_STEP, (row + 1) * TIER_STEP);
}

typedef struct sum_weight_runs_args {
    const double *tiers[TIERS]; /* the first is NULL for 1 an item */
    const int32_t *offsets;
    double *sums;
    int64_t count;
} sum_weight_runs_args;

PORTABLE void sum_weight_runs_row(const sum_weight_runs_args *args, int64_t run)
{
    int64_t begin = args->offsets[run], end = args->offsets[run + 1];
    double sum = args->tiers[0] ? 0 : (double)(end - begin);
    for (int tier = 0; args->tiers[0]; tier++) {
        const double *values = args->tiers[tier];
        int64_t first = ceiling_division(begin, TIER_STEP), last = end / TIER_STEP;
        if (first >= last || tier == TIERS - 1) {
            sum += sum_in_order(values, begin, end);
            break;
        }
        sum += sum_in_order(values, begin, first * TIER_STEP);
        sum += sum_in_order(values, last * TIER_STEP, end);
        begin = first;
        end = last;
    }
    args->sums[run] = sum;
}

#endif
