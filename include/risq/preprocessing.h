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
    int64_t with_mean; /* 1 */
    int64_t with_std;  /* 1 */
} risq_standard_scaler_options;

RISQ_API void risq_standard_scaler_defaults(risq_standard_scaler_options *options, size_t size);

/* "min_max_scaler": maps each feature's range onto [least, most], and a constant onto `least`. One
 * pass. O(cells).
 *
 * Attribute "statistics", a row a feature: min, max, range, rows, and the scale and offset for
 * which the output is x * scale + offset. */
typedef struct risq_min_max_scaler_options {
    size_t size;
    double least; /* 0 */
    double most;  /* 1 */
    int64_t clip; /* 1 holds the outputs within that range; 0 */
} risq_min_max_scaler_options;

RISQ_API void risq_min_max_scaler_defaults(risq_min_max_scaler_options *options, size_t size);

typedef enum risq_imputation {
    RISQ_IMPUTE_MEAN,
    RISQ_IMPUTE_MEDIAN,
    RISQ_IMPUTE_MOST_FREQUENT, /* the least of a tie */
    RISQ_IMPUTE_CONSTANT
} risq_imputation;

/* "imputer": fills what is missing. The last two strategies take text too, and leave a column of
 * integers its type if that holds the filling. A feature with no values is left out, with a
 * warning.
 *
 * Means are summed as the standard scaler's are. The median and the commonest value come from radix
 * sorts of many columns at once. O(cells).
 *
 * Attribute "statistics", a row a feature: its filling as a number or as a text, and has_indicator.
 */
typedef struct risq_imputer_options {
    size_t size;
    int64_t strategy;           /* a risq_imputation; mean */
    const char *missing_values; /* NULL, or a number or a text that is missing too */
    const char *fill_value;     /* the constant; NULL for 0, and in text "missing_value" */
    /* A last output, missingindicator_NAME, for each feature that lacked a value in the fit; 0. */
    int64_t add_indicator;
    int64_t keep_empty_features; /* 1 fills them with the constant; 0 */
} risq_imputer_options;

RISQ_API void risq_imputer_defaults(risq_imputer_options *options, size_t size);

/* The encoders take categories of any type, in ascending order, and then missing as one more. They
 * are matched by value: 7, 7.0 and "7" are one. Fitting sorts many columns at once, in O(cells),
 * and each cell is then a binary search.
 *
 * A category is infrequent if it has fewer rows than `min_frequency`, a count or under 1 a share,
 * or if more than `max_categories` would be left. All of a feature's count as one, which comes
 * last. 0, the default, is no limit in both.
 *
 * Attribute "categories", for each feature: category, is_infrequent, is_dropped. */

enum { RISQ_NAN_CODE = -2147483647 - 1 }; /* stands for NaN among whole numbers */

/* "ordinal": each category's number from 0. */
typedef struct risq_ordinal_options {
    size_t size;
    int64_t dtype;                 /* a risq_type of numbers; float64 */
    int64_t handle_unknown;        /* 0 refuses an unseen category, and 1 gives it the next; 0 */
    int64_t unknown_value;         /* RISQ_NAN_CODE */
    int64_t encoded_missing_value; /* RISQ_NAN_CODE */
    double min_frequency;
    int64_t max_categories;
} risq_ordinal_options;

RISQ_API void risq_ordinal_defaults(risq_ordinal_options *options, size_t size);

/* "label": the same as int64, with missing numbered like any other category. It has no options. */

typedef enum risq_dropping {
    RISQ_DROP_NONE, /* but those that the treatment lists */
    RISQ_DROP_FIRST,
    RISQ_DROP_IF_BINARY /* the first of exactly two */
} risq_dropping;

typedef enum risq_unknowns {
    RISQ_UNKNOWN_ERROR,
    RISQ_UNKNOWN_IGNORE,     /* all zeros */
    RISQ_UNKNOWN_INFREQUENT, /* or all zeros, if no category is infrequent */
    RISQ_UNKNOWN_WARN        /* the same, with a warning */
} risq_unknowns;

/* "one_hot": a column of 0 and 1 for each category, named FEATURE_CATEGORY. */
typedef struct risq_one_hot_options {
    size_t size;
    int64_t dtype;          /* a risq_type of numbers; float64 */
    int64_t drop;           /* a risq_dropping; none */
    int64_t handle_unknown; /* a risq_unknowns; error */
    int64_t sparse_output;  /* saved for the caller, to say which transform to call; 0 */
    double min_frequency;
    int64_t max_categories;
} risq_one_hot_options;

RISQ_API void risq_one_hot_defaults(risq_one_hot_options *options, size_t size);

/* "target": each category's mean label, drawn towards the mean of all (Micci-Barreca, 2001), which
 * is also what an unseen one gets. The labels are numbers, or number the examples' `classes`. Two
 * classes give the share of the second, and more an output each, named FEATURE_CLASS.
 *
 * risq_transformer_fit_transform encodes each fold by the other folds alone, and needs the
 * treatment's `folds`: see risq_folds_numbers. One pass of integer sums serves all folds.
 *
 * Attributes: "encodings", for each feature, a column an output; "target", a row an output: mean;
 * "classes": class, which has no rows for numbers. */
typedef struct risq_target_options {
    size_t size;
    /* The rows' worth of the overall mean in each category's. -1, the default, takes that from the
     * ratio of the category's variance to that of all. */
    double smooth;
} risq_target_options;

RISQ_API void risq_target_defaults(risq_target_options *options, size_t size);

RISQ_END

#endif
