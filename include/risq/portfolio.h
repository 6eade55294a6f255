/* Covariance, and the risk of a portfolio of positions or of loans. docs/portfolio.md gives the
 * rules.
 *
 * A matrix is a square frame of numbers, whose rows are in the order of its columns. Results are on
 * the device that the input was on. They repeat on one device with any number of threads, and
 * scenario i has the same random numbers on every device and whatever the number of scenarios. */
#ifndef RISQ_PORTFOLIO_H
#define RISQ_PORTFOLIO_H

#include "risq/frame.h"

RISQ_BEGIN

enum { RISQ_MOST_ASSETS = 8192 }; /* the side of a matrix */

typedef struct risq_covariance_options {
    size_t size;
    const char *method; /* "sample", "ewma" or "ledoit_wolf" */
    /* For "ewma": the weight of a row beside that of the next. NaN for 0.94. */
    double decay;
    int64_t min_periods; /* 2: a pair with fewer rows in common is null */
    bool correlation;    /* false. With true, a constant column's are null. */
} risq_covariance_options;

RISQ_API void risq_covariance_defaults(risq_covariance_options *options, size_t size);

/* Of the columns of `returns`, whose rows are in the order of time and may have nulls. `options`
 * and `shrinkage`, which gets Ledoit and Wolf's intensity or else 0, may be NULL.
 *
 * "sample" and "ewma" are unbiased, and take each pair over the rows that have both, so gaps can
 * leave a matrix that is not positive semi-definite. "ledoit_wolf" (Journal of Multivariate
 * Analysis 88, 2004) always gives one that is: it counts a gap as the column's mean, and stretches
 * the column to keep its variance.
 *
 * Method: one product of the centred values and their masks. Cost: O(rows * columns^2). */
RISQ_API risq_status risq_covariance(risq_context *context, const risq_frame *returns,
                                     const risq_covariance_options *options, double *shrinkage,
                                     risq_frame **matrix);

/* A positive semi-definite matrix with the same diagonal. A null off the diagonal counts as 0.
 *
 * Method: negative eigenvalues of the correlations become 0, and the diagonal is scaled back
 * (Rebonato and Jaeckel, 1999). Cost: O(columns^3), always on the host. */
RISQ_API risq_status risq_covariance_repair(risq_context *context, const risq_frame *matrix,
                                            risq_frame **repaired);

/* The distribution of a portfolio's loss. A gain is a negative loss. */
typedef struct risq_risk risq_risk;

typedef struct risq_risk_info {
    size_t size;
    double level;
    double value_at_risk;      /* the loss's quantile at that level, interpolated linearly */
    double expected_shortfall; /* the mean of the losses beyond that level */
    double expected_loss;
    double volatility; /* the loss's standard deviation */
    /* The standard errors of a simulation; otherwise NaN. */
    double value_at_risk_stderr;
    double expected_shortfall_stderr;
    int64_t scenarios; /* 0 for a formula */
} risq_risk_info;

RISQ_API void risq_risk_free(risq_risk *risk);

/* Valid as long as `risk` is. */
RISQ_API const risq_risk_info *risq_risk_describe(const risq_risk *risk);

/* A row for each position or loan: "expected_loss", "value_at_risk" and "expected_shortfall", which
 * add up to the portfolio's. They are Euler's: a position's own mean loss in the scenarios at the
 * quantile, and in those beyond it. */
RISQ_API risq_status risq_risk_contributions(risq_context *context, const risq_risk *risk,
                                             risq_frame **contributions);

/* The loss in each scenario, in their order. A formula has no rows. */
RISQ_API risq_status risq_risk_losses(risq_context *context, const risq_risk *risk,
                                      risq_column **losses);

typedef struct risq_value_at_risk_options {
    size_t size;
    const char *method; /* "historical", "normal" or "monte_carlo" */
    double level;       /* 0.99 */
    double horizon;     /* 1 period of the returns. Deviations grow with its square root. */
    /* Give one of these, with a column for each position. "historical" needs the returns, and
     * leaves out a row in which a position that is not 0 has none. The others take their sample
     * covariance. */
    const risq_frame *returns;
    const risq_frame *covariance;
    const risq_column *means; /* each position's mean return; NULL for 0. Not for "historical". */
    /* The rest is for "monte_carlo". */
    int64_t scenarios; /* 100,000 */
    uint64_t seed;
    /* INFINITY for normal returns. Over 2, they are Student's t with the same covariance. */
    double degrees_of_freedom;
} risq_value_at_risk_options;

RISQ_API void risq_value_at_risk_defaults(risq_value_at_risk_options *options, size_t size);

/* `positions` are amounts of money, negative for short ones.
 *
 * Cost: O(scenarios * positions), and for a matrix O(positions^3) on the host, to check it. The
 * formula of "normal" is on the host too.
 *
 * With workers (risq_context_options), "monte_carlo" is collective. All give the same arguments and
 * divide the scenarios, and each gets the bits that one process gets on the same kind of device. */
RISQ_API risq_status risq_value_at_risk(risq_context *context, const risq_column *positions,
                                        const risq_value_at_risk_options *options,
                                        risq_risk **risk);

/* Each column has a row for each loan, or one row for them all. */
typedef struct risq_credit_loss_options {
    size_t size;
    const risq_column *loss_given_default; /* a share of the exposure; NULL for 1 */
    /* From 0 to 1: the correlation of the assets of two such borrowers in one sector. Required. */
    const risq_column *correlation;
    /* NULL for one factor. Else the names of columns of `sector_correlation`. Integers are their
     * places, unless every name is an integer. */
    const risq_column *sectors;
    const risq_frame *sector_correlation; /* of the sectors' factors */
    double level;                         /* 0.999 */
    int64_t scenarios;                    /* 100,000 */
    uint64_t seed;
} risq_credit_loss_options;

RISQ_API void risq_credit_loss_defaults(risq_credit_loss_options *options, size_t size);

/* The loss from defaults in one period. A loan defaults if sqrt(correlation) times its sector's
 * factor, plus sqrt(1 - correlation) times its own, is below the normal quantile of its probability
 * (Vasicek, Risk 15, 2002). The expected loss is exact.
 *
 * Method: every loan in every scenario, and the worst scenarios again for the contributions. No
 * default is stored. Cost: O(scenarios * (loans + sectors^2)).
 *
 * Workers divide both passes, as they do the scenarios of risq_value_at_risk. */
RISQ_API risq_status risq_credit_loss(risq_context *context, const risq_column *exposures,
                                      const risq_column *default_probabilities,
                                      const risq_credit_loss_options *options, risq_risk **risk);

RISQ_END

#endif
