/* Reading curves and cuts off a ranking. A step is a run of tied scores that has some weight. */
#ifndef METRICS_CURVE_MATH_H
#define METRICS_CURVE_MATH_H

#include "metrics/order_math.h"

PORTABLE double ratio_or_nan(double part, double whole)
{
    return whole > 0 ? part / whole : the_nan();
}

PORTABLE double score_in_place(const ranking *ranked, int64_t place)
{
    return real_of_ordered(~ranked->keys[place]);
}

PORTABLE double both_between(const ranking *ranked, int64_t begin, int64_t end)
{
    return weight_between(ranked, 0, begin, end) + weight_between(ranked, 1, begin, end);
}

/* Flags the last place of each step. */
typedef struct flag_steps_args {
    ranking ranked;
    int32_t *flags;
    int64_t count;
} flag_steps_args;

PORTABLE void flag_steps_row(const flag_steps_args *args, int64_t place)
{
    const ranking *ranked = &args->ranked;
    bool is_last = place + 1 == ranked->count || ranked->keys[place + 1] != ranked->keys[place];
    args->flags[place] =
        is_last && both_between(ranked, last_tie(ranked, place, -1), place + 1) > 0;
}

typedef struct curve_steps {
    ranking ranked;
    const int32_t *lasts; /* each step's last place */
    int64_t count;
    bool is_roc; /* or precision against recall */
} curve_steps;

/* Flags the steps that a thinned curve keeps. */
typedef struct flag_corners_args {
    curve_steps steps;
    int32_t *flags;
    int64_t count;
} flag_corners_args;

PORTABLE void flag_corners_row(const flag_corners_args *args, int64_t step)
{
    const int32_t *last = args->steps.lasts + step;
    bool is_inner = step > 0 && step + 1 < args->count, is_kept = !is_inner;
    for (int label = !args->steps.is_roc; is_inner && label < 2; label++) {
        double to = weight_between(&args->steps.ranked, label, last[-1] + 1, last[0] + 1);
        double from = weight_between(&args->steps.ranked, label, last[0] + 1, last[1] + 1);
        is_kept |= args->steps.is_roc ? to != from : to + from > 0;
    }
    args->flags[step] = is_kept;
}

enum { CURVE_COLUMNS = 3 };

typedef struct trace_curve_args {
    curve_steps steps;
    double *columns[CURVE_COLUMNS];
    int64_t count; /* the steps, and the point before them */
} trace_curve_args;

PORTABLE void trace_curve_row(const trace_curve_args *args, int64_t point)
{
    const ranking *ranked = &args->steps.ranked;
    int64_t end = point ? args->steps.lasts[point - 1] + 1 : 0;
    int64_t row = args->steps.is_roc ? point : args->count - 1 - point;
    double alarms = weight_between(ranked, 0, 0, end), caught = weight_between(ranked, 1, 0, end);
    double positives = weight_between(ranked, 1, 0, ranked->count);
    args->columns[0][row] = point ? score_in_place(ranked, end - 1) : (double)INFINITY;
    if (args->steps.is_roc) {
        args->columns[1][row] = ratio_or_nan(alarms, weight_between(ranked, 0, 0, ranked->count));
        args->columns[2][row] = ratio_or_nan(caught, positives);
    } else {
        args->columns[1][row] = point ? caught / (caught + alarms) : 1;
        args->columns[2][row] = positives > 0 ? caught / positives : point > 0;
    }
}

/* Where the top of a ranking comes to some weight: all places before `begin`, and `share` of each
 * from there up to `end`. */
typedef struct ranking_cut {
    int64_t begin;
    int64_t end;
    double share;
    double weights[2]; /* of each class above it */
} ranking_cut;

PORTABLE ranking_cut cut_ranking(const ranking *ranked, double weight)
{
    ranking_cut cut = {0, 0, 0, {0, 0}};
    weight = MIN(weight, both_between(ranked, 0, ranked->count));
    if (!(weight > 0))
        return cut;
    /* Seven tenths of ten rows must not reach the eighth by a rounding error. */
    double reached = weight * (1 - 0x1p-50);
    int64_t low = 0, high = ranked->count - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (both_between(ranked, 0, middle + 1) >= reached)
            high = middle;
        else
            low = middle + 1;
    }
    cut.begin = last_tie(ranked, low, -1);
    cut.end = last_tie(ranked, low, 1) + 1;
    cut.share =
        (weight - both_between(ranked, 0, cut.begin)) / both_between(ranked, cut.begin, cut.end);
    cut.share = MIN(cut.share, 1);
    for (int label = 0; label < 2; label++)
        cut.weights[label] = weight_between(ranked, label, 0, cut.begin) +
                             cut.share * weight_between(ranked, label, cut.begin, cut.end);
    return cut;
}

enum {
    GAINS_SHARE,
    GAINS_THRESHOLD,
    GAINS_WEIGHT,
    GAINS_POSITIVES,
    GAINS_RATE,
    GAINS_LIFT,
    GAINS_PRECISION,
    GAINS_RECALL,
    GAINS_FALSE_RATE,
    GAINS_CUMULATIVE_LIFT,
    GAINS_KS,
    GAINS_COLUMNS
};

typedef struct fill_gains_args {
    ranking ranked;
    const double *shares; /* NULL for equal bands */
    double weight_scale;
    double *columns[GAINS_COLUMNS];
    int64_t count;
} fill_gains_args;

PORTABLE ranking_cut cut_bands(const fill_gains_args *args, int64_t bands)
{
    double total = both_between(&args->ranked, 0, args->ranked.count);
    return cut_ranking(&args->ranked, args->shares && bands
                                          ? total * args->shares[bands - 1]
                                          : total * (double)bands / (double)args->count);
}

PORTABLE void fill_gains_row(const fill_gains_args *args, int64_t band)
{
    const ranking *ranked = &args->ranked;
    ranking_cut start = cut_bands(args, band), end = cut_bands(args, band + 1);
    double negatives = weight_between(ranked, 0, 0, ranked->count);
    double positives = weight_between(ranked, 1, 0, ranked->count);
    double usual = positives / (negatives + positives);
    double caught = end.weights[1] - start.weights[1];
    double weight = caught + (end.weights[0] - start.weights[0]);
    double values[GAINS_COLUMNS];
    values[GAINS_SHARE] =
        args->shares ? args->shares[band] : (double)(band + 1) / (double)args->count;
    values[GAINS_THRESHOLD] = score_in_place(ranked, end.begin);
    values[GAINS_WEIGHT] = weight / args->weight_scale;
    values[GAINS_POSITIVES] = caught / args->weight_scale;
    values[GAINS_RATE] = caught / weight;
    values[GAINS_LIFT] = values[GAINS_RATE] / usual;
    values[GAINS_PRECISION] = end.weights[1] / (end.weights[0] + end.weights[1]);
    values[GAINS_RECALL] = end.weights[1] / positives;
    values[GAINS_FALSE_RATE] = end.weights[0] / negatives;
    values[GAINS_CUMULATIVE_LIFT] = values[GAINS_PRECISION] / usual;
    values[GAINS_KS] = fabs(values[GAINS_RECALL] - values[GAINS_FALSE_RATE]);
    for (int i = 0; i < GAINS_COLUMNS; i++)
        args->columns[i][band] = is_nan(values[i]) ? the_nan() : values[i];
}

/* Over the rows of positive weight, all under fold_max. */
enum { SPAN_NOT_LEAST, SPAN_MOST, SPAN_NOT_LIGHTEST };

typedef struct span_scores_args {
    targets_view targets;
    column_view scores;
    int64_t count;
    uint64_t *result;
} span_scores_args;

PORTABLE void span_scores_row(const span_scores_args *args, int64_t row, uint64_t *lanes)
{
    uint64_t weight = fixed_weight(&args->targets, row);
    uint64_t key = ordered_bits(view_real(&args->scores, row));
    if (!weight)
        return;
    lanes[SPAN_NOT_LEAST] = fold_max(lanes[SPAN_NOT_LEAST], ~key);
    lanes[SPAN_MOST] = fold_max(lanes[SPAN_MOST], key);
    lanes[SPAN_NOT_LIGHTEST] = fold_max(lanes[SPAN_NOT_LIGHTEST], ~weight);
}

/* A row's place is the number of edges that are below its score. */
typedef struct bin_scores_args {
    column_view scores;
    const double *edges; /* descending */
    int32_t edge_count;
    int32_t *places;
    int64_t count;
} bin_scores_args;

PORTABLE void bin_scores_row(const bin_scores_args *args, int64_t row)
{
    double score = view_real(&args->scores, row);
    int32_t low = 0, high = args->edge_count;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (args->edges[middle] < score)
            high = middle;
        else
            low = middle + 1;
    }
    args->places[row] = args->edge_count - low;
}

#endif
