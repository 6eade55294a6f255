/* Taking a fold's examples, and trying candidates on them. */
#ifndef SEARCH_TRIALS_H
#define SEARCH_TRIALS_H

#include "search/crew.h"
#include "search/runs.h"

/* What every fit of a search reads. Its tasks write only to their own trials. */
typedef struct search_work {
    risq_search_plan plan;
    const model_kind *kind;
    risq_examples examples; /* on the device */
    const risq_folds *folds;
    run_list list;
    risq_search *search;
    crew *team;
} search_work;

typedef struct taken_fold {
    int64_t number;
    risq_examples train;
    risq_examples test;
    const risq_bins **bins; /* for each of the list's max_bins */
} taken_fold;

/* All of it is in the scope. */
risq_status take_fold(risq_context *context, const search_work *work, int64_t number,
                      taken_fold *fold);

/* Fits, and fills in the trials of all the run's candidates. */
risq_status try_run(risq_context *context, const search_work *work, const taken_fold *fold,
                    const fit_run *run);

#endif
