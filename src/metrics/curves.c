/* ROC, precision, gains and calibration curves. */
#include "metrics/judge.h"
#include "metrics/parts.h"
#include "primitives/primitives.h"

static risq_status thin_steps(risq_context *context, int32_t *flags, curve_steps *steps)
{
    selection kept;
    int32_t *lasts;
    TRY(RUN(context, curves, flag_corners, .steps = *steps, .flags = flags, .count = steps->count));
    TRY(select_rows(context, flags, steps->count, &kept));
    TRY(SCRATCH(context, lasts, kept.count));
    TRY(GATHER(context, lasts, steps->lasts, kept.rows, kept.count));
    steps->lasts = lasts;
    steps->count = kept.count;
    return RISQ_OK;
}

static risq_status trace(risq_context *context, const risq_column *labels,
                         const risq_column *scores, const risq_column *weights, bool is_roc,
                         bool thinned, risq_frame **curve)
{
    static const char *const names[2][CURVE_COLUMNS] = {
        {"threshold", "precision", "recall"},
        {"threshold", "false_positive_rate", "true_positive_rate"}};
    REQUIRE(context, scores);
    TRY(place_metric(context, scores->device, scores->rows));
    risq_device home = scores->device;
    targets_view view;
    trace_curve_args args = {.steps.is_roc = is_roc};
    int32_t *flags;
    selection lasts;
    risq_frame *made;
    TRY(prepare_scores(context, labels, weights, &ordered_scores, &scores, &view));
    TRY(rank_scores(context, &view, scores->view, scores->rows, 1, &args.steps.ranked));
    TRY(SCRATCH(context, flags, scores->rows + 1));
    TRY(RUN(context, curves, flag_steps, .ranked = args.steps.ranked, .flags = flags,
            .count = scores->rows));
    TRY(select_rows(context, flags, scores->rows, &lasts));
    args.steps.lasts = lasts.rows;
    args.steps.count = lasts.count;
    if (thinned)
        TRY(thin_steps(context, flags, &args.steps));
    args.count = args.steps.count + 1;
    TRY(table_create(context, context->device, names[is_roc], CURVE_COLUMNS, args.count, &made,
                     args.columns));
    TRY(RUN_WITH(context, curves, trace_curve, &args));
    return hand_over_on(context, made, home, curve);
}

static risq_status check_bands(risq_context *context, const char *noun, int64_t count)
{
    if (count < 1 || count > RISQ_MOST_BANDS)
        return FAIL(context, RISQ_INVALID, "there must be 1 to %d %s, not %lld", RISQ_MOST_BANDS,
                    noun, (long long)count);
    return RISQ_OK;
}

/* For checked columns on the current device. */
static risq_status cut_into_bands(risq_context *context, const targets_view *view,
                                  const risq_column *scores, const double *shares, int64_t bands,
                                  const risq_frame **table)
{
    static const char *const names[GAINS_COLUMNS] = {
        "share", "threshold", "weight", "positives",           "rate",
        "lift",  "precision", "recall", "false_positive_rate", "cumulative_lift",
        "ks"};
    scope_mark mark = scope_open(context);
    fill_gains_args args = {.weight_scale = view->weight_scale, .count = bands};
    risq_frame *made;
    if (shares)
        TRY(UPLOAD(context, args.shares, shares, bands));
    TRY(rank_scores(context, view, scores->view, scores->rows, 1, &args.ranked));
    TRY(table_create(context, context->device, names, GAINS_COLUMNS, bands, &made, args.columns));
    TRY(RUN_WITH(context, curves, fill_gains, &args));
    *table = made;
    return scope_close_around(context, mark, made);
}

static risq_status gains_table(risq_context *context, const risq_column *labels,
                               const risq_column *scores, const risq_column *weights,
                               const double *shares, int64_t bands, risq_frame **table)
{
    REQUIRE(context, scores);
    TRY(place_metric(context, scores->device, scores->rows));
    TRY(check_bands(context, "bands", bands));
    for (int64_t i = 0; shares && i < bands; i++)
        if (!(shares[i] > (i ? shares[i - 1] : 0) && shares[i] <= 1))
            return FAIL(context, RISQ_INVALID,
                        "shares must be above 0, at most 1 and ascending, but one is %g",
                        shares[i]);
    risq_device home = scores->device;
    targets_view view;
    const risq_frame *made;
    TRY(prepare_scores(context, labels, weights, &ordered_scores, &scores, &view));
    TRY(cut_into_bands(context, &view, scores, shares, bands, &made));
    return hand_over_on(context, made, home, table);
}

/* The quantile at q has q (total - lightest) of the weight below it, which for equal weights parts
 * the rows as NumPy's does. */
static risq_status quantile_edges(risq_context *context, const targets_view *view,
                                  const risq_column *scores, int64_t bins, const double **edges)
{
    uint64_t span[REDUCTION_LANES], total[REDUCTION_LANES];
    double *shares;
    const risq_frame *table;
    REDUCE(context, span, curves, span_scores, .targets = *view, .scores = scores->view,
           .count = scores->rows);
    REDUCE(context, total, metrics, sum_weights, .targets = *view, .count = scores->rows);
    double lightest = (double)~span[SPAN_NOT_LIGHTEST] / total_of_lanes(total);
    TRY(HOST_SCRATCH(context, shares, bins));
    for (int64_t i = 0; i < bins; i++)
        shares[i] = lightest + (1 - lightest) * (double)(i + 1) / (double)bins;
    TRY(cut_into_bands(context, view, scores, shares, bins, &table));
    *edges = table->columns[GAINS_THRESHOLD]->view.values;
    return RISQ_OK;
}

static risq_status even_edges(risq_context *context, int64_t bins, const double **edges)
{
    double *on_host;
    TRY(HOST_SCRATCH(context, on_host, bins));
    for (int64_t i = 0; i < bins; i++)
        on_host[i] = (double)(bins - 1 - i) * (1 / (double)bins);
    return UPLOAD(context, *edges, on_host, bins);
}

static risq_status calibration_curve(risq_context *context, const risq_column *labels,
                                     const risq_column *scores, const risq_column *weights,
                                     int64_t bins, bool by_quantile, risq_frame **curve)
{
    enum { PREDICTED, OBSERVED, WEIGHT, COLUMNS };
    static const char *const names[COLUMNS] = {"predicted", "observed", "weight"};
    REQUIRE(context, scores);
    TRY(place_metric(context, scores->device, scores->rows));
    risq_device home = scores->device;
    targets_view view;
    const double *edges;
    int32_t *places;
    TRY(check_bands(context, "bins", bins));
    TRY(prepare_scores(context, labels, weights, &probability_scores, &scores, &view));
    TRY(by_quantile ? quantile_edges(context, &view, scores, bins, &edges)
                    : even_edges(context, bins, &edges));
    TRY(SCRATCH(context, places, scores->rows));
    TRY(RUN(context, curves, bin_scores, .scores = scores->view, .edges = edges,
            .edge_count = (int32_t)bins - 1, .places = places, .count = scores->rows));
    const column_view *factors[COLUMNS] = {&scores->view, &view.labels, NULL};
    double *sums[COLUMNS], *columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        TRY(HOST_SCRATCH(context, sums[i], bins));
        TRY(weigh_places(context, &view, places, factors[i], scores->rows, bins, sums[i]));
    }
    int64_t filled = 0;
    for (int64_t bin = 0; bin < bins; bin++)
        filled += sums[WEIGHT][bin] > 0;
    risq_frame *made;
    TRY(table_create(context, RISQ_HOST, names, COLUMNS, filled, &made, columns));
    for (int64_t bin = 0; bin < bins; bin++)
        for (int i = 0; sums[WEIGHT][bin] > 0 && i < COLUMNS; i++)
            *columns[i]++ = sums[i][bin] / (i == WEIGHT ? 1 : sums[WEIGHT][bin]);
    return hand_over_on(context, made, home, curve);
}

risq_status risq_roc_curve(risq_context *context, const risq_column *labels,
                           const risq_column *scores, const risq_column *weights, bool thinned,
                           risq_frame **curve)
{
    return PUBLIC_CALL(context, trace(context, labels, scores, weights, true, thinned, curve));
}

risq_status risq_precision_recall_curve(risq_context *context, const risq_column *labels,
                                        const risq_column *scores, const risq_column *weights,
                                        bool thinned, risq_frame **curve)
{
    return PUBLIC_CALL(context, trace(context, labels, scores, weights, false, thinned, curve));
}

risq_status risq_gains_table(risq_context *context, const risq_column *labels,
                             const risq_column *scores, const risq_column *weights,
                             const double *shares, int64_t bands, risq_frame **table)
{
    return PUBLIC_CALL(context,
                       gains_table(context, labels, scores, weights, shares, bands, table));
}

risq_status risq_calibration_curve(risq_context *context, const risq_column *labels,
                                   const risq_column *scores, const risq_column *weights,
                                   int64_t bins, bool by_quantile, risq_frame **curve)
{
    return PUBLIC_CALL(
        context, calibration_curve(context, labels, scores, weights, bins, by_quantile, curve));
}
