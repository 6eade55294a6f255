#include "boost/targets.h"

#include "boost/ops.h"
#include "primitives/primitives.h"

/* Keeps the log odds finite when every label is the same. */
static const double LEAST_SHARE = 1e-7;

/* A row is faint if the strongest pull is this many times its own, which leaves it 6 of 16 bits.
 * One part is enough while no more than one row in FAINT_SHARE is faint. */
enum { FAINT_RATIO = 1024, FAINT_SHARE = 16 };

static risq_status keep_weighted_rows(risq_context *context, const given_targets *given,
                                      feature_rows *source)
{
    int32_t *flags;
    selection kept;
    TRY(SCRATCH(context, flags, source->count + 1));
    TRY(RUN(context, boost, flag_weighted_rows, .given = *given, .flags = flags,
            .count = source->count));
    TRY(select_rows(context, flags, source->count, &kept));
    if (kept.count == 0)
        return FAIL(context, RISQ_INVALID,
                    "no row has any weight once scale_pos_weight is applied. Raise it.");
    source->rows = kept.count < source->count ? kept.rows : NULL;
    source->count = kept.count;
    return RISQ_OK;
}

static risq_status mean_label(risq_context *context, const row_targets *wanted, int64_t rows,
                              const uint64_t *largest, double *mean)
{
    uint64_t sums[REDUCTION_LANES];
    double label_scale = grid_step(largest[WEIGHTED_LABEL_LANE], fine_bits(rows), -1);
    double weight_scale = grid_step(largest[WEIGHT_LANE], fine_bits(rows), -1);
    REDUCE(context, sums, boost, sum_targets, .wanted = *wanted, .label_scale = label_scale,
           .weight_scale = weight_scale, .count = rows);
    *mean = ((double)(int64_t)sums[WEIGHTED_LABEL_LANE] / label_scale) /
            ((double)sums[WEIGHT_LANE] / weight_scale);
    return RISQ_OK;
}

static double log_odds(double share)
{
    share = MAX(MIN(share, 1 - LEAST_SHARE), LEAST_SHARE);
    return exact_log(share / (1 - share));
}

risq_status read_boost_targets(risq_context *context, const risq_boost_options *options,
                               const training_set *examples, feature_rows *source,
                               row_targets *wanted, double *intercept)
{
    given_targets given = {.labels = examples->labels->view,
                           .scale_pos_weight = options->scale_pos_weight};
    if (examples->weights)
        given.weights = examples->weights->view;
    *wanted = (row_targets){0};
    if (examples->weights || options->scale_pos_weight != 1) {
        TRY(keep_weighted_rows(context, &given, source));
        TRY(SCRATCH(context, wanted->weights, source->count));
    }
    TRY(SCRATCH(context, wanted->labels, source->count));
    uint64_t largest[REDUCTION_LANES];
    REDUCE(context, largest, boost, read_targets, .given = given, .rows = source->rows,
           .wanted = *wanted, .count = source->count);
    if (largest[HUGE_ROW_LANE])
        return FAIL(context, RISQ_INVALID,
                    "row %lld: the label, the weight or their product is beyond float32's range. "
                    "Scale them down.",
                    first_faulty_row(largest[HUGE_ROW_LANE]) + 1);
    if (real_of(largest[WEIGHT_LANE]) < FLT_MIN)
        return FAIL(context, RISQ_INVALID, "every weight is below float32's range. Scale them up.");
    TRY(mean_label(context, wanted, source->count, largest, intercept));
    if (options->objective == RISQ_OBJECTIVE_LOGISTIC)
        *intercept = log_odds(*intercept);
    return RISQ_OK;
}

risq_status choose_parts(risq_context *context, const row_pulls *pulls, int64_t rows,
                         int32_t *parts)
{
    uint64_t strongest[REDUCTION_LANES];
    uint64_t faint[REDUCTION_LANES];
    REDUCE(context, strongest, boost, find_strongest_pull, .pulls = *pulls, .count = rows);
    REDUCE(context, faint, boost, count_faint_rows, .pulls = *pulls,
           .limit = real_of(strongest[0]) / FAINT_RATIO, .count = rows);
    *parts = (int64_t)faint[0] * FAINT_SHARE > rows ? MOST_PARTS : 1;
    return RISQ_OK;
}
