/* Monotone maps from a score to a value: using them, and the sums that fit them. Saved models
 * depend on these formulas. */
#ifndef METRICS_MAP_MATH_H
#define METRICS_MAP_MATH_H

#include "metrics/count_math.h"

/* Straight lines through `count` points or, with none, 1 / (1 + exp(slope x + intercept)). */
typedef struct score_map {
    const double *knots; /* ascending */
    const double *values;
    int64_t count;
    double slope;
    double intercept;
} score_map;

PORTABLE double apply_map(const score_map *map, double x)
{
    if (is_nan(x))
        return the_nan();
    if (map->count == 0)
        return 1 / (1 + exact_exp(map->slope * x + map->intercept));
    int64_t low = 0, high = map->count - 1;
    if (x <= map->knots[low] || x >= map->knots[high])
        return map->values[x <= map->knots[low] ? low : high];
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (map->knots[middle] <= x)
            low = middle;
        else
            high = middle;
    }
    double from = map->values[low], to = map->values[high];
    double value =
        from + (to - from) * ((x - map->knots[low]) / (map->knots[high] - map->knots[low]));
    return from < to ? MIN(value, to) : MAX(value, to); /* rounding must not undo the order */
}

PORTABLE double on_scale(double probability, bool is_log_odds)
{
    if (!is_log_odds || is_nan(probability))
        return probability;
    probability = MIN(MAX(probability, 0x1p-53), 1 - 0x1p-53);
    return exact_log(probability / (1 - probability));
}

/* A row's predictions, in place. Several are then scaled to sum to 1. */
PORTABLE void calibrate_row(const score_map *maps, bool is_log_odds, int32_t outputs, double *row)
{
    double total = 0;
    for (int32_t i = 0; i < outputs; i++) {
        row[i] = apply_map(&maps[i], on_scale(row[i], is_log_odds));
        total += row[i];
    }
    for (int32_t i = 0; outputs > 1 && i < outputs; i++)
        row[i] = total > 0 ? row[i] / total : 1.0 / outputs;
}

typedef struct calibrate_rows_args {
    const score_map *maps;
    bool is_log_odds;
    int32_t outputs;
    double *predictions;
    double *sums; /* NULL, or where to add them */
    int64_t count;
} calibrate_rows_args;

PORTABLE void calibrate_rows_row(const calibrate_rows_args *args, int64_t row)
{
    double *own = args->predictions + row * args->outputs;
    calibrate_row(args->maps, args->is_log_odds, args->outputs, own);
    for (int32_t i = 0; args->sums && i < args->outputs; i++)
        args->sums[row * args->outputs + i] += own[i];
}

/* From the sums of several models' predictions to their mean, in one of two other forms. */
typedef struct report_calibrated_args {
    double *sums;
    double members;
    int32_t outputs;
    double *probabilities; /* NULL, or [row][class] */
    int32_t width;         /* of those: `outputs`, or 2 for 1 */
    int64_t *classes;      /* NULL, or the likeliest */
    int64_t count;
} report_calibrated_args;

PORTABLE void report_calibrated_row(const report_calibrated_args *args, int64_t row)
{
    double *own = args->sums + row * args->outputs;
    for (int32_t i = 0; i < args->outputs; i++) {
        own[i] /= args->members;
        if (args->probabilities)
            args->probabilities[(row + 1) * args->width - args->outputs + i] = own[i];
    }
    if (args->classes)
        args->classes[row] = likeliest_class(own, args->outputs);
    else if (args->width > args->outputs)
        args->probabilities[row * args->width] = 1 - own[0];
}

/* Lane 0: a row that is not finite. Lane 1: one that is outside the knots. */
typedef struct map_values_args {
    score_map map;
    column_view values;
    bool clips; /* or gives NaN outside the knots */
    double *mapped;
    int64_t count;
    uint64_t *result;
} map_values_args;

PORTABLE void map_values_row(const map_values_args *args, int64_t row, uint64_t *lanes)
{
    double x = view_real(&args->values, row);
    bool is_outside = x < args->map.knots[0] || x > args->map.knots[args->map.count - 1];
    if (!is_finite(x) || is_outside)
        note_faulty_row(&lanes[is_finite(x) ? 1 : 0], row);
    args->mapped[row] = is_outside && !args->clips ? the_nan() : apply_map(&args->map, x);
}

/* One class against the rest. */
typedef struct single_out_args {
    column_view labels;
    column_view probabilities;
    int32_t label;
    bool is_log_odds;
    int32_t *indicators;
    double *scores;
    int64_t count;
} single_out_args;

PORTABLE void single_out_row(const single_out_args *args, int64_t row)
{
    args->indicators[row] = view_real(&args->labels, row) == args->label;
    args->scores[row] = on_scale(view_real(&args->probabilities, row), args->is_log_odds);
}

/* The means of a sigmoid's loss and gradient, or of its Hessian, for scores scaled to [-1, 1]. A
 * row's term is at most 1, and is multiplied by its part of 2^SIGMOID_BITS and rounded. */
enum { SIGMOID_BITS = 61 };
enum { SIGMOID_LOSS, SIGMOID_BY_SLOPE, SIGMOID_BY_INTERCEPT };
enum { SIGMOID_SLOPES, SIGMOID_MIXED, SIGMOID_INTERCEPTS };

typedef struct sum_sigmoid_args {
    targets_view targets;
    column_view scores;
    double centre;
    double radius;
    double goals[2]; /* what each label stands for */
    double per_weight;
    double slope;
    double intercept;
    double loss_bound;
    bool is_hessian;
    int64_t count;
    uint64_t *result;
} sum_sigmoid_args;

PORTABLE void sum_sigmoid_row(const sum_sigmoid_args *args, int64_t row, uint64_t *lanes)
{
    double weight = (double)fixed_weight(&args->targets, row) * args->per_weight;
    if (weight == 0)
        return;
    double x = (view_real(&args->scores, row) - args->centre) / args->radius;
    double goal = view_real(&args->targets.labels, row) == 1 ? args->goals[1] : args->goals[0];
    double z = args->slope * x + args->intercept, small = exact_exp(-fabs(z));
    double terms[3];
    if (args->is_hessian) {
        terms[SIGMOID_INTERCEPTS] = small / squared(1 + small);
        terms[SIGMOID_MIXED] = terms[SIGMOID_INTERCEPTS] * x;
        terms[SIGMOID_SLOPES] = terms[SIGMOID_MIXED] * x;
    } else {
        terms[SIGMOID_LOSS] =
            (exact_log1p(small) + z * (z > 0 ? goal : goal - 1)) / args->loss_bound;
        terms[SIGMOID_BY_INTERCEPT] = goal - (z > 0 ? small : 1) / (1 + small);
        terms[SIGMOID_BY_SLOPE] = terms[SIGMOID_BY_INTERCEPT] * x;
    }
    UNROLL
    for (int i = 0; i < 3; i++)
        lanes[i] += (uint64_t)(int64_t)floor(terms[i] * weight + 0.5);
}

/* Isotonic regression. Rows are sorted by score, and a block is those between two bounds. */
enum { SUM_LIMBS = 3, CROSS_LIMBS = 4 };
#define UNWEIGHED_KEY UINT64_MAX

typedef struct sorted_line {
    uint64_t *keys;    /* ordered_bits of the scores; rows of no weight come last */
    uint64_t *weights; /* wide sums before each place */
    uint64_t *sums;    /* the same of weight times label */
    int64_t count;
} sorted_line;

typedef struct key_line_args {
    targets_view targets;
    column_view scores;
    uint64_t *keys;
    int32_t *order;
    int64_t count;
} key_line_args;

PORTABLE void key_line_row(const key_line_args *args, int64_t row)
{
    bool is_weighed = target_weight(&args->targets, row) > 0;
    args->keys[row] = is_weighed ? ordered_bits(view_real(&args->scores, row)) : UNWEIGHED_KEY;
    args->order[row] = (int32_t)row;
}

/* Scores that differ only by rounding are ties, as scikit-learn's within 10^-15 are. */
PORTABLE bool are_tied(uint64_t lower, uint64_t upper)
{
    double score = real_of_ordered(upper), gap = score - real_of_ordered(lower);
    return lower == upper || gap < MIN(1e-15, fabs(score) * 0x1p-48);
}

/* Also flags the places, up to and including the end, where the score changes. */
typedef struct load_line_args {
    targets_view targets;
    const int32_t *order;
    double label_scale;
    sorted_line line;
    int32_t *flags;
    int64_t count; /* the rows, and one more */
} load_line_args;

PORTABLE void load_line_row(const load_line_args *args, int64_t place)
{
    const sorted_line *line = &args->line;
    uint64_t key = place < line->count ? line->keys[place] : UNWEIGHED_KEY;
    args->flags[place] = place == 0 || !are_tied(line->keys[place - 1], key);
    uint64_t weight = 0;
    __int128 product = 0;
    if (key != UNWEIGHED_KEY) {
        int32_t row = args->order[place];
        weight = fixed_weight(&args->targets, row);
        product = (__int128)(int64_t)weight *
                  (int64_t)(view_real(&args->targets.labels, row) * args->label_scale);
    }
    const uint64_t limbs[] = {(uint64_t)product, (uint64_t)(product >> 64)};
    wide_extend(line->weights + place * WEIGHT_LIMBS, WEIGHT_LIMBS, &weight, 1);
    wide_extend(line->sums + place * SUM_LIMBS, SUM_LIMBS, limbs, 2);
}

typedef struct block_bound {
    uint64_t weight[WEIGHT_LIMBS]; /* before it */
    uint64_t sum[SUM_LIMBS];
    uint64_t key_before;
    uint64_t key_after;
} block_bound;

PORTABLE block_bound bound_at(const sorted_line *line, int64_t place)
{
    block_bound bound;
    wide_extend(bound.weight, WEIGHT_LIMBS, line->weights + place * WEIGHT_LIMBS, WEIGHT_LIMBS);
    wide_extend(bound.sum, SUM_LIMBS, line->sums + place * SUM_LIMBS, SUM_LIMBS);
    bound.key_before = line->keys[MAX(place - 1, 0)];
    bound.key_after = line->keys[MIN(place, line->count - 1)];
    return bound;
}

/* The sum of the block from `a` to `b`, times the weight of that from `c` to `d`. */
PORTABLE void cross_blocks(uint64_t *product, const block_bound *a, const block_bound *b,
                           const block_bound *c, const block_bound *d)
{
    uint64_t sum[SUM_LIMBS], wider[CROSS_LIMBS], weight[WEIGHT_LIMBS];
    wide_subtract(sum, b->sum, a->sum, SUM_LIMBS);
    wide_extend(wider, CROSS_LIMBS, sum, SUM_LIMBS);
    wide_subtract(weight, d->weight, c->weight, WEIGHT_LIMBS);
    wide_multiply(product, CROSS_LIMBS, wider, CROSS_LIMBS, weight, WEIGHT_LIMBS);
}

/* Whether the mean label is higher after `middle` than before it, exactly. */
PORTABLE bool mean_rises(const block_bound *start, const block_bound *middle,
                         const block_bound *end)
{
    uint64_t left[CROSS_LIMBS], right[CROSS_LIMBS], gap[CROSS_LIMBS];
    cross_blocks(left, start, middle, middle, end);
    cross_blocks(right, middle, end, start, middle);
    wide_subtract(gap, left, right, CROSS_LIMBS);
    return gap[CROSS_LIMBS - 1] >> 63;
}

/* Flags the bounds that part no violators. */
typedef struct flag_rises_args {
    sorted_line line;
    const int32_t *places;
    int32_t *flags;
    int64_t count;
} flag_rises_args;

PORTABLE void flag_rises_row(const flag_rises_args *args, int64_t i)
{
    args->flags[i] = 1;
    if (i == 0 || i + 1 == args->count)
        return;
    block_bound start = bound_at(&args->line, args->places[i - 1]);
    block_bound middle = bound_at(&args->line, args->places[i]);
    block_bound end = bound_at(&args->line, args->places[i + 1]);
    args->flags[i] = mean_rises(&start, &middle, &end);
}

typedef struct list_bounds_args {
    sorted_line line;
    const int32_t *places;
    block_bound *bounds;
    int64_t count;
} list_bounds_args;

PORTABLE void list_bounds_row(const list_bounds_args *args, int64_t i)
{
    args->bounds[i] = bound_at(&args->line, args->places[i]);
}

#endif
