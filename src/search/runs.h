/* The fits that a search needs on each fold. One serves all the candidates that differ only in
 * n_estimators, because a model's first rounds are the model of so many rounds. */
#ifndef SEARCH_RUNS_H
#define SEARCH_RUNS_H

#include "search/search.h"

enum { NO_CANDIDATE = -1, NO_BINS = -1 };

typedef struct fit_run {
    const void *options; /* of its longest candidate */
    int64_t rounds;      /* of that one */
    int64_t candidate;   /* the first of a chain through `next_candidate` */
    int64_t binning;     /* its place in `max_bins`, or NO_BINS */
} fit_run;

/* All of it is in the scope. */
typedef struct run_list {
    fit_run *runs; /* the costliest first, so that workers end together */
    int64_t count;
    int64_t *next_candidate;
    int64_t *rounds; /* each candidate's; 0 for a kind whose fits cannot be cut short */
    int *max_bins;   /* the distinct ones */
    int64_t binning_count;
    double seconds; /* of all the runs on all the rows, roughly, on one core */
} run_list;

/* Checks the candidates. */
risq_status list_runs(risq_context *context, const model_kind *kind, const risq_search_plan *plan,
                      const risq_frame *features, run_list *list);

#endif
