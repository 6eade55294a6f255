/* The table of boosting's options. */
#include <float.h>

#include "bins/page.h"
#include "boost/objective.h"
#include "core/options.h"
#include "core/repeats.h"
#include "trees/frontier.h"

static const char *const grow_policies[] = {
    [RISQ_GROW_DEPTHWISE] = "depthwise", [RISQ_GROW_LOSSGUIDE] = "lossguide", NULL};

static const char *const sampling_methods[] = {
    [RISQ_SAMPLING_UNIFORM] = "uniform", [RISQ_SAMPLING_GRADIENT_BASED] = "gradient_based", NULL};

static const risq_option boost_options[] = {
    CHOICE_OPTION(risq_boost_options, objective, RISQ_OBJECTIVE_LOGISTIC, objective_names),
    INTEGER_OPTION(risq_boost_options, n_estimators, 100, 1, MOST_REPEATS),
    INTEGER_OPTION(risq_boost_options, max_depth, 6, 0, INT32_MAX),
    REAL_OPTION(risq_boost_options, learning_rate, 0.3, 0, DBL_MAX),
    INTEGER_OPTION(risq_boost_options, max_bin, 256, 2, MOST_BINS),
    REAL_OPTION(risq_boost_options, reg_lambda, 1, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, reg_alpha, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, gamma, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, min_child_weight, 1, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, scale_pos_weight, 1, 0, DBL_MAX),
    INTEGER_OPTION(risq_boost_options, random_state, 0, 0, INT64_MAX),
    INTEGER_OPTION(risq_boost_options, num_class, 0, 0, MOST_TREES),
    TEXT_OPTION(risq_boost_options, base_score),
    REAL_OPTION(risq_boost_options, huber_slope, 1, 0, DBL_MAX),
    TEXT_OPTION(risq_boost_options, quantile_alpha),
    REAL_OPTION(risq_boost_options, tweedie_variance_power, 1.5, 1, 2),
    CHOICE_OPTION(risq_boost_options, grow_policy, RISQ_GROW_DEPTHWISE, grow_policies),
    INTEGER_OPTION(risq_boost_options, max_leaves, 0, 0, INT32_MAX),
    REAL_OPTION(risq_boost_options, max_delta_step, 0, 0, DBL_MAX),
    REAL_OPTION(risq_boost_options, subsample, 1, 0, 1),
    CHOICE_OPTION(risq_boost_options, sampling_method, RISQ_SAMPLING_UNIFORM, sampling_methods),
    REAL_OPTION(risq_boost_options, colsample_bytree, 1, 0, 1),
    REAL_OPTION(risq_boost_options, colsample_bylevel, 1, 0, 1),
    REAL_OPTION(risq_boost_options, colsample_bynode, 1, 0, 1),
    TEXT_OPTION(risq_boost_options, monotone_constraints),
    TEXT_OPTION(risq_boost_options, interaction_constraints),
    INTEGER_OPTION(risq_boost_options, max_cat_to_onehot, 4, 1, INT32_MAX),
    INTEGER_OPTION(risq_boost_options, max_cat_threshold, 64, 1, INT32_MAX),
    TEXT_OPTION(risq_boost_options, eval_metric),
    INTEGER_OPTION(risq_boost_options, early_stopping_rounds, 0, 0, INT32_MAX),
};

const risq_option_table boost_option_table = {sizeof(risq_boost_options), COUNT_OF(boost_options),
                                              boost_options};

void risq_boost_defaults(risq_boost_options *options, size_t size)
{
    risq_options_defaults(&boost_option_table, options, size);
}
