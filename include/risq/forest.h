/* Forests: the model kinds "forest" and "isolation" of risq_model_fit. The options have the names,
 * meanings and defaults of scikit-learn's.
 *
 * A *size* is a text: digits alone are a count ("5"), and any other number is a share of the rows
 * or features ("0.5", "1.0"). NULL is the option's default. */
#ifndef RISQ_FOREST_H
#define RISQ_FOREST_H

#include "risq/model.h"

RISQ_BEGIN

typedef enum risq_criterion {
    /* Labels are classes numbered from 0, and predictions are their shares. */
    RISQ_CRITERION_GINI,     /* "gini" */
    RISQ_CRITERION_ENTROPY,  /* "entropy" */
    RISQ_CRITERION_LOG_LOSS, /* "log_loss": the same trees as entropy */
    /* Predictions are means. */
    RISQ_CRITERION_SQUARED_ERROR, /* "squared_error" */
    RISQ_CRITERION_FRIEDMAN_MSE,  /* "friedman_mse": the same trees as squared error */
    RISQ_CRITERION_POISSON        /* "poisson": labels must not be negative */
} risq_criterion;

/* Breiman, "Random Forests" (Machine Learning 45, 2001), on histograms of binned features.
 * A tree costs O(rows * features * depth). */
typedef struct risq_forest_options {
    size_t size;
    int64_t criterion;               /* a risq_criterion; gini */
    int64_t n_classes;               /* above every label of a classifier; 2 */
    int64_t n_estimators;            /* trees; 100 */
    int64_t max_depth;               /* 0 for no limit; 0 */
    const char *min_samples_split;   /* a size: the distinct rows that a split needs; "2" */
    const char *min_samples_leaf;    /* a size: the distinct rows that a leaf needs; "1" */
    double min_weight_fraction_leaf; /* the share of its tree's weight that a leaf needs; 0 */
    /* Tried at each node: a size, "sqrt" or "log2". "sqrt" for a classifier, and otherwise all. */
    const char *max_features;
    int64_t max_leaf_nodes;       /* the best splits come first; 0 for no limit; 0 */
    double min_impurity_decrease; /* times the node's share of the weight; 0 */
    /* 1: a tree sees rows drawn with replacement, each with a chance in proportion to its weight.
     * 0: it sees all the rows, with their weights. 1. */
    int64_t bootstrap;
    const char *max_samples; /* a size: the draws, as a share of the total weight; one a row */
    /* "balanced", "balanced_subsample", or a weight for each class in turn: "1,20". None. */
    const char *class_weight;
    double ccp_alpha;          /* prunes what removes no more impurity than this a leaf; 0 */
    const char *monotonic_cst; /* 1 rising, -1 falling: "(1,0,-1)" or "income: 1". None. */
    int64_t max_bin;           /* bins a feature, of which one is for missing; up to 1,024; 256 */
    int64_t random_state;      /* 0 */
} risq_forest_options;

RISQ_API void risq_forest_defaults(risq_forest_options *options, size_t size);

/* Liu, Ting and Zhou, "Isolation Forest" (ICDM 2008). It needs no labels. Its prediction is their
 * anomaly score, from 0 to 1 and higher for a row that fewer random splits set apart.
 * A tree costs O(max_samples * log max_samples). */
typedef struct risq_isolation_options {
    size_t size;
    int64_t n_estimators;    /* trees; 100 */
    const char *max_samples; /* a size: the rows that a tree sees; "auto", which is up to 256 */
    double contamination; /* the share of training rows to call outliers; 0 for scores over 0.5 */
    const char *max_features; /* a size: the features that a tree sees; "1.0" */
    int64_t bootstrap;        /* 1 to draw rows with replacement; 0 */
    int64_t random_state;     /* 0 */
} risq_isolation_options;

RISQ_API void risq_isolation_defaults(risq_isolation_options *options, size_t size);

/* A model of either kind with the trees of `earlier` and as many more as make n_estimators.
 * `options` is that kind's struct. With the same examples and options, it is the model that one
 * fit would give. A "forest" must keep its criterion, n_classes and random_state. */
RISQ_API risq_status risq_forest_extend(risq_context *context, const risq_model *earlier,
                                        const void *options, const risq_examples *examples,
                                        risq_model **model);

/* Predicts each of the examples that a "forest" was fitted on by the trees that did not draw it.
 * A row that every tree drew gets zeros, and there is a warning.
 *
 * `predictions` has a column for each class, or one of values. `choices` is the number of each
 * row's likeliest class, as int64, or NULL from a regressor. Both are on the device that the
 * features are on. `score` is the accuracy or R^2 over the rows of positive weight, unweighted. */
RISQ_API risq_status risq_forest_out_of_bag(risq_context *context, const risq_model *model,
                                            const risq_examples *examples, double *score,
                                            risq_frame **predictions, risq_column **choices);

/* An "isolation" model's results as scikit-learn states them. */
typedef enum risq_isolation_output {
    RISQ_ISOLATION_SCORE,    /* minus the anomaly score */
    RISQ_ISOLATION_DECISION, /* that less the offset, so negative for an outlier */
    RISQ_ISOLATION_LABEL     /* int64: -1 for an outlier, and otherwise 1 */
} risq_isolation_output;

/* The result is on the device that `features` are on. */
RISQ_API risq_status risq_isolation_evaluate(risq_context *context, const risq_model *model,
                                             const risq_frame *features,
                                             risq_isolation_output output, risq_column **result);

/* The score below which a row is an outlier, and the rows that the last tree saw. NaN and 0 for
 * another kind of model. */
RISQ_API double risq_isolation_offset(const risq_model *model);
RISQ_API int64_t risq_isolation_samples(const risq_model *model);

RISQ_END

#endif
