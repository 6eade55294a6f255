/* Reading eval_metric, whose names are XGBoost's. */
#include <stdio.h>

#include "boost/objective.h"
#include "core/names.h"
#include "core/numbers.h"

static const struct {
    const char *name;
    int32_t kind;
} known[] = {{"logloss", RISQ_LOG_LOSS},
             {"error", RISQ_ERROR_RATE},
             {"auc", RISQ_AUC},
             {"aucpr", RISQ_PR_AUC},
             {"ks", RISQ_KS},
             {"rmse", RISQ_RMSE},
             {"rmsle", RISQ_RMSLE},
             {"mae", RISQ_MAE},
             {"mape", RISQ_MAPE},
             {"mphe", METRIC_PSEUDO_HUBER},
             {"mlogloss", METRIC_CLASS_LOG_LOSS},
             {"merror", METRIC_CLASS_ERROR_RATE},
             {"poisson-nloglik", RISQ_POISSON_LOG_LOSS},
             {"gamma-nloglik", RISQ_GAMMA_LOG_LOSS},
             {"gamma-deviance", RISQ_GAMMA_DEVIANCE},
             {"tweedie-nloglik", METRIC_TWEEDIE_LOG_LOSS},
             {"quantile", METRIC_QUANTILE}};

static risq_status find_kind(risq_context *context, const char *name, int32_t *kind)
{
    suggestion search = {0};
    TRY(owned_bytes(context, scope_owner(context), name, (int64_t)strcspn(name, "@"),
                    &search.wrong));
    for (int i = 0; i < COUNT_OF(known); i++) {
        *kind = known[i].kind;
        if (strcmp(known[i].name, search.wrong) == 0)
            return RISQ_OK;
        suggestion_offer(&search, known[i].name);
    }
    if (strcmp(search.wrong, "map") == 0)
        return FAIL(
            context, RISQ_INVALID,
            "no metric \"map\", which is for ranking. For average precision, use \"aucpr\".");
    return fail_unknown_name(context, "metric", &search);
}

/* The number after the @. */
static risq_status read_parameter(risq_context *context, const char *name, metric_choice *choice)
{
    const char *text = strchr(name, '@') + 1;
    char *end;
    bool is_power = choice->kind == METRIC_TWEEDIE_LOG_LOSS;
    if (!is_power && choice->kind != RISQ_ERROR_RATE)
        return FAIL(context, RISQ_INVALID,
                    "only error and tweedie-nloglik take a number after @, not \"%.100s\"", name);
    TRY(parse_real(context, text, &end, &choice->parameter));
    double value = choice->parameter;
    if (end == text || *end || !is_finite(value) || (is_power && (value < 1 || value >= 2)))
        return FAIL(context, RISQ_INVALID, "\"%.100s\" needs a number%s after @", name,
                    is_power ? " from 1 to below 2" : "");
    return RISQ_OK;
}

/* As XGBoost names it, with a decimal point whatever the locale. */
static risq_status name_with_power(risq_context *context, double power, const char **name)
{
    char text[32];
    int millionths = (int)MIN((power - 1) * 1e6 + 0.5, 999999);
    int length = snprintf(text, sizeof text, "%s@1.%06d", *name, millionths);
    while (text[length - 1] == '0')
        length--;
    return owned_bytes(context, scope_owner(context), text, length - (text[length - 1] == '.'),
                       name);
}

static risq_status read_metric(risq_context *context, const risq_boost_options *options,
                               const objective *goal, const char **name, metric_choice *choice)
{
    *choice = (metric_choice){.parameter = USUAL_THRESHOLD, .alphas = goal->loss.alphas};
    TRY(find_kind(context, *name, &choice->kind));
    if (strchr(*name, '@'))
        return read_parameter(context, *name, choice);
    if (choice->kind == METRIC_PSEUDO_HUBER)
        choice->parameter = options->huber_slope;
    if (choice->kind != METRIC_TWEEDIE_LOG_LOSS)
        return RISQ_OK;
    choice->parameter = options->tweedie_variance_power;
    return name_with_power(context, choice->parameter, name);
}

enum { MOST_METRICS = 1024 };

static risq_status add_once(risq_context *context, metric_list *list, const char *name,
                            metric_choice choice)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return RISQ_OK;
    if (list->count == MOST_METRICS)
        return FAIL(context, RISQ_INVALID, "eval_metric lists more than %d metrics", MOST_METRICS);
    TRY(GROW_ARRAY(context, scope_owner(context), list->names, list->count));
    TRY(GROW_ARRAY(context, scope_owner(context), list->choices, list->count));
    list->names[list->count] = name;
    list->choices[list->count++] = choice;
    return RISQ_OK;
}

risq_status read_metrics(risq_context *context, const risq_boost_options *options,
                         const objective *goal, metric_list *read)
{
    static const char between[] = " ,[]()'\"";
    const char *next = options->eval_metric ? options->eval_metric : goal->usual_metric;
    *read = (metric_list){0};
    while (*(next += strspn(next, between))) {
        size_t length = strcspn(next, between);
        const char *name;
        metric_choice choice;
        TRY(owned_bytes(context, scope_owner(context), next, (int64_t)length, &name));
        TRY(locate(context, read_metric(context, options, goal, &name, &choice), "eval_metric"));
        TRY(add_once(context, read, name, choice));
        next += length;
    }
    return RISQ_OK;
}

static bool applies(int32_t kind, const objective *goal)
{
    if (goal->outputs == 1)
        return kind != METRIC_CLASS_LOG_LOSS && kind != METRIC_CLASS_ERROR_RATE;
    if (goal->loss.kind == LOSS_QUANTILE)
        return kind == METRIC_QUANTILE;
    return reads_all_outputs(kind) || kind == RISQ_AUC || kind == RISQ_PR_AUC;
}

risq_status check_metrics_apply(risq_context *context, const metric_list *metrics,
                                const objective *goal)
{
    for (int i = 0; i < metrics->count; i++) {
        int32_t kind = metrics->choices[i].kind;
        if (kind == METRIC_QUANTILE && goal->alphas.count != goal->outputs)
            return FAIL(context, RISQ_INVALID,
                        "the metric quantile needs one quantile_alpha for each output");
        if (!applies(kind, goal))
            return FAIL(context, RISQ_INVALID, "the metric %s cannot judge %s with %d output%s",
                        metrics->names[i], goal->name, goal->outputs,
                        goal->outputs == 1                 ? ". Use logloss or error."
                        : goal->loss.kind == LOSS_QUANTILE ? "s. Use quantile."
                                                           : "s. Use mlogloss, merror or auc.");
    }
    return RISQ_OK;
}
