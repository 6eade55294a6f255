/* A search takes its folds in waves: as many at a time as keep its workers busy and fit in memory.
 * Each fit of a wave is one task. */

#include "column/sparse.h"
#include "core/host.h"
#include "metrics/metrics.h"
#include "search/trials.h"

enum { MOST_METRICS = 1024, TASKS_PER_WORKER = 16, CARD_WORKERS = 8 };

/* On the host, a fit of more cells than this keeps all the cores busy by itself, and one of fewer
 * than that cannot use a second. */
static const double LARGE_CELLS = 1 << 24;
static const double TINY_CELLS = 1 << 17;

/* Rough needs, in bytes. */
static const double FIT_BYTES_A_CELL = 8;
static const double FIT_BYTES = 64 << 20;
static const double FOLD_BYTES_A_CELL = 8;
static const double BINS_BYTES_A_CELL = 2;
static const double MOST_WAVE_BYTES = 1 << 30;

static risq_status read_plan(risq_context *context, const risq_search_plan *given,
                             risq_search_plan *plan)
{
    if (!given)
        return FAIL(context, RISQ_INVALID, "plan must not be NULL");
    *plan = (risq_search_plan){.size = sizeof *plan};
    TRY(read_sized(context, given, plan, sizeof *plan));
    REQUIRE(context, plan->kind);
    if (plan->candidate_count < 1 || plan->candidate_count > INT32_MAX || !plan->candidates)
        return FAIL(context, RISQ_INVALID, "a search needs at least one candidate");
    if (plan->metric_count < 1 || plan->metric_count > MOST_METRICS || !plan->metrics)
        return FAIL(context, RISQ_INVALID, "a search needs from 1 to %d metrics", MOST_METRICS);
    for (int64_t i = 0; i < plan->metric_count; i++)
        if (!metric_name(plan->metrics[i]))
            return FAIL(context, RISQ_INVALID, "there is no metric number %d",
                        (int)plan->metrics[i]);
    if (plan->most_at_once < 0)
        return FAIL(context, RISQ_INVALID, "most_at_once must be 0 or more");
    return RISQ_OK;
}

/* Checks all that needs no device. */
static risq_status plan_work(risq_context *context, const risq_search_plan *plan,
                             const risq_examples *examples, const risq_folds *folds,
                             search_work *work)
{
    *work = (search_work){.folds = folds};
    TRY(read_plan(context, plan, &work->plan));
    TRY(find_model_kind(context, work->plan.kind, &work->kind));
    TRY(read_examples(context, examples, &work->examples));
    const risq_column *labels = work->examples.labels;
    const risq_frame *features = work->examples.features;
    REQUIRE(context, labels);
    REQUIRE(context, folds);
    if (folds->rows != features->rows)
        return FAIL(context, RISQ_INVALID, "the folds are of %lld rows, and the features have %lld",
                    (long long)folds->rows, (long long)features->rows);
    return list_runs(context, work->kind, &work->plan, features, &work->list);
}

/* Labels and weights are checked here, where a faulty row still has the caller's number. */
static risq_status move_examples(risq_context *context, search_work *work)
{
    risq_examples *examples = &work->examples;
    int64_t rows = examples->features->rows;
    targets given = {.labels = examples->labels, .weights = examples->weights};
    TRY(prepare_targets(context, &given, rows, &(targets_view){0}));
    examples->labels = given.labels;
    examples->weights = given.weights;
    examples->bins = NULL;
    examples->classes = NULL;
    TRY(read_base_margin(context, work->kind, rows, &examples->base_margin));
    return frame_move(context, examples->features, context->device, &examples->features);
}

static risq_status measure_free(risq_context *context, double *bytes)
{
    int64_t size = 0;
    if (context->device == RISQ_HOST) /* not the free pages, which leave out the file cache */
        size = host_total_bytes() / 4;
    else
        TRY(memory_room(context, &size));
    *bytes = (double)size;
    return RISQ_OK;
}

static int choose_workers(const risq_context *context, const search_work *work, double cells,
                          double free_bytes)
{
    int threads = context->on.threads;
    int64_t tasks = work->list.count * work->folds->count;
    double fitting = free_bytes / 2 / (FIT_BYTES + FIT_BYTES_A_CELL * cells);
    int most = (int)MAX(MIN(fitting, (double)MIN(threads, tasks)), 1);
    if (work->plan.most_at_once)
        return (int)MIN(work->plan.most_at_once, most);
    if (context->device != RISQ_HOST)
        return MIN(CARD_WORKERS, most);
    return cells < TINY_CELLS || (cells < LARGE_CELLS && most == threads) ? most : 1;
}

typedef struct wave {
    const search_work *work;
    taken_fold *folds;
    int64_t fold_count;
} wave;

static risq_status run_task(risq_context *context, void *state, int64_t task)
{
    const wave *taken = state;
    return try_run(context, taken->work, &taken->folds[task % taken->fold_count],
                   &taken->work->list.runs[task / taken->fold_count]);
}

static risq_status run_wave(risq_context *context, const search_work *work, int workers,
                            int64_t first, int64_t count)
{
    scope_mark mark = scope_open(context);
    wave taken = {.work = work, .fold_count = count};
    TRY(HOST_SCRATCH(context, taken.folds, count));
    for (int64_t i = 0; i < count; i++)
        TRY(take_fold(context, work, first + i, &taken.folds[i]));
    TRY(crew_run(work->team, workers, count * work->list.count, run_task, &taken));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status run_waves(risq_context *context, crew *team, void *state)
{
    search_work *work = state;
    const risq_frame *features = work->examples.features;
    double cells = features->sparse ? (double)features->sparse->values->rows
                                    : (double)features->rows * (double)features->width;
    double fold_bytes =
        1 + cells * (FOLD_BYTES_A_CELL + BINS_BYTES_A_CELL * (double)work->list.binning_count);
    double free_bytes;
    TRY(measure_free(context, &free_bytes));
    int workers = choose_workers(context, work, cells, free_bytes);
    int64_t wanted =
        workers > 1 ? ceiling_division((int64_t)workers * TASKS_PER_WORKER, work->list.count) : 1;
    int64_t fitting = (int64_t)(MIN(free_bytes / 4, MOST_WAVE_BYTES) / fold_bytes);
    int64_t at_once = MAX(MIN(wanted, fitting), 1);
    int64_t folds = work->folds->count;
    work->team = team;
    for (int64_t first = 0; first < folds; first += at_once)
        TRY(run_wave(context, work, workers, first, MIN(at_once, folds - first)));
    return RISQ_OK;
}

static risq_status start_results(risq_context *context, search_work *work)
{
    const risq_search_plan *plan = &work->plan;
    risq_search *made;
    TRY(NEW_OBJECT(context, made));
    made->candidate_count = plan->candidate_count;
    made->fold_count = work->folds->count;
    made->metric_count = plan->metric_count;
    int64_t trials = made->candidate_count * made->fold_count;
    TRY(OWNED_ARRAY(context, made, made->metrics, plan->metric_count));
    TRY(OWNED_ARRAY(context, made, made->trials, trials));
    TRY(OWNED_ARRAY(context, made, made->scores, trials * scores_a_trial(made)));
    memcpy(made->metrics, plan->metrics, (size_t)plan->metric_count * sizeof *made->metrics);
    for (int64_t i = 0; i < trials * scores_a_trial(made); i++)
        made->scores[i] = the_nan();
    for (int64_t i = 0; i < trials; i++) {
        const double *scores = made->scores + i * scores_a_trial(made);
        made->trials[i].test_scores = scores;
        made->trials[i].train_scores = plan->scores_training ? scores + plan->metric_count : NULL;
    }
    work->search = made;
    return RISQ_OK;
}

static risq_status do_work(risq_context *context, search_work *work, const risq_search **search)
{
    scope_mark mark = scope_open(context);
    TRY(move_examples(context, work));
    TRY(start_results(context, work));
    TRY(with_crew(context, "searching", work->list.count * work->folds->count, run_waves, work));
    forget_failure(context); /* of a failure that was tolerated */
    *search = work->search;
    return scope_close_around(context, mark, *search);
}

risq_status search_run(risq_context *context, const risq_search_plan *plan,
                       const risq_examples *examples, const risq_folds *folds,
                       const risq_search **search)
{
    search_work work;
    TRY(plan_work(context, plan, examples, folds, &work));
    return do_work(context, &work, search);
}

static risq_status run(risq_context *context, const risq_search_plan *plan,
                       const risq_examples *examples, const risq_folds *folds, risq_search **search)
{
    search_work work;
    const risq_search *made;
    TRY(plan_work(context, plan, examples, folds, &work));
    TRY(choose_device(context, work.examples.features->device,
                      work.list.seconds * (double)folds->count));
    TRY(do_work(context, &work, &made));
    return hand_over(context, made, search);
}

risq_status risq_search_run(risq_context *context, const risq_search_plan *plan,
                            const risq_examples *examples, const risq_folds *folds,
                            risq_search **search)
{
    return PUBLIC_CALL(context, run(context, plan, examples, folds, search));
}

const risq_trial *risq_search_trial(const risq_search *search, int64_t candidate, int64_t fold)
{
    bool exists = candidate >= 0 && candidate < search->candidate_count && fold >= 0 &&
                  fold < search->fold_count;
    return exists ? trial_of(search, candidate, fold) : NULL;
}

score_summary summarize_candidate(const risq_search *search, int64_t candidate, int64_t metric)
{
    return summarize_values(scores_of(search, candidate, 0) + metric, search->fold_count,
                            scores_a_trial(search));
}

int64_t risq_search_best(const risq_search *search, int64_t metric)
{
    if (metric < 0 || metric >= search->metric_count)
        return -1;
    double sign = metric_is_loss(search->metrics[metric]) ? -1 : 1;
    int64_t best = -1;
    double highest = 0;
    for (int64_t i = 0; i < search->candidate_count; i++) {
        double mean = sign * summarize_candidate(search, i, metric).mean;
        if (!is_nan(mean) && (best < 0 || mean > highest)) {
            best = i;
            highest = mean;
        }
    }
    return best;
}

void risq_search_free(risq_search *search)
{
    release(search);
}
