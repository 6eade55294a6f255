#include "boost/objective.h"

#include "trees/frontier.h"

/* XGBoost's, which keeps Poisson's steps from overshooting where the mean is far too low. */
static const double POISSON_MAX_DELTA_STEP = 0.7;

const char *const objective_names[] = {[RISQ_OBJECTIVE_LOGISTIC] = "binary:logistic",
                                       [RISQ_OBJECTIVE_SQUARED] = "reg:squarederror",
                                       [RISQ_OBJECTIVE_SOFTPROB] = "multi:softprob",
                                       [RISQ_OBJECTIVE_SOFTMAX] = "multi:softmax",
                                       [RISQ_OBJECTIVE_ABSOLUTE] = "reg:absoluteerror",
                                       [RISQ_OBJECTIVE_PSEUDO_HUBER] = "reg:pseudohubererror",
                                       [RISQ_OBJECTIVE_QUANTILE] = "reg:quantileerror",
                                       [RISQ_OBJECTIVE_POISSON] = "count:poisson",
                                       [RISQ_OBJECTIVE_TWEEDIE] = "reg:tweedie",
                                       [RISQ_OBJECTIVE_GAMMA] = "reg:gamma",
                                       [RISQ_OBJECTIVE_SOFT_LOGISTIC] = "reg:logistic",
                                       [RISQ_OBJECTIVE_LOGIT_RAW] = "binary:logitraw",
                                       [RISQ_OBJECTIVE_CUSTOM] = "custom",
                                       NULL};

/* The labels of binary:logistic have been checked with the examples. */
static const struct {
    loss_kind loss;
    link_function link;
    const value_rule *labels;
    const char *metric;
} traits[] = {
    [RISQ_OBJECTIVE_LOGISTIC] = {LOSS_LOGISTIC, LINK_LOGISTIC, NULL, "logloss"},
    [RISQ_OBJECTIVE_SQUARED] = {LOSS_SQUARED, LINK_IDENTITY, NULL, "rmse"},
    [RISQ_OBJECTIVE_SOFTPROB] = {LOSS_SOFTMAX, LINK_SOFTMAX, NULL, "mlogloss"},
    [RISQ_OBJECTIVE_SOFTMAX] = {LOSS_SOFTMAX, LINK_SOFTMAX, NULL, "mlogloss"},
    [RISQ_OBJECTIVE_ABSOLUTE] = {LOSS_ABSOLUTE, LINK_IDENTITY, NULL, "mae"},
    [RISQ_OBJECTIVE_PSEUDO_HUBER] = {LOSS_PSEUDO_HUBER, LINK_IDENTITY, NULL, "mphe"},
    [RISQ_OBJECTIVE_QUANTILE] = {LOSS_QUANTILE, LINK_IDENTITY, NULL, "quantile"},
    [RISQ_OBJECTIVE_POISSON] = {LOSS_POISSON, LINK_EXP, &count_labels, "poisson-nloglik"},
    [RISQ_OBJECTIVE_TWEEDIE] = {LOSS_TWEEDIE, LINK_EXP, &count_labels, "tweedie-nloglik"},
    [RISQ_OBJECTIVE_GAMMA] = {LOSS_GAMMA, LINK_EXP, &positive_labels, "gamma-deviance"},
    [RISQ_OBJECTIVE_SOFT_LOGISTIC] = {LOSS_LOGISTIC, LINK_LOGISTIC, &share_labels, "rmse"},
    [RISQ_OBJECTIVE_LOGIT_RAW] = {LOSS_LOGISTIC, LINK_IDENTITY, &share_labels, "logloss"},
    [RISQ_OBJECTIVE_CUSTOM] = {LOSS_CUSTOM, LINK_IDENTITY, NULL, "rmse"},
};

link_function objective_link(const risq_boost_options *options)
{
    return traits[options->objective].link;
}

double inverse_link(link_function link, double prediction)
{
    if (link == LINK_LOGISTIC)
        return exact_log(prediction / (1 - prediction));
    return link == LINK_EXP ? exact_log(prediction) : prediction;
}

/* NULL gives none. */
static risq_status read_reals(risq_context *context, const char *name, const char *text,
                              real_list *list)
{
    *list = (real_list){0};
    if (!text)
        return RISQ_OK;
    TRY(parse_reals(context, text, MOST_TREES, list));
    if (list->count == 0)
        return FAIL(context, RISQ_INVALID,
                    "%s must be a number or a list of up to %d, not \"%.100s\"", name, MOST_TREES,
                    text);
    return RISQ_OK;
}

static risq_status read_alphas(risq_context *context, const char *text, objective *goal)
{
    real_list *alphas = &goal->alphas;
    TRY(read_reals(context, "quantile_alpha", text, alphas));
    for (int32_t i = 0; i < alphas->count; i++)
        if (alphas->values[i] < 0 || alphas->values[i] > 1)
            return FAIL(context, RISQ_INVALID, "quantile_alpha must be from 0 to 1, not %.15g",
                        alphas->values[i]);
    if (alphas->count > 0)
        return UPLOAD(context, goal->loss.alphas, alphas->values, alphas->count);
    if (goal->loss.kind == LOSS_QUANTILE)
        return FAIL(context, RISQ_INVALID, "%s needs quantile_alpha, such as 0.5", goal->name);
    return RISQ_OK;
}

static risq_status read_base_scores(risq_context *context, const char *text, objective *goal)
{
    real_list *scores = &goal->base_scores;
    TRY(read_reals(context, "base_score", text, scores));
    for (int32_t i = 0; i < scores->count; i++) {
        double margin = inverse_link(goal->link, scores->values[i]);
        if (!(fabs(margin) <= FLT_MAX))
            return FAIL(context, RISQ_INVALID, "for %s, base_score must be %s, not %.15g",
                        goal->name,
                        goal->link == LINK_LOGISTIC ? "between 0 and 1"
                        : goal->link == LINK_EXP    ? "above 0"
                                                    : "within float32's range",
                        scores->values[i]);
        scores->values[i] = margin;
    }
    return RISQ_OK;
}

static risq_status count_outputs(risq_context *context, int32_t num_class, objective *goal)
{
    loss_kind kind = goal->loss.kind;
    if (kind == LOSS_SOFTMAX && num_class == 1)
        return FAIL(context, RISQ_INVALID, "%s needs a num_class of 2 or more", goal->name);
    if (kind != LOSS_SOFTMAX && kind != LOSS_CUSTOM && num_class > 1)
        return FAIL(context, RISQ_INVALID,
                    "num_class is %d, but %s has no classes to count. Leave it out, or use "
                    "multi:softprob.",
                    num_class, goal->name);
    goal->outputs = kind == LOSS_SOFTMAX    ? num_class
                    : kind == LOSS_QUANTILE ? goal->alphas.count
                                            : MAX(num_class, 1);
    return RISQ_OK;
}

/* The options' table allows both ends of each range. */
static risq_status check_open_ranges(risq_context *context, const risq_boost_options *options)
{
    if (options->subsample == 0)
        return FAIL(context, RISQ_INVALID, "subsample must be above 0");
    if (options->huber_slope == 0)
        return FAIL(context, RISQ_INVALID, "huber_slope must be above 0");
    if (options->tweedie_variance_power == 2)
        return FAIL(context, RISQ_INVALID,
                    "tweedie_variance_power must be below 2. For 2, use reg:gamma.");
    return RISQ_OK;
}

static bool weighs_positives(loss_kind kind)
{
    return kind == LOSS_LOGISTIC || kind == LOSS_SQUARED || kind == LOSS_GAMMA;
}

static void warn_of_unused(risq_context *context, const risq_boost_options *options,
                           const objective *goal)
{
    risq_boost_options usual;
    risq_boost_defaults(&usual, sizeof usual);
    loss_kind kind = goal->loss.kind;
    const char *metrics = options->eval_metric ? options->eval_metric : "";
    const struct {
        const char *name;
        bool is_set, is_used;
    } uses[] = {
        {"scale_pos_weight", options->scale_pos_weight != usual.scale_pos_weight,
         weighs_positives(kind)},
        {"huber_slope", options->huber_slope != usual.huber_slope,
         kind == LOSS_PSEUDO_HUBER || strstr(metrics, "mphe")},
        {"quantile_alpha", options->quantile_alpha != NULL,
         kind == LOSS_QUANTILE || strstr(metrics, "quantile")},
        {"tweedie_variance_power", options->tweedie_variance_power != usual.tweedie_variance_power,
         kind == LOSS_TWEEDIE || strstr(metrics, "tweedie")},
    };
    for (int i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].is_set && !uses[i].is_used)
            warn(context, "%s has no effect with the objective %s", uses[i].name, goal->name);
}

risq_status read_objective(risq_context *context, const risq_boost_options *options,
                           objective *read)
{
    int64_t chosen = options->objective;
    loss_kind kind = traits[chosen].loss;
    bool is_damped = kind == LOSS_POISSON && options->max_delta_step == 0;
    *read = (objective){
        .name = objective_names[chosen],
        .loss.kind = kind,
        .link = traits[chosen].link,
        .judged_link = kind == LOSS_LOGISTIC ? LINK_LOGISTIC : traits[chosen].link,
        .labels = traits[chosen].labels,
        .usual_metric = kind == LOSS_CUSTOM && options->num_class > 1 ? "" : traits[chosen].metric,
        .positive_weight = weighs_positives(kind) ? options->scale_pos_weight : 1,
        .max_delta_step = is_damped ? POISSON_MAX_DELTA_STEP : options->max_delta_step};
    read->loss.parameter = kind == LOSS_POISSON   ? bounded_exp(read->max_delta_step)
                           : kind == LOSS_TWEEDIE ? options->tweedie_variance_power
                                                  : options->huber_slope;
    TRY(check_open_ranges(context, options));
    TRY(read_alphas(context, options->quantile_alpha, read));
    TRY(read_base_scores(context, options->base_score, read));
    TRY(count_outputs(context, (int32_t)options->num_class, read));
    warn_of_unused(context, options, read);
    return RISQ_OK;
}

static risq_status check_own_labels(risq_context *context, objective *goal,
                                    const targets_view *view, const risq_column *labels)
{
    if (goal->loss.kind != LOSS_SOFTMAX)
        return goal->labels ? check_values(context, view, labels, goal->labels, NULL) : RISQ_OK;
    double largest;
    TRY(check_classes(context, view, labels, goal->outputs ? goal->outputs : MOST_TREES, &largest));
    if (!goal->outputs)
        goal->outputs = MAX((int32_t)largest + 1, 2);
    return RISQ_OK;
}

risq_status check_labels(risq_context *context, objective *goal, const risq_column *labels,
                         const risq_column *weights)
{
    targets_view view = view_of_targets(labels, weights);
    return locate(context, check_own_labels(context, goal, &view, labels), "%s", goal->name);
}
