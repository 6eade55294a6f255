/* Linear models: the kinds "linear" and "logistic" of risq_model_fit. The options have the names,
 * meanings and defaults of scikit-learn's.
 *
 * A model has a coefficient for each *term*. A number is one term, and a text is a 0/1 term for
 * each of its categories. A feature that is missing in some training rows has one more, which is 1
 * in those. Classes times terms may be at most RISQ_MOST_COEFFICIENTS.
 *
 * All arithmetic is in float64, on centred columns. Passes over the rows run on the context's
 * device, and the small system of equations that they leave is solved on the host. A fit has the
 * same bits run after run on one device; a fitted model's predictions, on every device.
 *
 * With workers (risq_context_options), a fit is collective. They add up each pass's sums, and all
 * end with one model, which differs from that of one process only by the rounding of those sums. */
#ifndef RISQ_LINEAR_H
#define RISQ_LINEAR_H

#include "risq/model.h"

RISQ_BEGIN

enum { RISQ_MOST_COEFFICIENTS = 8192 };

/* What becomes of a number that is null, NaN or infinite. */
typedef enum risq_missing_rule {
    /* "error". Live scoring, which must answer, takes the training mean. */
    RISQ_MISSING_ERROR,
    /* "indicator": the training mean, and a term of its own. */
    RISQ_MISSING_INDICATOR
} risq_missing_rule;

typedef enum risq_regression_method {
    /* "least_squares": of the best fits, the one whose coefficients have the least norm. */
    RISQ_LEAST_SQUARES,
    /* "ridge": the sum of squared errors + alpha |w|^2. */
    RISQ_RIDGE,
    /* "lasso": half their mean + alpha |w|_1. */
    RISQ_LASSO,
    /* "elastic_net": half their mean + alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2). */
    RISQ_ELASTIC_NET
} risq_regression_method;

typedef enum risq_sweep_order { RISQ_SWEEP_CYCLIC, RISQ_SWEEP_RANDOM } risq_sweep_order;

/* Method: the terms' covariances, then Cholesky's factors; or, where columns are nearly collinear,
 * eigenvectors and two rounds of refinement on the rows. With an L1 penalty or `positive`,
 * coordinate descent (Friedman, Hastie and Tibshirani, J. Stat. Software 33, 2010), finished by an
 * exact solution on the terms that it keeps. Cost: O(rows * terms^2 + terms^3).
 *
 * An alpha, l1_ratio or cutoff that the method has no use for must keep its default. */
typedef struct risq_linear_options {
    size_t size;
    int64_t method;        /* a risq_regression_method; least squares */
    double alpha;          /* 1 */
    double l1_ratio;       /* 0.5 */
    int64_t fit_intercept; /* 1 */
    int64_t positive;      /* 1: no coefficient is negative; 0 */
    /* For least squares, a singular value of the standardised terms counts as 0 below this share of
     * the largest, or below 10^-7 of it; 10^-6. */
    double cutoff;
    /* Descent ends when no term's slope is off by this share of its L1 penalty; 10^-4. */
    double tol;
    int64_t max_iter;     /* sweeps of descent; 1000 */
    int64_t selection;    /* a risq_sweep_order; cyclic */
    int64_t random_state; /* of that order; 0 */
    int64_t standardize;  /* 1: the penalty is on numbers scaled to a deviation of 1; 0 */
    int64_t missing;      /* a risq_missing_rule; error */
} risq_linear_options;

RISQ_API void risq_linear_defaults(risq_linear_options *options, size_t size);

/* As risq_model_fit for "linear", with an output for each column of `labels`, which takes the
 * place of the examples' own. */
RISQ_API risq_status risq_linear_fit_many(risq_context *context, const risq_linear_options *options,
                                          const risq_examples *examples, const risq_frame *labels,
                                          risq_model **model);

/* Minimises C * the sum of log losses + l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2. Intercepts have
 * no penalty. More than two classes get a softmax, with an output each.
 *
 * Method: proximal Newton steps (Lee, Sun and Saunders, SIAM J. Optimization 24, 2014). Gradients
 * are of all the rows. Curvature comes from a sample of them, and is kept from step to step, while
 * that is enough. Cost of a step: O(rows * terms * classes + (terms * classes)^3), and at worst
 * O(rows * (terms * classes)^2). */
typedef struct risq_logistic_options {
    size_t size;
    int64_t num_class;     /* above every label; 2 */
    double C;              /* infinity for no penalty; 1 */
    double l1_ratio;       /* 0 */
    int64_t fit_intercept; /* 1 */
    /* NULL, "balanced", or a weight for each class: "1,20". */
    const char *class_weight;
    /* It ends when a step would lower the mean loss by less than tol^2; 10^-4. */
    double tol;
    int64_t max_iter;     /* steps; 100 */
    int64_t random_state; /* of the samples; 0 */
    int64_t standardize;  /* as above; 0 */
    int64_t missing;      /* a risq_missing_rule; error */
} risq_logistic_options;

RISQ_API void risq_logistic_defaults(risq_logistic_options *options, size_t size);

enum { RISQ_TERM_VALUE = -1, RISQ_TERM_MISSING = -2 };

typedef struct risq_linear_term {
    int32_t feature;
    int32_t category; /* its place in risq_model_categories, or one of the two above */
} risq_linear_term;

/* What a fit found. The arrays are borrowed from the model. Set `size` before the call. */
typedef struct risq_linear_description {
    size_t size;
    int64_t term_count;
    const risq_linear_term *terms;
    const double *means; /* of each term, in training */
    const double *deviations;
    const double *coefficients; /* [output][term], in the features' own units */
    const double *intercepts;   /* this and the next two: one an output */
    const int32_t *iterations;
    const double *dual_gaps; /* with an L1 penalty, of a regression; else 0 */
    int64_t rank;            /* of the centred terms, for least squares; else -1 */
} risq_linear_description;

RISQ_API risq_status risq_linear_describe(risq_context *context, const risq_model *model,
                                          risq_linear_description *fit);

RISQ_END

#endif
