#include "boost/targets.h"

#include "boost/ops.h"
#include "boost/quantiles.h"

/* These keep an intercept finite when a class has no rows, or every label is the same. */
static const double LEAST_SHARE = 1e-7;
static const double CLASS_SHARE_OFFSET = 1e-6;

/* A pull is faint if the strongest is `ratio` times it; 1,024 leaves it 6 of 16 bits. One part is
 * enough while no more than one row in `rows` has a faint pull. A gap is faint only where both its
 * rows are alike, so fewer of those count. */
static const struct {
    double ratio;
    int64_t rows;
} faint[PULLS] = {
    [GRADIENT_PULL] = {1024, 16}, [HESSIAN_PULL] = {1024, 16}, [GAP_PULL] = {4096, 64}};

/* Makes them the largest of all workers. */
static risq_status settle_magnitudes(risq_context *context, const objective *goal,
                                     uint64_t *largest)
{
    if (largest[HUGE_ROW_LANE])
        return FAIL_AT_ROW(
            context, first_faulty_row(largest[HUGE_ROW_LANE]),
            "row {row}: the label, the weight or their product is beyond float32's range. "
            "Scale them down.");
    TRY(most_on_host(context, largest, REDUCTION_LANES));
    if (largest[WEIGHT_LANE] == 0 && goal->positive_weight == 0)
        return FAIL(context, RISQ_INVALID,
                    "no row has any weight once scale_pos_weight is applied. Raise it.");
    if (real_of(largest[WEIGHT_LANE]) < FLT_MIN)
        return FAIL(context, RISQ_INVALID, "every weight is below float32's range. Scale them up.");
    return RISQ_OK;
}

static risq_status keep_weighted_rows(risq_context *context, const risq_column *weights,
                                      boost_targets *read)
{
    scope_mark mark = scope_open(context);
    selection kept;
    TRY(select_weighted(context, weights, &kept));
    if (kept.count < weights->rows)
        read->rows = kept.rows;
    else
        scope_close(context, mark);
    read->count = kept.count;
    return column_allocate(context, RISQ_FLOAT64, kept.count, &read->weights);
}

risq_status read_boost_targets(risq_context *context, const objective *goal,
                               const training_set *set, boost_targets *read)
{
    *read = (boost_targets){.count = set->labels->rows};
    if (set->weights)
        TRY(keep_weighted_rows(context, set->weights, read));
    double *weights = read->weights ? read->weights->values->memory : NULL;
    TRY(column_allocate(context, RISQ_FLOAT64, read->count, &read->labels));
    REDUCE(context, read->largest, boost, read_targets,
           .given = view_of_targets(set->labels, set->weights), .rows = read->rows,
           .positive_weight = goal->positive_weight, .labels = read->labels->values->memory,
           .weights = weights, .count = read->count);
    TRY(settle_magnitudes(context, goal, read->largest));
    if (!read->largest[UNEVEN_WEIGHTS_LANE])
        read->weights = NULL;
    read->wanted = (row_targets){read->labels->values->memory, read->weights ? weights : NULL,
                                 goal->positive_weight};
    read->is_weighted = read->weights || goal->positive_weight != 1;
    return find_share(context, read->count, &read->share);
}

/* Newton's step from a margin of 0, for a loss no steeper than the squared one. */
static risq_status step_from_zero(risq_context *context, loss_function loss,
                                  const boost_targets *given, double *step)
{
    uint64_t sums[REDUCTION_LANES];
    int bits = fine_bits(given->share.total);
    REDUCE_SUMS(context, sums, boost, sum_derivatives, .loss = loss, .wanted = given->wanted,
                .inverse_steps = fine_steps(given->largest, bits, -1), .count = given->count);
    real_pair sum = to_real((pair_sum){(int64_t)sums[0], (int64_t)sums[1]},
                            fine_steps(given->largest, bits, 1));
    *step = 0 - sum.gradient / sum.hessian;
    return RISQ_OK;
}

static risq_status fit_mean(risq_context *context, const objective *goal,
                            const boost_targets *given, double *intercept)
{
    double mean;
    TRY(step_from_zero(context, (loss_function){.kind = LOSS_SQUARED}, given, &mean));
    if (goal->loss.kind != LOSS_LOGISTIC)
        *intercept =
            inverse_link(goal->link, goal->link == LINK_EXP && mean == 0 ? LEAST_SHARE : mean);
    else if (goal->positive_weight == 1)
        *intercept = inverse_link(LINK_LOGISTIC, MAX(MIN(mean, 1 - LEAST_SHARE), LEAST_SHARE));
    else
        *intercept = 4 * (mean - 0.5); /* Newton's step from 0, which is all that XGBoost takes */
    return RISQ_OK;
}

/* XGBoost takes Newton's step from 0. If the labels are far from 0 that overshoots them, to where
 * the hessians are too small for any split. */
static risq_status fit_huber(risq_context *context, const objective *goal,
                             const boost_targets *given, double *intercept)
{
    double median;
    TRY(step_from_zero(context, goal->loss, given, intercept));
    TRY(label_quantile(context, given, MEDIAN, &median));
    if (!(fabs(*intercept - median) <= goal->loss.parameter))
        *intercept = median;
    return RISQ_OK;
}

/* The logarithms of the classes' shares, less their mean. */
static risq_status fit_shares(risq_context *context, const boost_targets *given, int32_t classes,
                              double *intercepts)
{
    uint64_t weights[MOST_TREES];
    uint64_t *buckets;
    TRY(ZEROED_SCRATCH(context, buckets, classes));
    TRY(RUN(context, boost, tally_classes, .wanted = given->wanted,
            .weight_scale = fine_steps(given->largest, fine_bits(given->share.total), -1).hessian,
            .count = given->count, .buckets = buckets));
    TRY(sum_over_workers(context, (int64_t *)buckets, classes));
    TRY(DOWNLOAD(context, weights, buckets, classes));
    double total = 0;
    double mean = 0;
    for (int32_t i = 0; i < classes; i++)
        total += (double)weights[i];
    for (int32_t i = 0; i < classes; i++) {
        intercepts[i] = exact_log((double)weights[i] / total + CLASS_SHARE_OFFSET);
        mean += intercepts[i] / classes;
    }
    for (int32_t i = 0; i < classes; i++)
        intercepts[i] -= mean;
    return RISQ_OK;
}

static risq_status copy_base_scores(risq_context *context, const objective *goal,
                                    double *intercepts)
{
    const double unfitted = 0.5; /* XGBoost's, under a loss that it does not know */
    const real_list *scores = &goal->base_scores;
    if (scores->count > 1 && scores->count != goal->outputs)
        return FAIL(context, RISQ_INVALID,
                    "base_score has %d numbers. Give one, or one for each of %d outputs.",
                    scores->count, goal->outputs);
    for (int32_t i = 0; i < goal->outputs; i++)
        intercepts[i] = scores->count ? scores->values[i % scores->count] : unfitted;
    return RISQ_OK;
}

risq_status find_intercepts(risq_context *context, const objective *goal,
                            const boost_targets *given, double *intercepts)
{
    loss_kind kind = goal->loss.kind;
    if (goal->base_scores.count || kind == LOSS_CUSTOM)
        return copy_base_scores(context, goal, intercepts);
    if (kind == LOSS_SOFTMAX)
        return fit_shares(context, given, goal->outputs, intercepts);
    if (kind == LOSS_PSEUDO_HUBER)
        return fit_huber(context, goal, given, intercepts);
    if (!fits_quantiles(goal))
        return fit_mean(context, goal, given, intercepts);
    for (int32_t i = 0; i < goal->outputs; i++)
        TRY(label_quantile(context, given, alpha_of(goal, i), &intercepts[i]));
    return RISQ_OK;
}

risq_status choose_parts(risq_context *context, const objective *goal, const boost_targets *given,
                         const row_margins *margins, int32_t *parts)
{
    *parts = 1;
    if (is_bounded(goal->loss.kind) && !given->is_weighted)
        return RISQ_OK;
    row_pulls pulls = {goal->loss, given->wanted, *margins};
    uint64_t lanes[REDUCTION_LANES];
    pull_sizes limits;
    REDUCE_MAXIMA(context, lanes, boost, find_strongest_pulls, .pulls = pulls,
                  .count = given->count);
    for (int i = 0; i < PULLS; i++)
        limits.of[i] = real_of(lanes[i]) / faint[i].ratio;
    REDUCE_SUMS(context, lanes, boost, count_faint_pulls, .pulls = pulls, .limits = limits,
                .count = given->count);
    for (int i = 0; i < PULLS; i++)
        if ((int64_t)lanes[i] * faint[i].rows > given->share.total)
            *parts = MOST_PARTS;
    return RISQ_OK;
}
