/* How good predictions are. */
#ifndef RISQ_METRICS_H
#define RISQ_METRICS_H

#include "risq/frame.h"

RISQ_BEGIN

typedef enum risq_metric {
    /* These three judge an order. They need labels of both 0 and 1. Tied scores are one step. */
    RISQ_AUC,               /* the area under the ROC curve */
    RISQ_AVERAGE_PRECISION, /* the sum of each step in recall times its precision */
    RISQ_KS,                /* the widest gap between the two classes' score distributions */
    /* Needs labels of 0 or 1 and probabilities, which it holds 2^-52 away from both ends. */
    RISQ_LOG_LOSS,
    RISQ_RMSE,
    RISQ_MAE,
    /* Judges an order: the area under the precision-recall curve, interpolated as by Davis and
     * Goadrich (ICML 2006). */
    RISQ_PR_AUC,
    RISQ_ERROR_RATE,       /* for labels of 0 or 1, where a score above 0.5 stands for 1 */
    RISQ_RMSLE,            /* the RMSE of log(1 + x), for labels and scores above -1 */
    RISQ_MAPE,             /* the mean of |error / label|, for labels that are not 0 */
    RISQ_POISSON_LOG_LOSS, /* the negative log-likelihood; labels and scores of 0 or more */
    RISQ_GAMMA_LOG_LOSS,   /* the same for a gamma distribution of shape 1 */
    RISQ_GAMMA_DEVIANCE,   /* as XGBoost's, which adds 10^-6 to labels and scores */
    RISQ_GINI,             /* 2 AUC - 1 */
    RISQ_WEIGHTED_AUC,     /* of each class against the rest, averaged by the classes' weights */
    RISQ_BRIER,            /* the mean squared error of probabilities */
    RISQ_MSE,
    RISQ_R2, /* for constant labels, 1 if they are predicted exactly and else 0 */
    /* The rest judge decisions: a score above 0.5 stands for 1, and of several the highest wins.
     * A ratio of 0 to 0 counts as 0. */
    RISQ_ACCURACY,
    RISQ_BALANCED_ACCURACY, /* the mean recall of the classes that the labels hold */
    RISQ_PRECISION,         /* of class 1, as are the next two */
    RISQ_RECALL,
    RISQ_F1,
    RISQ_MACRO_PRECISION, /* the mean over the classes that are labels or decisions */
    RISQ_MACRO_RECALL,
    RISQ_MACRO_F1,
    RISQ_WEIGHTED_F1
} risq_metric;

/* scikit-learn's scoring name if it has this metric, without "neg_": "roc_auc", "log_loss". NULL if
 * there is no such metric. */
RISQ_API const char *risq_metric_name(risq_metric metric);

/* By that name, which for a loss may start with "neg_". The error suggests the nearest name. */
RISQ_API risq_status risq_metric_find(risq_context *context, const char *name, risq_metric *metric);

/* Whether less is better. */
RISQ_API bool risq_metric_is_loss(risq_metric metric);

/* The columns may be on any device. `weights` is NULL for all 1. The value does not depend on the
 * device, the thread count or the order of the rows.
 *
 * Method: weights and terms are rounded once to fixed point and summed as integers.
 * Cost: O(rows), with one radix sort for the metrics of an order. */
RISQ_API risq_status risq_metric_compute(risq_context *context, risq_metric metric,
                                         const risq_column *labels, const risq_column *scores,
                                         const risq_column *weights, double *value);

/* Several metrics at once, with one sort a column. `scores` has one column, or one for each
 * class, which the labels number from 0. With three or more, a metric of an order is the mean of
 * each class's against the rest. Such a metric is NaN, and not an error, if a class has no rows. */
RISQ_API risq_status risq_metric_compute_many(risq_context *context, const risq_metric *metrics,
                                              int64_t count, const risq_column *labels,
                                              const risq_frame *scores, const risq_column *weights,
                                              double *values);

/* The area under the ROC curve up to a false positive rate in (0, 1], rescaled as by McClish (1989)
 * so that chance gives 0.5 and a perfect order 1. NaN if a class has no rows. */
RISQ_API risq_status risq_partial_auc(risq_context *context, const risq_column *labels,
                                      const risq_column *scores, const risq_column *weights,
                                      double most_false_rate, double *value);

/* The weighted variance of the labels, by which R2 divides. */
RISQ_API risq_status risq_label_variance(risq_context *context, const risq_column *labels,
                                         const risq_column *weights, double *variance);

/* The mean of a metric's values for several outputs or classes. `weights` is NULL for all 1; the
 * labels' variances, or the classes' `labelled`, give the usual weighted averages. NaN if a value
 * is, or if the weights sum to 0. */
RISQ_API double risq_metric_average(const double *values, const double *weights, int64_t count);

/* ---- Predicted classes ----
 *
 * Labels and predictions are whole numbers, times or texts, and none is missing. `classes` lists
 * those of interest, in any order. Method: integer sums of weights. Cost: O(rows log classes). */

/* The classes that either column holds, ascending, on the host. */
RISQ_API risq_status risq_classes_among(risq_context *context, const risq_column *labels,
                                        const risq_column *predicted, risq_column **classes);

typedef enum risq_normalization {
    RISQ_NORMALIZE_NONE,
    RISQ_NORMALIZE_BY_LABEL,
    RISQ_NORMALIZE_BY_PREDICTION,
    RISQ_NORMALIZE_BY_ALL
} risq_normalization;

enum { RISQ_MOST_CONFUSED_CLASSES = 8192 };

/* Writes the weights to `cells`, [label][prediction] on the host. Other classes' rows are left out.
 */
RISQ_API risq_status risq_confusion_matrix(risq_context *context, const risq_column *labels,
                                           const risq_column *predicted, const risq_column *weights,
                                           const risq_column *classes,
                                           risq_normalization normalization, double *cells);

/* Weights of rows. */
typedef struct risq_class_count {
    double labelled;
    double predicted;
    double correct; /* both */
} risq_class_count;

/* Writes a count for each class, on the host. */
RISQ_API risq_status risq_classes_count(risq_context *context, const risq_column *labels,
                                        const risq_column *predicted, const risq_column *weights,
                                        const risq_column *classes, risq_class_count *counts);

typedef enum risq_class_averaging {
    RISQ_AVERAGE_MICRO,   /* the ratio of the summed counts */
    RISQ_AVERAGE_MACRO,   /* the mean of the classes' ratios */
    RISQ_AVERAGE_WEIGHTED /* the same, weighted by `labelled` */
} risq_class_averaging;

/* RISQ_PRECISION, RISQ_RECALL or RISQ_F1 over so many classes. A ratio of 0 to 0 counts as
 * `undefined`, and is left out of a mean if that is NaN. NaN for any other metric. */
RISQ_API double risq_class_score(const risq_class_count *counts, int64_t count, risq_metric metric,
                                 risq_class_averaging average, double undefined);

/* ---- Curves ----
 *
 * Labels are 0 or 1, and a higher score stands for 1. Rows of weight 0 are as if absent. A result
 * is a frame of float64 on the device of the scores, in which a ratio of 0 to 0 is NaN.
 * Method: one radix sort, and integer prefix sums of each class's weights. Cost: O(rows). */

/* threshold, false_positive_rate and true_positive_rate of the rule "score >= threshold": first for
 * infinity, and then for each distinct score, descending. With `thinned`, a point is left out if
 * the steps to it and from it are the same. */
RISQ_API risq_status risq_roc_curve(risq_context *context, const risq_column *labels,
                                    const risq_column *scores, const risq_column *weights,
                                    bool thinned, risq_frame **curve);

/* threshold, precision and recall: for each distinct score, ascending, and last for infinity, with
 * a precision of 1 and a recall of 0. With no positives the other recalls are 1. With `thinned`, a
 * point is left out if both of its neighbours have its recall. */
RISQ_API risq_status risq_precision_recall_curve(risq_context *context, const risq_column *labels,
                                                 const risq_column *scores,
                                                 const risq_column *weights, bool thinned,
                                                 risq_frame **curve);

enum { RISQ_MOST_BANDS = 100000 }; /* of the tables below */

/* Cuts the rows, highest score first, into `bands` bands. They end at the given ascending shares of
 * the weight, in (0, 1], or are equal if `shares` is NULL. Rows that tie at a cut are on both
 * sides, in proportion. A row for each band:
 *
 *   share, threshold                  where it ends, and the lowest score in it
 *   weight, positives, rate, lift     of the band; lift is its rate over that of all rows
 *   precision, recall, false_positive_rate, cumulative_lift, ks     of all rows down to its end */
RISQ_API risq_status risq_gains_table(risq_context *context, const risq_column *labels,
                                      const risq_column *scores, const risq_column *weights,
                                      const double *shares, int64_t bands, risq_frame **table);

/* predicted (the mean probability), observed (the share of positives) and weight, for each bin that
 * has rows. Bins are equally wide or, `by_quantile`, equally heavy, and hold their upper edge. */
RISQ_API risq_status risq_calibration_curve(risq_context *context, const risq_column *labels,
                                            const risq_column *scores, const risq_column *weights,
                                            int64_t bins, bool by_quantile, risq_frame **curve);

/* Who is looked at. Zeros, but for the size and k, are the defaults. */
typedef struct risq_top_k {
    size_t size;
    double k; /* places; a row takes as many as it weighs */
    /* NULL, or each row's day: there are k places a day. A time stands for its date. */
    const risq_column *days;
    /* NULL, or each row's card. A card's rows of one day then count as one, with the highest of
     * their scores, labels and weights. */
    const risq_column *cards;
    /* A card that was positive in one day's top k is left out of the later days. If it had a part
     * of a place, that part of it is. */
    bool skips_caught;
} risq_top_k;

/* The positives in the top k, over k; with days, the mean of theirs. Rows that tie at the cut share
 * the places that are left. `by_day`, unless it is NULL, gets the columns day (if there are days)
 * and precision. Source: Le Borgne et al., Reproducible Machine Learning for Credit Card Fraud
 * Detection (2022). Cost: O(rows), and with `skips_caught` a few launches a day. */
RISQ_API risq_status risq_precision_at_k(risq_context *context, const risq_column *labels,
                                         const risq_column *scores, const risq_column *weights,
                                         const risq_top_k *top, double *value, risq_frame **by_day);

/* ---- The population stability index ----
 *
 * The sum over bins of (actual - expected) ln(actual / expected), for shares of the weight that are
 * first raised to 0.0001. Results are on the host, and `weights` may be NULL. */

/* The bins of every column of `expected`, which is all that a later comparison needs of it. It has
 * a row a bin, with each column's together, in the columns feature, kind, upper, category and
 * expected (the share). The kinds are:
 *
 *   "range"      numbers above the previous `upper` and up to this one; the last is infinity
 *   "category"   one of a text column's 256 commonest values
 *   "other"      any other text
 *   "missing"    null or NaN; always a column's last bin
 *
 * Numbers are read as float32 and cut at the quantiles for `bins` bins, 2 to 1000. A value that is
 * several of them gets a bin to itself.
 *
 * Method: many columns to one radix sort. Cost: O(cells). */
RISQ_API risq_status risq_psi_baseline(risq_context *context, const risq_frame *expected,
                                       const risq_column *weights, int64_t bins,
                                       risq_frame **baseline);

/* Matches the columns of `actual` to a baseline's features by name. `index` gets a row a feature:
 * feature and psi. `by_bin`, unless it is NULL, gets the baseline with the columns actual and psi.
 * Cost: O(cells log bins). */
RISQ_API risq_status risq_psi_compare(risq_context *context, const risq_frame *baseline,
                                      const risq_frame *actual, const risq_column *weights,
                                      risq_frame **index, risq_frame **by_bin);

RISQ_END

#endif
