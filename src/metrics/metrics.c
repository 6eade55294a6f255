#include "metrics/metrics.h"

#include "metrics/judge.h"

static const double SECONDS_A_ROW = 1e-7;

static const value_rule *rule_for_scores(risq_metric kind)
{
    static const value_rule numbers = {{.least = -INFINITY, .most = INFINITY},
                                       "scores must be numbers"},
                            finite = {{.least = -DBL_MAX, .most = DBL_MAX},
                                      "scores must be finite"},
                            shares = {{.least = 0, .most = 1}, "log loss needs scores from 0 to 1"},
                            means = {{.least = 0, .most = DBL_MAX},
                                     "scores must be finite and not negative"},
                            logged = {{.least = ABOVE_MINUS_ONE, .most = DBL_MAX},
                                      "scores must be finite and above -1"};
    switch (kind) {
    case RISQ_LOG_LOSS:
        return &shares;
    case RISQ_RMSLE:
        return &logged;
    case RISQ_POISSON_LOG_LOSS:
    case RISQ_GAMMA_LOG_LOSS:
    case RISQ_GAMMA_DEVIANCE:
        return &means;
    default:
        return judges_order(kind) ? &numbers : &finite;
    }
}

risq_status compute_metrics(risq_context *context, const risq_column *labels,
                            const risq_column *scores, const risq_column *weights,
                            const risq_metric *metrics, int count, double *values)
{
    scope_mark mark = scope_open(context);
    targets given = {.labels = labels, .weights = weights};
    metric_choice *measured;
    TRY(HOST_SCRATCH(context, measured, count));
    for (int i = 0; i < count; i++) {
        measured[i] = (metric_choice){.kind = metrics[i], .parameter = USUAL_THRESHOLD};
        given.binary |= judges_order(metrics[i]) || metrics[i] == RISQ_LOG_LOSS ||
                        metrics[i] == RISQ_ERROR_RATE;
    }
    metric_judge made;
    double *on_device;
    TRY(require_numbers(context, scores, "scores", labels->rows));
    TRY(judge_create(context, given, labels->rows, 1, measured, count, &made));
    TRY(column_move(context, scores, context->device, &scores));
    for (int i = 0; i < count; i++)
        TRY(check_values(context, &made.targets, scores, rule_for_scores(metrics[i]), NULL));
    TRY(SCRATCH(context, on_device, count));
    TRY(judge_scores(context, &made, scores->view, on_device));
    TRY(DOWNLOAD(context, values, on_device, count));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status compute(risq_context *context, risq_metric kind, const risq_column *labels,
                           const risq_column *scores, const risq_column *weights, double *value)
{
    REQUIRE(context, labels);
    REQUIRE(context, scores);
    REQUIRE(context, value);
    if ((unsigned)kind >= PUBLIC_METRICS)
        return FAIL(context, RISQ_INVALID, "there is no metric number %d", (int)kind);
    double computed;
    TRY(choose_device(context, scores->device, SECONDS_A_ROW * (double)scores->rows));
    TRY(compute_metrics(context, labels, scores, weights, &kind, 1, &computed));
    if (is_nan(computed) && judges_order(kind))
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
