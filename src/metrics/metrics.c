#include "metrics/metrics.h"

#include <float.h>

#include "primitives/primitives.h"

static const double SECONDS_A_ROW = 1e-7;

/* What the metrics of one call share. */
typedef struct judged {
    targets_view targets;
    const risq_column *scores;
    int64_t rows;
    metric_term *terms;
    ranking ranked; /* made on first use */
    bool has_both_classes;
} judged;

static bool judges_order(risq_metric metric)
{
    return metric == RISQ_AUC || metric == RISQ_AVERAGE_PRECISION || metric == RISQ_KS;
}

static risq_status check_scores(risq_context *context, const judged *data, risq_metric metric)
{
    double most = metric == RISQ_LOG_LOSS ? 1 : judges_order(metric) ? INFINITY : DBL_MAX;
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, metrics, examine_scores, .targets = data->targets,
           .scores = data->scores->view, .least = most == 1 ? 0 : -most, .most = most,
           .count = data->rows);
    return report_fault(context, data->scores, lanes[0],
                        most == 1         ? "log loss needs scores from 0 to 1"
                        : most == DBL_MAX ? "scores must be finite"
                                          : "scores must be numbers");
}

static risq_status find_largest(risq_context *context, const judged *data, double *largest)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, metrics, largest_term, .terms = data->terms, .count = data->rows);
    *largest = real_of(lanes[0]);
    return RISQ_OK;
}

static risq_status add_terms(risq_context *context, const judged *data, double scale, double *sum)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, metrics, sum_terms, .terms = data->terms, .scale = scale,
           .count = data->rows);
    uint64_t total[] = {lanes[0], lanes[2], 0};
    const uint64_t odd[] = {lanes[1] << 32, lanes[1] >> 32 | lanes[3] << 32, lanes[3] >> 32};
    wide_add(total, odd, COUNT_OF(total));
    *sum = wide_to_real(total, COUNT_OF(total), 0);
    return RISQ_OK;
}

static risq_status find_mean(risq_context *context, const judged *data, double *mean)
{
    double largest, sum, weight;
    TRY(find_largest(context, data, &largest));
    *mean = largest;
    if (!is_finite(largest))
        return RISQ_OK;
    TRY(add_terms(context, data, fixed_scale(largest), &sum));
    TRY(add_terms(context, data, 0, &weight));
    *mean = sum / weight / fixed_scale(largest);
    return RISQ_OK;
}

static risq_status rank_rows(risq_context *context, judged *data)
{
    int64_t rows = data->rows;
    ranking *ranked = &data->ranked;
    int32_t *order;
    ranked->count = rows;
    TRY(SCRATCH(context, ranked->keys, rows));
    TRY(SCRATCH(context, order, rows));
    TRY(RUN(context, metrics, descending_keys, .scores = data->scores->view, .keys = ranked->keys,
            .count = rows));
    TRY(enumerate_rows(context, order, rows));
    TRY(sort_pairs(context, ranked->keys, order, rows, 64));
    for (int label = 0; label < 2; label++)
        TRY(SCRATCH(context, ranked->before[label], (rows + 1) * WEIGHT_LIMBS));
    TRY(RUN(context, metrics, class_weights, .targets = data->targets, .order = order,
            .ranked = *ranked, .count = rows));
    data->has_both_classes = true;
    for (int label = 0; label < 2; label++) {
        uint64_t total[WEIGHT_LIMBS];
        TRY(wide_prefix_sums(context, ranked->before[label], rows, WEIGHT_LIMBS));
        TRY(DOWNLOAD(context, total, ranked->before[label] + rows * WEIGHT_LIMBS, WEIGHT_LIMBS));
        data->has_both_classes &= total[0] || total[1];
    }
    return RISQ_OK;
}

static risq_status measure_order(risq_context *context, judged *data, risq_metric metric,
                                 double *value)
{
    if (!data->ranked.keys)
        TRY(rank_rows(context, data));
    *value = the_nan();
    if (!data->has_both_classes)
        return RISQ_OK;
    TRY(RUN(context, metrics, order_terms, .ranked = data->ranked, .metric = metric,
            .terms = data->terms, .count = data->rows));
    return (metric == RISQ_KS ? find_largest : find_mean)(context, data, value);
}

static risq_status measure_loss(risq_context *context, judged *data, risq_metric metric,
                                double *value)
{
    TRY(RUN(context, metrics, loss_terms, .targets = data->targets, .scores = data->scores->view,
            .metric = metric, .terms = data->terms, .count = data->rows));
    TRY(find_mean(context, data, value));
    if (metric == RISQ_RMSE)
        *value = sqrt(*value);
    return RISQ_OK;
}

risq_status compute_metrics(risq_context *context, const risq_column *labels,
                            const risq_column *scores, const risq_column *weights,
                            const risq_metric *metrics, int count, double *values)
{
    scope_mark mark = scope_open(context);
    targets given = {.labels = labels, .weights = weights};
    judged data = {.rows = labels->rows};
    for (int i = 0; i < count; i++)
        given.binary |= judges_order(metrics[i]) || metrics[i] == RISQ_LOG_LOSS;
    TRY(require_numbers(context, scores, "scores", data.rows));
    TRY(prepare_targets(context, &given, data.rows, &data.targets));
    TRY(column_move(context, scores, context->device, &data.scores));
    TRY(SCRATCH(context, data.terms, data.rows));
    for (int i = 0; i < count; i++) {
        TRY(check_scores(context, &data, metrics[i]));
        TRY((judges_order(metrics[i]) ? measure_order : measure_loss)(context, &data, metrics[i],
                                                                      &values[i]));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status compute(risq_context *context, risq_metric metric, const risq_column *labels,
                           const risq_column *scores, const risq_column *weights, double *value)
{
    REQUIRE(context, labels);
    REQUIRE(context, scores);
    REQUIRE(context, value);
    if ((unsigned)metric > RISQ_MAE)
        return FAIL(context, RISQ_INVALID, "there is no metric number %d", (int)metric);
    double computed;
    TRY(choose_device(context, scores->device, SECONDS_A_ROW * (double)scores->rows));
    TRY(compute_metrics(context, labels, scores, weights, &metric, 1, &computed));
    if (is_nan(computed))
        return FAIL(context, RISQ_INVALID,
                    "the labels are all of one class, and this metric needs both 0 and 1");
    *value = computed;
    return RISQ_OK;
}

risq_status risq_metric_compute(risq_context *context, risq_metric metric,
                                const risq_column *labels, const risq_column *scores,
                                const risq_column *weights, double *value)
{
    return PUBLIC_CALL(context, compute(context, metric, labels, scores, weights, value));
}
