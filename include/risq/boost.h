/* Gradient-boosted trees: the model kind "boost" of risq_model_fit, and a booster that fits the
 * same models a few rounds at a time.
 *
 * Trees grow on histograms of binned features, with the second-order gain and leaf values of Chen
 * and Guestrin, "XGBoost: A Scalable Tree Boosting System" (KDD 2016), whose library's names,
 * meanings and defaults the options have. A tree costs O(rows * features * depth). */
#ifndef RISQ_BOOST_H
#define RISQ_BOOST_H

#include "risq/model.h"

RISQ_BEGIN

typedef enum risq_objective {
    RISQ_OBJECTIVE_LOGISTIC,      /* "binary:logistic": labels of 0 or 1 */
    RISQ_OBJECTIVE_SQUARED,       /* "reg:squarederror" */
    RISQ_OBJECTIVE_SOFTPROB,      /* "multi:softprob": classes numbered from 0, an output each */
    RISQ_OBJECTIVE_SOFTMAX,       /* "multi:softmax": the same; ask it for RISQ_OUTPUT_CLASS */
    RISQ_OBJECTIVE_ABSOLUTE,      /* "reg:absoluteerror" */
    RISQ_OBJECTIVE_PSEUDO_HUBER,  /* "reg:pseudohubererror" */
    RISQ_OBJECTIVE_QUANTILE,      /* "reg:quantileerror": an output for each quantile_alpha */
    RISQ_OBJECTIVE_POISSON,       /* "count:poisson": labels of 0 or more */
    RISQ_OBJECTIVE_TWEEDIE,       /* "reg:tweedie": labels of 0 or more */
    RISQ_OBJECTIVE_GAMMA,         /* "reg:gamma": labels above 0 */
    RISQ_OBJECTIVE_SOFT_LOGISTIC, /* "reg:logistic": labels from 0 to 1 */
    RISQ_OBJECTIVE_LOGIT_RAW,     /* "binary:logitraw": the same, predicting log odds */
    RISQ_OBJECTIVE_CUSTOM         /* "custom": every round is a risq_booster_step */
} risq_objective;

typedef enum risq_grow_policy {
    RISQ_GROW_DEPTHWISE, /* "depthwise": level by level */
    RISQ_GROW_LOSSGUIDE  /* "lossguide": the split that gains most comes first */
} risq_grow_policy;

typedef enum risq_sampling_method {
    RISQ_SAMPLING_UNIFORM,       /* "uniform" */
    RISQ_SAMPLING_GRADIENT_BASED /* "gradient_based": by the size of a row's gradient, reweighted */
} risq_sampling_method;

/* Each comment ends with the default. Texts are NULL by default. */
typedef struct risq_boost_options {
    size_t size;
    int64_t objective;       /* a risq_objective; logistic */
    int64_t n_estimators;    /* rounds of risq_model_fit, each a tree an output; 100 */
    int64_t max_depth;       /* 0 for no limit; 6 */
    double learning_rate;    /* multiplies each leaf's value; 0.3 */
    int64_t max_bin;         /* bins a feature, of which one is for missing; up to 1,024; 256 */
    double reg_lambda;       /* L2 penalty on leaf values; 1 */
    double reg_alpha;        /* L1 penalty on leaf values; 0 */
    double gamma;            /* the least gain that a split must bring; 0 */
    double min_child_weight; /* the least sum of hessians on each side of a split; 1 */
    double scale_pos_weight; /* multiplies the weight of rows whose label is 1; 1 */
    int64_t random_state;    /* seeds the samples and the gradients' rounding; 0 */

    int64_t num_class;             /* outputs of softmax (0: as the labels need) or of custom; 0 */
    const char *base_score;        /* the prediction before any tree, or a list; NULL to estimate */
    double huber_slope;            /* 1 */
    const char *quantile_alpha;    /* "0.5" or "0.1, 0.5, 0.9" */
    double tweedie_variance_power; /* from 1 to below 2; 1.5 */

    int64_t grow_policy;      /* a risq_grow_policy; depthwise */
    int64_t max_leaves;       /* 0 for no limit; 0 */
    double max_delta_step;    /* bounds a leaf before the rate; 0 for none, or 0.7 for Poisson; 0 */
    double subsample;         /* the share of rows that a tree sees; 1 */
    int64_t sampling_method;  /* a risq_sampling_method; uniform */
    double colsample_bytree;  /* the share of features that a tree may use; 1 */
    double colsample_bylevel; /* the share of those that a level may use; 1 */
    double colsample_bynode;  /* the share of those that a node may use; 1 */

    const char *monotone_constraints;    /* "(1, 0, -1)" or "income: 1, `odd name`: -1" */
    const char *interaction_constraints; /* "[[0, 1], [income, `odd name`]]" */
    int64_t max_cat_to_onehot;           /* with fewer categories, a split takes out just one; 4 */
    int64_t max_cat_threshold;           /* the most categories that a split takes out; 64 */

    /* These two are for a booster that watches a set. */
    const char *eval_metric;       /* "logloss, auc"; "" for none; NULL for the objective's own */
    int64_t early_stopping_rounds; /* by the last metric on the last set; 0 for never; 0 */
} risq_boost_options;

RISQ_API void risq_boost_defaults(risq_boost_options *options, size_t size);

/* Keeps its rows on the device that its context chose, and is used only with that context. After a
 * call that was cancelled or refused, it can go on. After any other failure in a round, it can
 * only give the model of the rounds before. */
typedef struct risq_booster risq_booster;

/* `options` is NULL for the defaults. `earlier` is NULL, or a boost model to go on from: n rounds
 * and then m give the model that n + m give. It writes no checkpoints.
 *
 * Workers, as for risq_model_fit, must make all of a booster's calls together, and each must watch
 * the whole of every evaluation set. */
RISQ_API risq_status risq_booster_create(risq_context *context, const risq_boost_options *options,
                                         const risq_examples *training, const risq_model *earlier,
                                         risq_booster **booster);

/* Adds an evaluation set, before the first round; NULL for the training rows themselves. Sets are
 * numbered from 0. Metrics are computed on the device after each round. */
RISQ_API risq_status risq_booster_watch(risq_context *context, risq_booster *booster,
                                        const risq_examples *examples);

/* Up to `rounds` more; fewer if early stopping ends it. Reports progress, and can be cancelled. */
RISQ_API risq_status risq_booster_run(risq_context *context, risq_booster *booster, int64_t rounds);

/* One round on the caller's own gradients and hessians, with any weights already applied: a column
 * an output, and a row for each training row. They must be finite where the weight is positive. A
 * negative hessian counts as 0, with a warning. */
RISQ_API risq_status risq_booster_step(risq_context *context, risq_booster *booster,
                                       const risq_frame *gradients, const risq_frame *hessians);

/* RISQ_OUTPUT_MARGIN or RISQ_OUTPUT_PREDICTION, as risq_model_evaluate would give now, for a set or
 * with -1 for the training rows, on the device that the set's features were on. O(rows). */
RISQ_API risq_status risq_booster_evaluate(risq_context *context, const risq_booster *booster,
                                           int64_t set, risq_output output, risq_frame **result);

/* For the rounds to come. */
RISQ_API risq_status risq_booster_set_rate(risq_context *context, risq_booster *booster,
                                           double learning_rate);

/* These two count the earlier model's rounds too. The best is numbered from 0, and is -1 without
 * early stopping. */
RISQ_API int64_t risq_booster_rounds(const risq_booster *booster);
RISQ_API int64_t risq_booster_best_round(const risq_booster *booster);
RISQ_API bool risq_booster_has_stopped(const risq_booster *booster);

/* Borrowed: the metrics' names. */
RISQ_API const char *const *risq_booster_metrics(const risq_booster *booster, int64_t *count);

/* Borrowed until the next round: `count` values, as [this booster's round][set][metric]. */
RISQ_API const double *risq_booster_history(const risq_booster *booster, int64_t *count);

/* The model of the rounds before `end_round`, or with 0 of all so far. */
RISQ_API risq_status risq_booster_model(risq_context *context, const risq_booster *booster,
                                        int64_t end_round, risq_model **model);

RISQ_API void risq_booster_free(risq_booster *booster);

RISQ_END

#endif
