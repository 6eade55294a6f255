/* What each metric is called, and what it is for. */
#include "core/names.h"
#include "metrics/metrics.h"

enum { LOSS = 1, FOR_CLASSES = 2 };

static const struct {
    const char *name;
    int traits;
} described[PUBLIC_METRICS] = {
    [RISQ_AUC] = {"roc_auc", FOR_CLASSES},
    [RISQ_AVERAGE_PRECISION] = {"average_precision", FOR_CLASSES},
    [RISQ_KS] = {"ks", FOR_CLASSES},
    [RISQ_LOG_LOSS] = {"log_loss", LOSS | FOR_CLASSES},
    [RISQ_RMSE] = {"root_mean_squared_error", LOSS},
    [RISQ_MAE] = {"mean_absolute_error", LOSS},
    [RISQ_PR_AUC] = {"pr_auc", FOR_CLASSES},
    [RISQ_ERROR_RATE] = {"error_rate", LOSS | FOR_CLASSES},
    [RISQ_RMSLE] = {"root_mean_squared_log_error", LOSS},
    [RISQ_MAPE] = {"mean_absolute_percentage_error", LOSS},
    [RISQ_POISSON_LOG_LOSS] = {"poisson_log_loss", LOSS},
    [RISQ_GAMMA_LOG_LOSS] = {"gamma_log_loss", LOSS},
    [RISQ_GAMMA_DEVIANCE] = {"gamma_deviance", LOSS},
    [RISQ_GINI] = {"gini", FOR_CLASSES},
    [RISQ_WEIGHTED_AUC] = {"roc_auc_ovr_weighted", FOR_CLASSES},
    [RISQ_BRIER] = {"brier_score", LOSS | FOR_CLASSES},
    [RISQ_MSE] = {"mean_squared_error", LOSS},
    [RISQ_R2] = {"r2", 0},
    [RISQ_ACCURACY] = {"accuracy", FOR_CLASSES},
    [RISQ_BALANCED_ACCURACY] = {"balanced_accuracy", FOR_CLASSES},
    [RISQ_PRECISION] = {"precision", FOR_CLASSES},
    [RISQ_RECALL] = {"recall", FOR_CLASSES},
    [RISQ_F1] = {"f1", FOR_CLASSES},
    [RISQ_MACRO_PRECISION] = {"precision_macro", FOR_CLASSES},
    [RISQ_MACRO_RECALL] = {"recall_macro", FOR_CLASSES},
    [RISQ_MACRO_F1] = {"f1_macro", FOR_CLASSES},
    [RISQ_WEIGHTED_F1] = {"f1_weighted", FOR_CLASSES},
};

/* A scorer's report, and scikit-learn's other names for the same numbers. */
static const struct {
    const char *name;
    risq_metric metric;
} synonyms[] = {
    {"auc", RISQ_AUC},
    {"rmse", RISQ_RMSE},
    {"mae", RISQ_MAE},
    {"roc_auc_ovr", RISQ_AUC},
    {"precision_micro", RISQ_ACCURACY},
    {"recall_micro", RISQ_ACCURACY},
    {"recall_weighted", RISQ_ACCURACY},
    {"f1_micro", RISQ_ACCURACY},
};

static bool has_trait(risq_metric metric, int trait)
{
    return (unsigned)metric < PUBLIC_METRICS && described[metric].traits & trait;
}

const char *metric_name(risq_metric metric)
{
    return (unsigned)metric < PUBLIC_METRICS ? described[metric].name : NULL;
}

bool metric_is_loss(risq_metric metric)
{
    return has_trait(metric, LOSS);
}

bool metric_needs_classes(risq_metric metric)
{
    return has_trait(metric, FOR_CLASSES);
}

risq_status find_metric(risq_context *context, const char *name, risq_metric *metric)
{
    REQUIRE(context, name);
    REQUIRE(context, metric);
    static const char negated[] = "neg_";
    const char *plain = name + (strncmp(name, negated, strlen(negated)) ? 0 : strlen(negated));
    suggestion search = {.wrong = name};
    for (int i = 0; i < PUBLIC_METRICS + COUNT_OF(synonyms); i++) {
        bool is_synonym = i >= PUBLIC_METRICS;
        risq_metric known = is_synonym ? synonyms[i - PUBLIC_METRICS].metric : (risq_metric)i;
        const char *text = is_synonym ? synonyms[i - PUBLIC_METRICS].name : described[i].name;
        if (strcmp(text, metric_is_loss(known) ? plain : name) == 0) {
            *metric = known;
            return RISQ_OK;
        }
        suggestion_offer(&search, text);
    }
    return fail_unknown_name(context, "metric", &search);
}

const char *risq_metric_name(risq_metric metric)
{
    return metric_name(metric);
}

bool risq_metric_is_loss(risq_metric metric)
{
    return metric_is_loss(metric);
}

risq_status risq_metric_find(risq_context *context, const char *name, risq_metric *metric)
{
    return PUBLIC_CALL(context, find_metric(context, name, metric));
}
