/* The metrics that are one number. */
#include "metrics/judge.h"
#include "metrics/parts.h"

static const value_rule *rule_for_scores(risq_metric kind)
{
    static const value_rule means = {{.least = 0, .most = DBL_MAX},
                                     "scores must be finite and not negative"},
                            logged = {{.least = ABOVE_MINUS_ONE, .most = DBL_MAX},
                                      "scores must be finite and above -1"};
    switch (kind) {
    case RISQ_LOG_LOSS:
    case RISQ_BRIER:
        return &probability_scores;
    case RISQ_RMSLE:
        return &logged;
    case RISQ_POISSON_LOG_LOSS:
    case RISQ_GAMMA_LOG_LOSS:
    case RISQ_GAMMA_DEVIANCE:
        return &means;
    default:
        return metric_needs_classes(kind) ? &ordered_scores : &finite_scores;
    }
}

/* What the judge computes on the way to a metric. */
static int32_t judged_kind(risq_metric metric, bool has_several)
{
    switch (metric) {
    case RISQ_GINI:
    case RISQ_WEIGHTED_AUC:
        return RISQ_AUC;
    case RISQ_R2:
        return RISQ_MSE;
    case RISQ_LOG_LOSS:
        return has_several ? METRIC_CLASS_LOG_LOSS : RISQ_LOG_LOSS;
    case RISQ_BRIER:
        return has_several ? METRIC_CLASS_BRIER : RISQ_BRIER;
    case RISQ_ERROR_RATE:
        return has_several ? METRIC_CLASS_ERROR_RATE : RISQ_ERROR_RATE;
    default:
        return (int32_t)metric;
    }
}

static risq_status check_choice(risq_context *context, risq_metric metric, int64_t outputs)
{
    if (!metric_name(metric))
        return FAIL(context, RISQ_INVALID, "there is no metric number %d", (int)metric);
    if (outputs > 1 && !metric_needs_classes(metric))
        return FAIL(context, RISQ_INVALID, "%s needs one column of scores, not %lld",
                    metric_name(metric), (long long)outputs);
    if (outputs > 2 && metric >= RISQ_PRECISION && metric <= RISQ_F1)
        return FAIL(context, RISQ_INVALID,
                    "%s is for two classes, and there are %lld. Use %s_macro.", metric_name(metric),
                    (long long)outputs, metric_name(metric));
    return RISQ_OK;
}

static risq_status judge_to_host(risq_context *context, const metric_judge *j, column_view scores,
                                 double *values)
{
    double *on_device;
    TRY(SCRATCH(context, on_device, j->metric_count));
    TRY(judge_scores(context, j, scores, on_device));
    return DOWNLOAD(context, values, on_device, j->metric_count);
}

/* The mean takes two steps, so that constant labels leave exactly nothing. */
static risq_status label_variance(risq_context *context, metric_judge j, double *variance)
{
    metric_choice step = {.kind = METRIC_LABEL_GAP};
    j.metrics = &step;
    j.metric_count = 1;
    j.sorts = false;
    for (int i = 0; i < 2; i++) {
        double gap;
        TRY(judge_to_host(context, &j, j.targets.labels, &gap));
        step.parameter += gap;
    }
    step.kind = METRIC_LABEL_SPREAD;
    return judge_to_host(context, &j, j.targets.labels, variance);
}

static risq_status finish_value(risq_context *context, const metric_judge *j, risq_metric metric,
                                double *value)
{
    if (metric == RISQ_GINI && !is_nan(*value))
        *value = 2 * *value - 1;
    if (metric == RISQ_R2) {
        double variance;
        TRY(label_variance(context, *j, &variance));
        *value = variance > 0 ? 1 - *value / variance : *value == 0;
    }
    return RISQ_OK;
}

/* Checks the columns, and gives them as judge_scores wants them. */
static risq_status read_scores(risq_context *context, const metric_judge *j,
                               const risq_column *const *columns, const risq_metric *metrics,
                               int count, column_view *scores)
{
    double *matrix;
    TRY(SCRATCH(context, matrix, j->outputs > 1 ? j->rows * j->outputs : 0));
    bool needs_probabilities = false;
    for (int32_t output = 0; output < j->outputs; output++) {
        const risq_column *column;
        const value_rule *checked = NULL;
        TRY(column_move(context, columns[output], context->device, &column));
        for (int i = 0; i < count; i++) {
            const value_rule *rule = rule_for_scores(metrics[i]);
            if (rule != checked)
                TRY(check_values(context, &j->targets, column, rule, NULL));
            checked = rule;
            needs_probabilities |= rule == &probability_scores;
        }
        *scores = column->view;
        if (j->outputs == 1)
            return RISQ_OK;
        TRY(RUN(context, curves, lay_out_scores, .scores = column->view, .matrix = matrix + output,
                .outputs = j->outputs, .count = j->rows));
    }
    *scores = (column_view){.values = matrix, .stride = j->outputs, .type = RISQ_FLOAT64};
    uint64_t lanes[REDUCTION_LANES] = {0};
    if (needs_probabilities)
        REDUCE(context, lanes, curves, examine_totals, .matrix = matrix, .outputs = j->outputs,
               .count = j->rows);
    if (lanes[0])
        warn(context, "the probabilities of row %lld do not sum to one",
             first_faulty_row(lanes[0]) + 1);
    return RISQ_OK;
}

static risq_status compute_all(risq_context *context, targets given,
                               const risq_column *const *columns, int32_t outputs,
                               const risq_metric *metrics, int count, double *values)
{
    scope_mark mark = scope_open(context);
    int64_t rows = given.labels->rows;
    metric_choice *measured;
    double *judged;
    int judged_count = 0;
    TRY(HOST_SCRATCH(context, measured, count));
    TRY(HOST_SCRATCH(context, judged, count));
    for (int i = 0; i < count; i++) {
        TRY(check_choice(context, metrics[i], outputs));
        given.binary |= outputs == 1 && metric_needs_classes(metrics[i]);
        if (!judges_decisions(metrics[i]))
            measured[judged_count++] = (metric_choice){.kind = judged_kind(metrics[i], outputs > 1),
                                                       .parameter = USUAL_THRESHOLD,
                                                       .is_macro = metrics[i] != RISQ_WEIGHTED_AUC};
    }
    for (int32_t output = 0; output < outputs; output++)
        TRY(require_numbers(context, columns[output], "scores", rows));
    metric_judge j;
    column_view scores = {0};
    TRY(column_move(context, given.labels, context->device, &given.labels));
    TRY(judge_create(context, given, rows, outputs, measured, judged_count, &j));
    if (outputs > 1 && judged_count == 0)
        TRY(check_classes(context, &j.targets, given.labels, outputs, NULL));
    TRY(read_scores(context, &j, columns, metrics, count, &scores));
    if (judged_count < count)
        TRY(judge_decisions(context, &j.targets, scores, rows, outputs, metrics, count, values));
    if (judged_count > 0)
        TRY(judge_to_host(context, &j, scores, judged));
    for (int i = 0; i < count; i++) {
        if (!judges_decisions(metrics[i]))
            values[i] = *judged++;
        TRY(finish_value(context, &j, metrics[i], &values[i]));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status compute_metrics(risq_context *context, const risq_column *labels,
                            const risq_column *scores, const risq_column *weights,
                            const risq_metric *metrics, int count, double *values)
{
    return compute_all(context, (targets){.labels = labels, .weights = weights}, &scores, 1,
                       metrics, count, values);
}

risq_status compute_frame_metrics(risq_context *context, const risq_column *labels,
                                  const risq_frame *scores, const risq_column *weights,
                                  const risq_metric *metrics, int count, double *values)
{
    TRY(require_dense(context, scores));
    if (scores->width == 0)
        return FAIL(context, RISQ_INVALID, "the scores have no columns");
    if (scores->width > 2)
        return compute_all(context, (targets){.labels = labels, .weights = weights},
                           scores->columns, (int32_t)scores->width, metrics, count, values);
    for (int i = 0; i < count; i++)
        TRY(check_choice(context, metrics[i], scores->width));
    return compute_metrics(context, labels, scores->columns[scores->width - 1], weights, metrics,
                           count, values);
}

static risq_status compute(risq_context *context, risq_metric kind, const risq_column *labels,
                           const risq_column *scores, const risq_column *weights, double *value)
{
    REQUIRE(context, labels);
    REQUIRE(context, scores);
    REQUIRE(context, value);
    double computed;
    TRY(place_metric(context, scores->device, scores->rows));
    TRY(compute_metrics(context, labels, scores, weights, &kind, 1, &computed));
    if (is_nan(computed) && judges_order(judged_kind(kind, false)))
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

static risq_status compute_several(risq_context *context, const risq_metric *metrics, int64_t count,
                                   const risq_column *labels, const risq_frame *scores,
                                   const risq_column *weights, double *values)
{
    REQUIRE(context, metrics);
    REQUIRE(context, labels);
    REQUIRE(context, scores);
    REQUIRE(context, values);
    if (count < 1 || count > INT32_MAX)
        return FAIL(context, RISQ_INVALID, "%lld is not a number of metrics", (long long)count);
    TRY(place_metric(context, scores->device, scores->rows * scores->width));
    return compute_frame_metrics(context, labels, scores, weights, metrics, (int)count, values);
}

risq_status risq_metric_compute_many(risq_context *context, const risq_metric *metrics,
                                     int64_t count, const risq_column *labels,
                                     const risq_frame *scores, const risq_column *weights,
                                     double *values)
{
    return PUBLIC_CALL(context,
                       compute_several(context, metrics, count, labels, scores, weights, values));
}

static risq_status partial_auc(risq_context *context, const risq_column *labels,
                               const risq_column *scores, const risq_column *weights, double most,
                               double *value)
{
    REQUIRE(context, labels);
    REQUIRE(context, scores);
    REQUIRE(context, value);
    if (!(most > 0 && most <= 1))
        return FAIL(context, RISQ_INVALID,
                    "the false positive rate must be above 0 and at most 1, not %g", most);
    const metric_choice measured = {.kind = METRIC_PARTIAL_AUC, .parameter = most};
    metric_judge j;
    column_view view = {0};
    double area, chance = most * most / 2;
    TRY(place_metric(context, scores->device, scores->rows));
    TRY(require_numbers(context, scores, "scores", labels->rows));
    TRY(judge_create(context, (targets){labels, weights, .binary = true}, labels->rows, 1,
                     &measured, 1, &j));
    TRY(read_scores(context, &j, &scores, &(risq_metric){RISQ_AUC}, 1, &view));
    TRY(judge_to_host(context, &j, view, &area));
    *value = is_nan(area) ? area : (1 + (area - chance) / (most - chance)) / 2;
    return RISQ_OK;
}

risq_status risq_partial_auc(risq_context *context, const risq_column *labels,
                             const risq_column *scores, const risq_column *weights,
                             double most_false_rate, double *value)
{
    return PUBLIC_CALL(context,
                       partial_auc(context, labels, scores, weights, most_false_rate, value));
}

static risq_status find_variance(risq_context *context, const risq_column *labels,
                                 const risq_column *weights, double *variance)
{
    REQUIRE(context, labels);
    REQUIRE(context, variance);
    metric_judge j;
    TRY(place_metric(context, labels->device, labels->rows));
    TRY(judge_create(context, (targets){.labels = labels, .weights = weights}, labels->rows, 1,
                     NULL, 0, &j));
    return label_variance(context, j, variance);
}

risq_status risq_label_variance(risq_context *context, const risq_column *labels,
                                const risq_column *weights, double *variance)
{
    return PUBLIC_CALL(context, find_variance(context, labels, weights, variance));
}

double risq_metric_average(const double *values, const double *weights, int64_t count)
{
    double sum = 0, total = 0;
    for (int64_t i = 0; values && i < count; i++) {
        double weight = weights ? weights[i] : 1;
        sum += values[i] * weight;
        total += weight;
    }
    return total != 0 ? sum / total : the_nan();
}
