/* Choosing features. Each function here that gives a selector gives a transformer of the kind
 * "select", whose result shares the kept columns' memory with its input.
 *
 * Its attribute "features" has a row for each input, with the columns rank (int32: 1 if it is
 * kept), score and p_value (null where there is none). "threshold" has the one value that scores
 * were compared with. "model" has the bytes of the model, for risq_model_from_bytes, or no rows. */
#ifndef RISQ_SELECTION_H
#define RISQ_SELECTION_H

#include "risq/transformer.h"

RISQ_BEGIN

/* Each feature is scored by itself, and the first three on the rows where it is not missing. */
typedef enum risq_feature_score {
    RISQ_SCORE_F_CLASSIF,         /* one-way analysis of variance; the labels number classes */
    RISQ_SCORE_F_REGRESSION,      /* the F of a straight line through the labels */
    RISQ_SCORE_VARIANCE,          /* of the population; needs no labels */
    RISQ_SCORE_INFORMATION_VALUE, /* by the default bins of woe.h; the only one that reads text */
    RISQ_SCORE_GIVEN              /* by the caller of risq_selector_fit */
} risq_feature_score;

/* Writes a score for each feature, and unless `p_values` is NULL the p-value of an F, or NaN. An
 * F takes no weights. O(rows * features), and for classes that again for every two of them. The
 * bits are the same on any backend. */
RISQ_API risq_status risq_feature_scores(risq_context *context, risq_feature_score score,
                                         const risq_examples *examples, double *scores,
                                         double *p_values);

/* Writes each feature's share of what a model of any kind relies on. The shares sum to 1 or are all
 * 0, and do not depend on the features' units. Boosted trees give their splits' mean gain, and
 * forests their impurity (trees.h). Linear models and scorecards give the standard deviation, over
 * the training rows, of what the feature adds to the margin. */
RISQ_API risq_status risq_model_importances(risq_context *context, const risq_model *model,
                                            double *values);

/* Which features are kept. A NaN score is the lowest. */
typedef enum risq_selector_method {
    RISQ_SELECT_VARIANCE,          /* a variance above `threshold` */
    RISQ_SELECT_K_BEST,            /* the `count` best scores; the last of a tie */
    RISQ_SELECT_PERCENTILE,        /* the best `percentile` percent of them */
    RISQ_SELECT_INFORMATION_VALUE, /* an information value of at least `threshold` */
    /* From the best score down, or in order if there are no labels or scores: each feature whose
     * Pearson correlation with every one kept so far is within +-threshold, and all text. A missing
     * value counts as its column's mean. O(rows * features^2); repeatable as in linear.h. */
    RISQ_SELECT_CORRELATION,
    /* An importance of at least the threshold, and at most `count` of those. */
    RISQ_SELECT_FROM_MODEL,
    /* Fits a model, drops its `step` least important features, and so on until `count` are left, or
     * with no count `share` of them (Guyon, Weston, Barnhill and Vapnik, Machine Learning 46). */
    RISQ_SELECT_RECURSIVE
} risq_selector_method;

/* What `threshold` is a multiple of, for RISQ_SELECT_FROM_MODEL. */
typedef enum risq_threshold_unit {
    RISQ_THRESHOLD_ONE,
    RISQ_THRESHOLD_MEAN, /* of the importances */
    RISQ_THRESHOLD_MEDIAN,
    RISQ_THRESHOLD_USUAL /* 10^-5 for a linear model with only an L1 penalty; else the mean */
} risq_threshold_unit;

/* What a model's features are weighed by: one of trees.h's importances, or else the usual one. That
 * is as in risq_model_importances, but a linear model that does not standardize gives the size of
 * its coefficients, as in scikit-learn. */
typedef enum risq_weighing {
    RISQ_WEIGH_AS_USUAL,
    RISQ_WEIGH_BY_WEIGHT,
    RISQ_WEIGH_BY_GAIN,
    RISQ_WEIGH_BY_COVER,
    RISQ_WEIGH_BY_TOTAL_GAIN,
    RISQ_WEIGH_BY_TOTAL_COVER,
    RISQ_WEIGH_BY_IMPURITY
} risq_weighing;

/* An option that the method has no use for must keep its default. */
typedef struct risq_selector_options {
    size_t size;
    int64_t method;     /* a risq_selector_method; variance */
    int64_t score;      /* a risq_feature_score; f_classif */
    double threshold;   /* 0 */
    int64_t unit;       /* a risq_threshold_unit; one */
    int64_t count;      /* -1 for no limit; -1 */
    double share;       /* 0.5 */
    double step;        /* 1. Below 1, it is a share of all the features. */
    int64_t importance; /* a risq_weighing; usual */
    double percentile;  /* 10 */
} risq_selector_options;

RISQ_API void risq_selector_defaults(risq_selector_options *options, size_t size);

/* For the methods that need no model. `scores` has one a feature if the score is RISQ_SCORE_GIVEN,
 * and is otherwise NULL. `p_values` may always be. */
RISQ_API risq_status risq_selector_fit(risq_context *context, const risq_selector_options *options,
                                       const risq_examples *examples, const double *scores,
                                       const double *p_values, risq_transformer **selector);

/* For RISQ_SELECT_FROM_MODEL. */
RISQ_API risq_status risq_selector_from_model(risq_context *context,
                                              const risq_selector_options *options,
                                              const risq_model *model, risq_transformer **selector);

/* For RISQ_SELECT_RECURSIVE, with a kind of model and its options as for risq_model_fit. The
 * examples are moved to the device once. The selector holds the model of the kept features. */
RISQ_API risq_status risq_selector_eliminate(risq_context *context,
                                             const risq_selector_options *options, const char *kind,
                                             const void *model_options,
                                             const risq_examples *examples,
                                             risq_transformer **selector);

RISQ_END

#endif
