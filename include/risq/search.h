/* Cross-validating many settings of one kind of model. */
#ifndef RISQ_SEARCH_H
#define RISQ_SEARCH_H

#include "risq/folds.h"
#include "risq/metrics.h"
#include "risq/model.h"

RISQ_BEGIN

/* An option, and the texts of the values to try, as risq_options_set reads them. */
typedef struct risq_search_axis {
    const char *name;
    const char *const *values;
    int64_t count;
} risq_search_axis;

/* Options structs for combinations of values. */
typedef struct risq_grid risq_grid;

/* Varies `options`, the kind's struct or NULL for its defaults, along the axes, the last fastest.
 * With `draws` above 0 and below the number of combinations, only so many are kept, in that same
 * order: a sample by Floyd's algorithm (Bentley and Floyd, CACM 1987) with Philox draws.
 * Cost: O(candidates * axes). At most 2^20 candidates are made. */
RISQ_API risq_status risq_grid_create(risq_context *context, const char *kind, const void *options,
                                      const risq_search_axis *axes, int64_t axis_count,
                                      int64_t draws, int64_t seed, risq_grid **grid);

/* Borrowed: the candidates' options structs; and the text of one's value on an axis, or NULL. */
RISQ_API const void *const *risq_grid_candidates(const risq_grid *grid, int64_t *count);
RISQ_API const char *risq_grid_value(const risq_grid *grid, int64_t candidate, int64_t axis);

RISQ_API void risq_grid_free(risq_grid *grid);

/* The fields after the metrics may be left as zeros. */
typedef struct risq_search_plan {
    size_t size;
    const char *kind;
    const void *const *candidates; /* the kind's options structs */
    int64_t candidate_count;
    const risq_metric *metrics;
    int64_t metric_count;
    bool scores_training; /* as well as the test rows */
    bool weighs_scores;   /* by the examples' weights, which fits use either way */
    /* A fit or a score that refuses its input is noted in its trial, and the search goes on. */
    bool tolerates_failures;
    /* Of the fits; 0 to choose. Never more than the context's threads. */
    int64_t most_at_once;
} risq_search_plan;

/* One candidate on one fold. Later releases may add fields. */
typedef struct risq_trial {
    const double *test_scores;  /* a value a metric, as risq_metric_compute has it; NaN for none */
    const double *train_scores; /* the same; NULL unless they were asked for */
    double fit_seconds;         /* a shared fit is counted by this trial's share of its rounds */
    double score_seconds;
    const char *failure; /* NULL, or why it has no scores */
    bool is_fitted;      /* if so, a failure was in scoring */
} risq_trial;

typedef struct risq_search risq_search;

/* Fits each candidate on each fold's training rows, and scores it on that fold's test rows. A score
 * has the bits that taking those rows and calling risq_model_fit would lead to, however many fits
 * run at once. The examples must have labels, and their bins are not used.
 *
 * Method: the examples are moved to the device once. Each fold is taken once, and for trees binned
 * once for each max_bin. Candidates that differ only in n_estimators share the longest one's fit.
 * Small fits run side by side on threads of their own, each with a stream on the card or with one
 * core. Callbacks run on the calling thread, and a warning that many fits give is given once.
 * Cost: that of the fits. Memory: a copy of the examples, and what each fit under way needs. */
RISQ_API risq_status risq_search_run(risq_context *context, const risq_search_plan *plan,
                                     const risq_examples *examples, const risq_folds *folds,
                                     risq_search **search);

/* Borrowed. NULL if there is no such trial. */
RISQ_API const risq_trial *risq_search_trial(const risq_search *search, int64_t candidate,
                                             int64_t fold);

/* The candidate with the best mean test score by the plan's metric number `metric`: the lowest for
 * a loss, and the first of a tie. -1 if every mean is NaN. */
RISQ_API int64_t risq_search_best(const risq_search *search, int64_t metric);

RISQ_API void risq_search_free(risq_search *search);

/* For `scores` as [candidate][fold], fills in a value a candidate: the mean, the standard deviation
 * (of the population) and the rank. The greatest mean has rank 1, ties share their lowest rank, and
 * NaN comes last. Cost: O(candidates * (folds + log candidates)). */
RISQ_API risq_status risq_scores_summarize(risq_context *context, const double *scores,
                                           int64_t candidates, int64_t folds, double *means,
                                           double *deviations, int32_t *ranks);

RISQ_END

#endif
