/* Dividing rows into training and test sets, for cross-validation.
 *
 * Unshuffled folds are scikit-learn's. Shuffled ones sort the rows by Philox draws, so they depend
 * on the seed alone and not on the device. Columns may be on any device, and have a value for each
 * of `rows`. Options may be NULL, and zeros, but for the size, are their defaults. */
#ifndef RISQ_FOLDS_H
#define RISQ_FOLDS_H

#include "risq/frame.h"

RISQ_BEGIN

/* One or more pairs of lists of rows, kept on the device that made them. */
typedef struct risq_folds risq_folds;

typedef struct risq_fold_options {
    size_t size;
    int64_t n_splits; /* 0 for 5 */
    bool shuffle;
    int64_t random_state;
    const risq_column *strata; /* NULL, or classes that each fold is to hold its share of */
    const risq_column *groups; /* NULL, or keys whose rows must stay in one fold */
} risq_fold_options;

RISQ_API void risq_fold_defaults(risq_fold_options *options, size_t size);

/* K-fold: each row is tested once, and trained on in the other folds.
 *
 * Method: rows are dealt out by their rank within their class. Groups are placed one by one on the
 * host: the largest first, into the smallest fold, or with strata the most uneven first, where it
 * leaves the classes spread most evenly.
 * Cost: O(rows), with a radix sort for each of shuffle, strata and groups; and on the host
 * O(groups * n_splits), or with strata too O(groups * n_splits^2 * classes). */
RISQ_API risq_status risq_folds_deal(risq_context *context, int64_t rows,
                                     const risq_fold_options *options, risq_folds **folds);

/* A length in rows, or with `time` in a duration such as "7d". At most one is set. */
typedef struct risq_fold_length {
    int64_t rows;
    const char *duration;
} risq_fold_length;

typedef struct risq_time_fold_options {
    size_t size;
    int64_t n_splits; /* 0 for 5 */
    /* NULL if the rows are in order. Else times or numbers, in any order. Rows at one instant are
     * never parted: a bound in rows moves to an end of its instant. */
    const risq_column *time;
    risq_fold_length gap; /* a training row is more than this before the first test row */
    risq_fold_length max_train_size; /* by default, no limit */
    risq_fold_length test_size;      /* by default, rows / (n_splits + 1) */
} risq_time_fold_options;

RISQ_API void risq_time_fold_defaults(risq_time_fold_options *options, size_t size);

/* The test sets follow one another up to the last row, and each is trained for on what precedes it.
 * Cost: O(rows), with a radix sort if `time` is out of order. */
RISQ_API risq_status risq_folds_in_time(risq_context *context, int64_t rows,
                                        const risq_time_fold_options *options, risq_folds **folds);

typedef struct risq_hold_out_options {
    size_t size;
    /* Each a share below 1, a count from 1, or 0 for the rest. If both are 0, the test set is a
     * quarter. A share is rounded down for training and up for testing. */
    double train_size;
    double test_size;
    bool shuffle;
    int64_t random_state;
    const risq_column *strata; /* as above; it needs `shuffle` */
} risq_hold_out_options;

RISQ_API void risq_hold_out_defaults(risq_hold_out_options *options, size_t size);

/* One fold, whose lists are in shuffled order if they are shuffled at all. Classes get their places
 * by largest remainder. Cost: O(rows), with a radix sort for each of shuffle and strata. */
RISQ_API risq_status risq_folds_hold_out(risq_context *context, int64_t rows,
                                         const risq_hold_out_options *options, risq_folds **folds);

/* Folds from `count` pairs of lists of row numbers, of any integer type. They are copied. */
RISQ_API risq_status risq_folds_create(risq_context *context, int64_t rows,
                                       const risq_column *const *train,
                                       const risq_column *const *test, int64_t count,
                                       risq_folds **folds);

RISQ_API int64_t risq_folds_count(const risq_folds *folds);

/* A fold's rows, as int32 on the folds' device. They ascend, unless said above. */
RISQ_API risq_status risq_folds_rows(risq_context *context, const risq_folds *folds, int64_t fold,
                                     risq_column **train, risq_column **test);

/* For each row, the int32 number of the fold that tests it, on the folds' device. Refuses folds
 * that do not test each row once and train on the rest. O(rows * folds). */
RISQ_API risq_status risq_folds_numbers(risq_context *context, const risq_folds *folds,
                                        risq_column **numbers);

RISQ_API void risq_folds_free(risq_folds *folds);

RISQ_END

#endif
