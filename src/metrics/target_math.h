/* Labels and weights as ops see them, and checking them row by row. */
#ifndef METRICS_TARGET_MATH_H
#define METRICS_TARGET_MATH_H

#include <float.h>

#include "column/ops.h"
#include "core/exact_math.h"

enum { FIXED_BITS = 62 };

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

/* The values that a column may hold. Both ends are allowed. */
typedef struct value_set {
    double least;
    double most;
    bool are_whole;
    bool excludes_zero;
} value_set;

PORTABLE bool is_among(const value_set *allowed, double value)
{
    return value >= allowed->least && value <= allowed->most &&
           !(allowed->are_whole && value != floor(value)) &&
           !(allowed->excludes_zero && value == 0);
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

#endif
