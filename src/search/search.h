/* Searches from inside. Functions work on the current device, move their inputs there, and leave
 * their results in the scope. */
#ifndef SEARCH_SEARCH_H
#define SEARCH_SEARCH_H

#include "model/model.h"
#include "risq/search.h"
#include "search/folds.h"
#include "search/summary.h"

struct risq_grid {
    object base;
    int64_t count;
    int64_t axis_count;
    const void **candidates;
    const char **values; /* [candidate][axis] */
};

/* As risq_grid_create. */
risq_status grid_create(risq_context *context, const model_kind *kind, const void *options,
                        const risq_search_axis *axes, int64_t axis_count, int64_t draws,
                        int64_t seed, const risq_grid **grid);

/* All of it is on the host. */
struct risq_search {
    object base;
    int64_t candidate_count;
    int64_t fold_count;
    int64_t metric_count;
    risq_metric *metrics;
    double *scores;     /* [candidate][fold][test, training][metric]; trials point into it */
    risq_trial *trials; /* [candidate][fold] */
};

static inline int64_t scores_a_trial(const risq_search *search)
{
    return 2 * search->metric_count;
}

static inline risq_trial *trial_of(const risq_search *search, int64_t candidate, int64_t fold)
{
    return &search->trials[candidate * search->fold_count + fold];
}

static inline double *scores_of(const risq_search *search, int64_t candidate, int64_t fold)
{
    return search->scores + (candidate * search->fold_count + fold) * scores_a_trial(search);
}

/* As risq_search_run. */
risq_status search_run(risq_context *context, const risq_search_plan *plan,
                       const risq_examples *examples, const risq_folds *folds,
                       const risq_search **search);

/* Of a candidate's test scores over the folds. */
score_summary summarize_candidate(const risq_search *search, int64_t candidate, int64_t metric);

#endif
