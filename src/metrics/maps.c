#include "metrics/maps.h"

#include "primitives/primitives.h"

enum { MOST_NEWTON_STEPS = 100, MOST_HALVINGS = 40 };

/* A step that promises to lower the mean loss by less than this is the last. */
static const double LAST_GAIN = 1e-14;
static const double SUFFICIENT_GAIN = 1e-4;
/* Keeps the Hessian regular when all scores are the same. */
static const double RIDGE = 1e-15;

static risq_status sigmoid_means(risq_context *context, sum_sigmoid_args *at, bool is_hessian,
                                 double *means)
{
    uint64_t lanes[REDUCTION_LANES];
    at->is_hessian = is_hessian;
    at->loss_bound = 1 + fabs(at->slope) + fabs(at->intercept);
    TRY(fill_memory(context, at->result, 0, sizeof lanes));
    TRY(RUN_WITH(context, curves, sum_sigmoid, at));
    TRY(DOWNLOAD(context, lanes, at->result, REDUCTION_LANES));
    for (int i = 0; i < REDUCTION_LANES; i++)
        means[i] = (double)(int64_t)lanes[i] * power_of_two(-SIGMOID_BITS);
    if (!is_hessian)
        means[SIGMOID_LOSS] *= at->loss_bound;
    return RISQ_OK;
}

/* One step, halved until it lowers the loss. `first` has the loss and gradient at `at`. */
static risq_status newton_step(risq_context *context, sum_sigmoid_args *at, double *first,
                               bool *is_done)
{
    double second[REDUCTION_LANES];
    TRY(sigmoid_means(context, at, true, second));
    double slopes = second[SIGMOID_SLOPES] + RIDGE, mixed = second[SIGMOID_MIXED];
    double intercepts = second[SIGMOID_INTERCEPTS] + RIDGE;
    double by_slope = first[SIGMOID_BY_SLOPE], by_intercept = first[SIGMOID_BY_INTERCEPT];
    double determinant = slopes * intercepts - mixed * mixed;
    double slope_step = (intercepts * by_slope - mixed * by_intercept) / determinant;
    double intercept_step = (slopes * by_intercept - mixed * by_slope) / determinant;
    double gain = slope_step * by_slope + intercept_step * by_intercept, loss = first[SIGMOID_LOSS];
    *is_done = true;
    for (int halvings = 0; determinant > 0 && halvings < MOST_HALVINGS; halvings++) {
        double size = power_of_two(-halvings);
        sum_sigmoid_args next = *at;
        next.slope -= size * slope_step;
        next.intercept -= size * intercept_step;
        TRY(sigmoid_means(context, &next, false, first));
        if (gain < LAST_GAIN || first[SIGMOID_LOSS] < loss - SUFFICIENT_GAIN * size * gain) {
            *at = next;
            *is_done = gain < LAST_GAIN;
            break;
        }
    }
    return check_cancelled(context);
}

risq_status fit_sigmoid(risq_context *context, const targets_view *view, const risq_column *scores,
                        const double totals[2], score_map *map)
{
    double first[REDUCTION_LANES];
    uint64_t span[REDUCTION_LANES];
    REDUCE(context, span, curves, span_scores, .targets = *view, .scores = scores->view,
           .count = scores->rows);
    double least = real_of_ordered(~span[SPAN_NOT_LEAST]), most = real_of_ordered(span[SPAN_MOST]);
    sum_sigmoid_args at = {.targets = *view,
                           .scores = scores->view,
                           .centre = (least + most) / 2,
                           .radius = most - least > DBL_MIN ? (most - least) / 2 : 1,
                           .goals = {1 / (totals[0] + 2), (totals[1] + 1) / (totals[1] + 2)},
                           .per_weight = power_of_two(SIGMOID_BITS) /
                                         ((totals[0] + totals[1]) * view->weight_scale),
                           .intercept = exact_log((totals[0] + 1) / (totals[1] + 1)),
                           .count = scores->rows};
    if (!is_finite(totals[0] + totals[1]))
        return FAIL(context, RISQ_INVALID,
                    "the sum of the weights is not finite. Scale them down.");
    TRY(SCRATCH(context, at.result, REDUCTION_LANES));
    TRY(sigmoid_means(context, &at, false, first));
    bool is_done = false;
    for (int step = 0; step < MOST_NEWTON_STEPS && !is_done; step++)
        TRY(newton_step(context, &at, first, &is_done));
    if (!is_done)
        warn_of(context, RISQ_TOPIC_UNCONVERGED,
                "did not converge: the sigmoid took %d steps. Use isotonic calibration.",
                MOST_NEWTON_STEPS);
    *map = (score_map){.slope = at.slope / at.radius};
    map->intercept = at.intercept - map->slope * at.centre;
    return RISQ_OK;
}

/* Leaves the bounds between distinct scores in `bounds`. */
static risq_status sort_line(risq_context *context, load_line_args *load, const risq_column *scores,
                             selection *bounds)
{
    sorted_line *line = &load->line;
    int64_t rows = line->count = scores->rows;
    int32_t *order;
    TRY(check_rows(context, load->count = rows + 1));
    TRY(SCRATCH(context, line->keys, rows));
    TRY(SCRATCH(context, order, rows));
    TRY(RUN(context, curves, key_line, .targets = load->targets, .scores = scores->view,
            .keys = line->keys, .order = order, .count = rows));
    TRY(sort_pairs(context, line->keys, order, rows, 64));
    load->order = order;
    TRY(SCRATCH(context, line->weights, (rows + 1) * WEIGHT_LIMBS));
    TRY(SCRATCH(context, line->sums, (rows + 1) * SUM_LIMBS));
    TRY(SCRATCH(context, load->flags, rows + 2));
    TRY(RUN_WITH(context, curves, load_line, load));
    TRY(wide_prefix_sums(context, line->weights, rows, WEIGHT_LIMBS));
    TRY(wide_prefix_sums(context, line->sums, rows, SUM_LIMBS));
    return select_rows(context, load->flags, rows + 1, bounds);
}

/* All adjacent violators can be pooled at once, which usually halves the blocks. The host takes
 * over when few are left or a round gains little. */
static risq_status pool_in_rounds(risq_context *context, const load_line_args *load,
                                  selection *bounds)
{
    enum { FEW_BOUNDS = 256 };
    for (bool gains = true; gains && bounds->count > FEW_BOUNDS;) {
        selection kept;
        int32_t *places;
        TRY(RUN(context, curves, flag_rises, .line = load->line, .places = bounds->rows,
                .flags = load->flags, .count = bounds->count));
        TRY(select_rows(context, load->flags, bounds->count, &kept));
        TRY(SCRATCH(context, places, kept.count));
        TRY(GATHER(context, places, bounds->rows, kept.rows, kept.count));
        gains = kept.count < bounds->count - bounds->count / 8;
        *bounds = (selection){places, kept.count};
    }
    return RISQ_OK;
}

/* Returns the number of bounds that are left. */
static int64_t pool_in_turn(block_bound *bounds, int64_t count)
{
    int64_t kept = 1;
    for (int64_t i = 1; i < count; i++) {
        while (kept > 1 && !mean_rises(&bounds[kept - 2], &bounds[kept - 1], &bounds[i]))
            kept--;
        bounds[kept++] = bounds[i];
    }
    return kept;
}

static double block_mean(const block_bound *start, const block_bound *end)
{
    uint64_t sum[SUM_LIMBS], weight[WEIGHT_LIMBS];
    wide_subtract(sum, end->sum, start->sum, SUM_LIMBS);
    wide_subtract(weight, end->weight, start->weight, WEIGHT_LIMBS);
    return signed_wide_to_real(sum, SUM_LIMBS, 0) / wide_to_real(weight, WEIGHT_LIMBS, 0);
}

/* A level stretch keeps only its ends. */
static void add_knot(double *knots, double *values, int64_t *count, uint64_t key, double value)
{
    int64_t at = *count;
    if (at > 0 && knots[at - 1] == real_of_ordered(key))
        return;
    at -= at > 1 && values[at - 1] == value && values[at - 2] == value;
    knots[at] = real_of_ordered(key);
    values[at] = value;
    *count = at + 1;
}

risq_status fit_isotonic(risq_context *context, const targets_view *view, const risq_column *scores,
                         double largest, isotonic_rules rules, void *owner, score_map *map)
{
    scope_mark mark = scope_open(context);
    load_line_args load = {.targets = *view,
                           .label_scale = fixed_scale(largest) * (rules.falls ? -1 : 1)};
    selection places;
    block_bound *listed, *bounds;
    TRY(sort_line(context, &load, scores, &places));
    TRY(pool_in_rounds(context, &load, &places));
    TRY(SCRATCH(context, listed, places.count));
    TRY(RUN(context, curves, list_bounds, .line = load.line, .places = places.rows,
            .bounds = listed, .count = places.count));
    TRY(HOST_SCRATCH(context, bounds, places.count));
    TRY(DOWNLOAD(context, bounds, listed, places.count));
    int64_t blocks = pool_in_turn(bounds, places.count) - 1;
    double *knots, *values, mean = -INFINITY;
    TRY(OWNED_ARRAY(context, owner, knots, 2 * blocks));
    TRY(OWNED_ARRAY(context, owner, values, 2 * blocks));
    *map = (score_map){.knots = knots, .values = values};
    for (int64_t i = 0; i < blocks; i++) {
        mean = fmax(mean, block_mean(&bounds[i], &bounds[i + 1]));
        double value = MIN(MAX(mean / load.label_scale, rules.least), rules.most);
        add_knot(knots, values, &map->count, bounds[i].key_after, value);
        add_knot(knots, values, &map->count, bounds[i + 1].key_before, value);
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status upload_map(risq_context *context, score_map *map)
{
    if (map->count == 0)
        return RISQ_OK;
    TRY(UPLOAD(context, map->knots, map->knots, map->count));
    return UPLOAD(context, map->values, map->values, map->count);
}

static const char MAP_ARCHIVE[] = "map";
enum { MAP_VERSION = 1 };

risq_status map_put(risq_context *context, const score_map *map, archive *fields, const char *name)
{
    archive *child;
    TRY(archive_create(context, MAP_ARCHIVE, MAP_VERSION, &child));
    if (map->count == 0) {
        TRY(archive_put(context, child, "slope", ARCHIVE_FLOAT64, &map->slope, 1));
        TRY(archive_put(context, child, "intercept", ARCHIVE_FLOAT64, &map->intercept, 1));
    } else {
        TRY(archive_put(context, child, "knots", ARCHIVE_FLOAT64, map->knots, map->count));
        TRY(archive_put(context, child, "values", ARCHIVE_FLOAT64, map->values, map->count));
    }
    return archive_put_child(context, fields, name, child);
}

risq_status map_get(risq_context *context, const archive *fields, const char *name, void *owner,
                    score_map *map)
{
    const archive *child;
    *map = (score_map){0};
    TRY(archive_get_child(context, fields, name, &child));
    TRY(archive_expect(context, child, MAP_ARCHIVE, MAP_VERSION));
    bool is_whole;
    if (archive_has(child, "knots")) {
        map->count = ANY_COUNT;
        TRY(archive_get(context, child, "knots", ARCHIVE_FLOAT64, &map->knots, &map->count));
        TRY(archive_get(context, child, "values", ARCHIVE_FLOAT64, &map->values, &map->count));
        is_whole = map->count > 0;
    } else {
        TRY(archive_get_one(context, child, "slope", ARCHIVE_FLOAT64, &map->slope));
        TRY(archive_get_one(context, child, "intercept", ARCHIVE_FLOAT64, &map->intercept));
        is_whole = is_finite(map->slope) && is_finite(map->intercept);
    }
    for (int64_t i = 0; i < map->count; i++)
        is_whole &= is_finite(map->knots[i]) && is_finite(map->values[i]) &&
                    (i == 0 || map->knots[i] > map->knots[i - 1]);
    if (!is_whole)
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: its map is not a function");
    return adopt(context, owner, child);
}
