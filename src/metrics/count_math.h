/* Deciding on classes, and adding up the weights of rows by some place that each has. */
#ifndef METRICS_COUNT_MATH_H
#define METRICS_COUNT_MATH_H

#include "metrics/largest.h"
#include "metrics/sum_math.h"
#include "primitives/tally.h"

/* A weight is added in two halves, each of which leaves room for the carries of 2^31 rows. */
enum { HALF_WEIGHT_BITS = 31 };

typedef struct weigh_places_args {
    targets_view targets;
    const int32_t *places;
    column_view factors; /* with no values, all 1 */
    uint64_t *buckets;   /* [place][low half, high half] */
    int64_t count;       /* two a row */
} weigh_places_args;

PORTABLE tally_entry weigh_places_row(const weigh_places_args *args, int64_t item)
{
    int64_t row = item / 2, half = item % 2;
    uint64_t weight = args->places[row] < 0 ? 0 : fixed_weight(&args->targets, row);
    if (weight && args->factors.values)
        weight = (uint64_t)((double)weight * view_real(&args->factors, row));
    tally_entry entry = {2 * (int64_t)args->places[row] + half,
                         half ? weight >> HALF_WEIGHT_BITS
                              : weight & ((UINT64_C(1) << HALF_WEIGHT_BITS) - 1)};
    return entry;
}

typedef enum outcome_layout {
    OUTCOME_CELL,       /* [label][prediction] */
    OUTCOME_LABEL,      /* [label][wrong, right] */
    OUTCOME_PREDICTION, /* [prediction] */
} outcome_layout;

typedef struct place_outcomes_args {
    column_view labels; /* these two hold class numbers, and anything else for another class */
    column_view predicted;
    int32_t classes;
    outcome_layout layout;
    int32_t *places;
    int64_t count;
} place_outcomes_args;

PORTABLE int32_t class_in_row(const column_view *numbers, int64_t row, int32_t classes)
{
    double number = view_real(numbers, row);
    return number >= 0 && number < classes ? (int32_t)number : -1;
}

PORTABLE void place_outcomes_row(const place_outcomes_args *args, int64_t row)
{
    int32_t label = class_in_row(&args->labels, row, args->classes);
    int32_t place = class_in_row(&args->predicted, row, args->classes);
    if (args->layout == OUTCOME_CELL)
        place = label < 0 || place < 0 ? -1 : label * args->classes + place;
    else if (args->layout == OUTCOME_LABEL)
        place = label < 0 ? -1 : 2 * label + (place == label);
    args->places[row] = place;
}

/* Of a row's probabilities: class 1's alone, or each class's. A tie goes to the lowest class. */
PORTABLE int32_t likeliest_class(const double *scores, int32_t outputs)
{
    return outputs == 1 ? scores[0] > USUAL_THRESHOLD : place_of_largest(scores, outputs, 1);
}

typedef struct decide_classes_args {
    column_view scores; /* with several outputs, the first column of a float64 matrix */
    int32_t outputs;
    int32_t *decisions;
    int64_t count;
} decide_classes_args;

PORTABLE void decide_classes_row(const decide_classes_args *args, int64_t row)
{
    args->decisions[row] =
        args->outputs == 1
            ? view_real(&args->scores, row) > USUAL_THRESHOLD
            : likeliest_class((const double *)args->scores.values + row * args->outputs,
                              args->outputs);
}

typedef struct lay_out_scores_args {
    column_view scores;
    double *matrix; /* at the column's first row */
    int32_t outputs;
    int64_t count;
} lay_out_scores_args;

PORTABLE void lay_out_scores_row(const lay_out_scores_args *args, int64_t row)
{
    args->matrix[row * args->outputs] = view_real(&args->scores, row);
}

/* Lane 0: a row whose sum is farther from 1 than float32's rounding explains. */
typedef struct examine_totals_args {
    const double *matrix;
    int32_t outputs;
    int64_t count;
    uint64_t *result;
} examine_totals_args;

PORTABLE void examine_totals_row(const examine_totals_args *args, int64_t row, uint64_t *lanes)
{
    double total = 0;
    for (int32_t i = 0; i < args->outputs; i++)
        total += args->matrix[row * args->outputs + i];
    if (fabs(total - 1) > 1e-4)
        note_faulty_row(&lanes[0], row);
}

#endif
