/* Prices and Greeks of options. docs/options.md defines the columns and the methods.
 *
 * A book is a frame with a row for each option. These columns are read:
 *
 *   type, spot, strike, rate, dividend, vol, maturity     "call" or "put"; years; continuous rates
 *   kind, style                                           by default "vanilla" and "european"
 *   exercises_per_year                                    American and Bermudan options
 *   barrier_type, barrier, rebate, running_extreme        barriers and lookbacks
 *   fixings, first_fixing                                 null for a path watched continuously
 *   v0, kappa, theta, vol_of_vol, rho                     Heston's model, in place of vol
 *   weights                                               baskets
 *
 * A result is a new frame, which the caller frees, on the book's device. It is the same on every
 * run and with any number of threads. Devices agree but for rounding. */
#ifndef RISQ_PRICING_H
#define RISQ_PRICING_H

#include "risq/frame.h"

RISQ_BEGIN

enum { RISQ_MOST_STEPS = 100000, RISQ_MOST_EXERCISES = 2000, RISQ_MOST_BASKET_ASSETS = 256 };

/* The names above, and "price"; and those of them whose values are text. */
RISQ_API const char *const *risq_book_columns(int64_t *count);
RISQ_API const char *const *risq_book_text_columns(int64_t *count);

typedef struct risq_pricing_options {
    size_t size;
    /* "analytic": Black and Scholes's formula, for European vanilla options only. "monte_carlo".
     * "auto", the default: the formula where it applies. */
    const char *method;
    /* One row, whose values stand for columns of the book. NULL for none. */
    const risq_frame *constants;
    /* For baskets: a row for each asset, with its spot, dividend, vol or Heston's parameters, and
     * columns of weights; and the square matrix of their correlations. Its columns are
     * matched to the assets' column "name", or if either has no names are in their order. */
    const risq_frame *assets;
    const risq_frame *correlation;

    int64_t paths; /* 100,000, counting mirror images; rounded up to whole samples */
    int64_t steps; /* in a path that is not exact at its dates alone; 0 chooses for each option */
    int64_t training_paths; /* that fit an exercise rule; 0 chooses */
    uint64_t seed;          /* 0 */
    risq_type dtype;        /* of paths: RISQ_FLOAT32, or RISQ_FLOAT64. Sums are float64. */
    bool antithetic;        /* true */
    bool control_variate;   /* true */
    bool sobol;             /* false */
    bool greeks;            /* true */
} risq_pricing_options;

RISQ_API void risq_pricing_defaults(risq_pricing_options *options, size_t size);

/* "price" and "stderr", and with `greeks` "delta", "gamma", "vega", "theta", "rho" and
 * "dividend_rho", each per 1.00 of change. `options` may be NULL. Path i has the same random
 * numbers for every option, number of paths and device.
 *
 * Method: exact lognormal steps, or Andersen's quadratic-exponential scheme; the Brownian bridge
 * between steps for barriers and extremes; Longstaff and Schwartz's regression, on paths of its
 * own, for early exercise. Greeks are differences over the same random numbers.
 * Cost: O(rows * paths * steps), times assets^2 for a basket. Only training paths are stored.
 *
 * With workers (risq_context_options), all give the same arguments and divide the paths, those of
 * training too. Each gets the bits that one process gets on the same kind of device. */
RISQ_API risq_status risq_book_price(risq_context *context, const risq_frame *book,
                                     const risq_pricing_options *options, risq_frame **result);

/* "vol", at which each European vanilla option is worth its column "price". It is null where the
 * price is null; and, with a warning, where no volatility gives it. `constants` is as above.
 *
 * Method: Halley's, within a bracket, on the logarithm of the price's distance from its nearer
 * bound. Cost: about four evaluations of the formula a row. */
RISQ_API risq_status risq_book_implied_volatility(risq_context *context, const risq_frame *book,
                                                  const risq_frame *constants, risq_frame **result);

RISQ_END

#endif
