/* The transformers that clean and encode a table: their options, and their attributes. Null and NaN
 * are missing. An output that is computed from a float32 column is float32, and from any other
 * float64, unless a kind says otherwise. */
#ifndef RISQ_PREPROCESSING_H
#define RISQ_PREPROCESSING_H

#include "risq/transformer.h"

RISQ_BEGIN

/* "standard_scaler": (x - mean) / scale, where the scale is the standard deviation over n, or 1 for
 * a constant column. It takes weights, passes over missing values and refuses infinite ones.
 *
 * Three passes, for the range, the mean and the deviations from it (the corrected two-pass method
 * of Chan, Golub and LeVeque, 1983). Each term is rounded to 2^-63 of the largest and summed as an
 * integer. O(cells).
 *
 * Attribute "statistics", a row a feature: mean, variance, scale, weight. */
typedef struct risq_standard_scaler_options {
    size_t size;
    int64_t with_mean;
    int64_t with_std;
} risq_standard_scaler_options;

RISQ_API void risq_standard_scaler_defaults(risq_standard_scaler_options *options, size_t size);

/* "min_max_scaler": maps each feature's range onto [least, most], and a constant onto `least`. One
 * pass. O(cells).
 *
 * Attribute "statistics", a row a feature: min, max, range, rows, and the scale and offset for
 * which the output is x * scale + offset. */
typedef struct risq_min_max_scaler_options {
    size_t size;
    double least;
    double most;
    int64_t clip; /* values beyond the range that was seen */
} risq_min_max_scaler_options;

RISQ_API void risq_min_max_scaler_defaults(risq_min_max_scaler_options *options, size_t size);

RISQ_END

#endif
