#include "metrics/parts.h"

#include "frame/group.h"

static const double SECONDS_A_CELL = 1e-7;

const value_rule ordered_scores = {{.least = -INFINITY, .most = INFINITY},
                                   "scores must be numbers"};
const value_rule finite_scores = {{.least = -DBL_MAX, .most = DBL_MAX}, "scores must be finite"};
const value_rule probability_scores = {{.least = 0, .most = 1},
                                       "probabilities must be from 0 to 1"};

risq_status place_metric(risq_context *context, risq_device data, int64_t cells)
{
    return choose_device(context, data, SECONDS_A_CELL * (double)cells);
}

risq_status prepare_scores(risq_context *context, const risq_column *labels,
                           const risq_column *weights, const value_rule *rule,
                           const risq_column **scores, targets_view *view)
{
    REQUIRE(context, labels);
    TRY(require_numbers(context, *scores, "scores", labels->rows));
    TRY(prepare_targets(context, &(targets){labels, weights, .binary = true}, labels->rows, view));
    TRY(column_move(context, *scores, context->device, scores));
    return check_values(context, view, *scores, rule, NULL);
}

risq_status move_present(risq_context *context, const risq_column **column, const char *noun)
{
    key_survey survey;
    TRY(column_move(context, *column, context->device, column));
    TRY(survey_key(context, *column, &survey));
    if (survey.first_missing >= 0)
        return FAIL_AT_ROW(context, survey.first_missing,
                           "%s must not be missing, but row {row} is null or NaN", noun);
    return RISQ_OK;
}

risq_status view_weights(risq_context *context, const risq_column *weights, int64_t rows,
                         targets_view *view)
{
    static const value_rule any = {{.least = 0, .most = DBL_MAX}, "weights must be finite"};
    double heaviest = 1;
    TRY(prepare_weights(context, &weights, rows));
    *view = (targets_view){0};
    if (weights) {
        view->weights = weights->view;
        TRY(check_values(context, view, weights, &any, &heaviest));
    }
    view->weight_scale = fixed_scale(heaviest);
    return RISQ_OK;
}

risq_status weigh_places(risq_context *context, const targets_view *view, const int32_t *places,
                         const column_view *factors, int64_t rows, int64_t count, double *sums)
{
    scope_mark mark = scope_open(context);
    uint64_t *buckets, *halves;
    TRY(ZEROED_SCRATCH(context, buckets, 2 * count));
    TRY(RUN(context, curves, weigh_places, .targets = *view, .places = places,
            .factors = factors ? *factors : (column_view){0}, .buckets = buckets,
            .count = 2 * rows));
    TRY(HOST_SCRATCH(context, halves, 2 * count));
    TRY(DOWNLOAD(context, halves, buckets, 2 * count));
    for (int64_t i = 0; i < count; i++)
        sums[i] = (double)(((uint128)halves[2 * i + 1] << HALF_WEIGHT_BITS) + halves[2 * i]) /
                  view->weight_scale;
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status table_create(risq_context *context, risq_device device, const char *const *names,
                         int width, int64_t rows, risq_frame **table, double **columns)
{
    risq_device current = context->device;
    TRY(use_device(context, device));
    TRY(frame_create(context, rows, device, table));
    for (int i = 0; i < width; i++)
        TRY(frame_add_new(context, *table, names[i], RISQ_FLOAT64, &columns[i]));
    return use_device(context, current);
}

risq_status hand_over_on(risq_context *context, const risq_frame *frame, risq_device device,
                         risq_frame **handle)
{
    TRY(frame_move(context, frame, device, &frame));
    return hand_over(context, frame, handle);
}
