/* Scorecards: the model kind "scorecard". It fits a logistic regression to the features' weights of
 * evidence (woe.h), and keeps the result as a table of points.
 *
 * A row's score is the base points plus, for each feature in turn, the points of its bin. Higher is
 * safer: score = base_score + pdo * log2(odds of good / base_odds). The model predicts from that
 * score, so whole points move its probabilities too. Its prediction is the probability of label 1,
 * bad, and its margin is the log-odds of that. A contribution is the margin that a feature adds,
 * against its mean over the training rows.
 *
 * The bins and all predictions have the same bits on any backend. The coefficients are repeatable,
 * as in linear.h. A positive one, which turns its feature's evidence round, gives a warning. */
#ifndef RISQ_SCORECARD_H
#define RISQ_SCORECARD_H

#include "risq/model.h"
#include "risq/woe.h"

RISQ_BEGIN

typedef struct risq_scorecard_options {
    size_t size;
    double base_score;    /* 600 */
    double base_odds;     /* 50: goods for each bad at the base score */
    double pdo;           /* 20: the points that double the odds */
    int64_t whole_points; /* 0; or 1 to round the table */

    /* As in risq_woe_options. */
    int64_t max_bins;
    double min_bin_size;
    double min_category_size;
    int64_t monotone;
    double smoothing;

    /* As in risq_logistic_options. */
    double C;
    double l1_ratio;
    double tol;
    int64_t max_iter;
} risq_scorecard_options;

RISQ_API void risq_scorecard_defaults(risq_scorecard_options *options, size_t size);

/* On the host: a row for the base points, and then one for each bin of each feature. The columns
 * are feature and bin (text), and count, bads, bad_rate, woe, iv and points (float64). */
RISQ_API risq_status risq_scorecard_table(risq_context *context, const risq_model *model,
                                          risq_frame **table);

/* The rows' scores in one column, or `by_feature` a column a feature and then the base points. It
 * is laid out and placed as by risq_model_evaluate. O(rows * features). */
RISQ_API risq_status risq_scorecard_points(risq_context *context, const risq_model *model,
                                           const risq_frame *features, bool by_feature,
                                           risq_frame **points);

/* Borrowed, with a count of 0 from another kind of model. The first gives the regression's
 * coefficient for each feature's WoE and then its intercept, before any rounding. */
RISQ_API const double *risq_scorecard_coefficients(const risq_model *model, int64_t *count);
RISQ_API const double *risq_scorecard_information_values(const risq_model *model, int64_t *count);

/* That the solver took. 0 for another kind of model. */
RISQ_API int64_t risq_scorecard_iterations(const risq_model *model);

RISQ_END

#endif
