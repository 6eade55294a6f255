#include "search/trials.h"

#include <omp.h>

#include "metrics/metrics.h"

static risq_status take_examples(risq_context *context, const search_work *work,
                                 const risq_column *rows, risq_examples *taken)
{
    *taken = work->examples;
    return take_example_rows(context, rows->view.values, rows->rows, !work->folds->lists, taken);
}

risq_status take_fold(risq_context *context, const search_work *work, int64_t number,
                      taken_fold *fold)
{
    fold_rows rows;
    fold->number = number;
    TRY(rows_of_fold(context, work->folds, number, &rows));
    TRY(take_examples(context, work, rows.train, &fold->train));
    TRY(take_examples(context, work, rows.test, &fold->test));
    TRY(HOST_SCRATCH(context, fold->bins, work->list.binning_count));
    for (int64_t i = 0; i < work->list.binning_count; i++) {
        risq_status status = bins_create(context, fold->train.features, fold->train.weights,
                                         work->list.max_bins[i], &fold->bins[i]);
        if (status != RISQ_INVALID) /* each fit, having no bins, then finds that fault itself */
            TRY(status);
    }
    return RISQ_OK;
}

static risq_status score_rows(risq_context *context, const search_work *work,
                              const risq_model *model, int64_t rounds, const risq_examples *rows,
                              double *scores)
{
    const risq_search_plan *plan = &work->plan;
    risq_request request = {
        .size = sizeof request, .end_round = rounds, .base_margin = rows->base_margin};
    scope_mark mark = scope_open(context);
    const risq_frame *predictions;
    TRY(model_evaluate(context, model, rows->features, &request, &predictions));
    TRY(compute_frame_metrics(context, rows->labels, predictions,
                              plan->weighs_scores ? rows->weights : NULL, plan->metrics,
                              (int)plan->metric_count, scores));
    scope_close(context, mark);
    for (int64_t i = 0; i < plan->metric_count; i++)
        if (is_nan(scores[i]))
            warn(context, "%s is NaN on a fold in which a class has no rows. Stratify the folds.",
                 metric_name(plan->metrics[i]));
    return RISQ_OK;
}

static risq_status score_trial(risq_context *context, const search_work *work,
                               const taken_fold *fold, const risq_model *model, int64_t candidate)
{
    risq_trial *trial = trial_of(work->search, candidate, fold->number);
    double *scores = scores_of(work->search, candidate, fold->number);
    int64_t rounds = work->list.rounds[candidate];
    double start = omp_get_wtime();
    TRY(score_rows(context, work, model, rounds, &fold->test, scores));
    trial->score_seconds = omp_get_wtime() - start;
    if (!work->plan.scores_training)
        return RISQ_OK;
    return score_rows(context, work, model, rounds, &fold->train, scores + work->plan.metric_count);
}

/* Notes the context's message in a trial, or ends the search with it. */
static risq_status settle_failure(risq_context *context, const search_work *work,
                                  risq_status status, int64_t candidate, int64_t fold)
{
    if (status != RISQ_INVALID || !work->plan.tolerates_failures)
        return locate(context, status, "candidate %lld on fold %lld", (long long)candidate,
                      (long long)fold);
    crew_lock(work->team);
    status = owned_text(context, work->search, context->failure.text,
                        &trial_of(work->search, candidate, fold)->failure);
    crew_unlock(work->team);
    return status;
}

risq_status try_run(risq_context *context, const search_work *work, const taken_fold *fold,
                    const fit_run *run)
{
    const run_list *list = &work->list;
    risq_examples examples = fold->train;
    examples.bins = run->binning == NO_BINS ? NULL : fold->bins[run->binning];
    const risq_model *model;
    double start = omp_get_wtime();
    risq_status fitted = model_fit(context, work->kind, run->options, &examples, &model);
    double seconds = omp_get_wtime() - start;
    for (int64_t i = run->candidate; i != NO_CANDIDATE; i = list->next_candidate[i]) {
        risq_trial *trial = trial_of(work->search, i, fold->number);
        double share = run->rounds ? (double)list->rounds[i] / (double)run->rounds : 1;
        trial->fit_seconds = seconds * share;
        trial->is_fitted = fitted == RISQ_OK;
        risq_status status = trial->is_fitted ? score_trial(context, work, fold, model, i) : fitted;
        if (status != RISQ_OK)
            TRY(settle_failure(context, work, status, i, fold->number));
    }
    return RISQ_OK;
}
