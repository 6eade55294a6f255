/* Gradient-boosted trees: the model kind "boost" of risq_model_fit.
 *
 * Trees grow level by level on histograms of binned features, with the second-order gain and leaf
 * values of Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (KDD 2016), whose
 * library's names, meanings and defaults the options have. The intercept is the best constant for
 * the labels. A tree costs O(rows * features * depth). */
#ifndef RISQ_TREES_H
#define RISQ_TREES_H

#include "risq/context.h"

RISQ_BEGIN

typedef enum risq_objective {
    RISQ_OBJECTIVE_LOGISTIC, /* "binary:logistic": labels of 0 or 1, predictions of probability */
    RISQ_OBJECTIVE_SQUARED   /* "reg:squarederror" */
} risq_objective;

typedef struct risq_boost_options {
    size_t size;
    int64_t objective;       /* a risq_objective; logistic */
    int64_t n_estimators;    /* trees; 100 */
    int64_t max_depth;       /* 0 for no limit; 6 */
    double learning_rate;    /* multiplies each leaf's value; 0.3 */
    int64_t max_bin;         /* bins a feature, of which one is for missing; up to 1,024; 256 */
    double reg_lambda;       /* L2 penalty on leaf values; 1 */
    double reg_alpha;        /* L1 penalty on leaf values; 0 */
    double gamma;            /* the least gain that a split must bring; 0 */
    double min_child_weight; /* the least sum of hessians on each side of a split; 1 */
    double scale_pos_weight; /* multiplies the weight of rows whose label is 1; 1 */
    int64_t random_state;    /* seeds the bins' sample and the gradients' rounding; 0 */
} risq_boost_options;

RISQ_API void risq_boost_defaults(risq_boost_options *options, size_t size);

RISQ_END

#endif
