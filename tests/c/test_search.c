/* Folds, grids and searches. Python's tests compare them with scikit-learn's. */
#include "scoring.h"
#include "search/crew.h"
#include "search/search.h"

enum { ROWS = 60, FOLDS = 2, CANDIDATES = 4, DAYS = 12 };

static const risq_metric metrics[] = {RISQ_LOG_LOSS, RISQ_AUC};
static const risq_search_axis axes[] = {{"max_depth", (const char *const[]){"1", "2"}, 2},
                                        {"n_estimators", (const char *const[]){"1", "3"}, 2}};

typedef struct sample {
    risq_column *x, *labels, *days;
    risq_frame *features;
    risq_examples examples;
} sample;

static risq_status make_sample(risq_context *context, risq_context *caller, sample *s)
{
    double x[ROWS], labels[ROWS];
    int32_t days[ROWS];
    uint64_t state = 1;
    for (int i = 0; i < ROWS; i++) {
        x[i] = (double)(next_random(&state) % 100);
        labels[i] = x[i] + (double)(next_random(&state) % 50) > 80;
        days[i] = i * 7 % DAYS;
    }
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, x, NULL, ROWS, &s->x));
    TRY(keep(context, s->x));
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, labels, NULL, ROWS, &s->labels));
    TRY(keep(context, s->labels));
    CHECK_OK(risq_column_create(caller, RISQ_DATE, days, NULL, ROWS, &s->days));
    TRY(keep(context, s->days));
    CHECK_OK(risq_frame_create(caller, (const char *[]){"x"}, (const risq_column *[]){s->x}, 1,
                               &s->features));
    s->examples = (risq_examples){sizeof s->examples, s->features, .labels = s->labels};
    return keep(context, s->features);
}

/* Records the first fold's test rows, of which there must be `count`. */
static risq_status check_tested(risq_context *context, risq_context *caller,
                                const risq_folds *folds, int64_t count)
{
    risq_column *train = NULL, *tested = NULL;
    double rows[ROWS];
    SWEEP(train, risq_folds_rows(caller, folds, 0, &train, &tested));
    TRY(keep(context, tested));
    CHECK(tested->rows == count);
    CHECK_OK(risq_column_read(caller, tested, rows));
    record_for_parity(rows, count * (int64_t)sizeof *rows);
    risq_folds *listed = NULL;
    SWEEP(listed, risq_folds_create(caller, ROWS, (const risq_column *[]){train},
                                    (const risq_column *[]){tested}, 1, &listed));
    return RISQ_OK;
}

static risq_status folds_are_alike_everywhere_and_survive_failures(risq_context *context,
                                                                   risq_context *caller)
{
    sample s;
    TRY(make_sample(context, caller, &s));
    for (int way = 0; way < 4; way++) {
        risq_fold_options dealing = {sizeof dealing, FOLDS, .shuffle = true,
                                     .strata = way & 1 ? s.labels : NULL,
                                     .groups = way & 2 ? s.days : NULL};
        risq_folds *dealt = NULL;
        SWEEP(dealt, risq_folds_deal(caller, ROWS, &dealing, &dealt));
        TRY(check_tested(context, caller, dealt, ROWS / FOLDS));
    }
    risq_time_fold_options timing = {sizeof timing, FOLDS, s.days, .gap.duration = "1d",
                                     .test_size.duration = "2d"};
    risq_hold_out_options quarter = {sizeof quarter, .shuffle = true, .strata = s.labels};
    risq_folds *timed = NULL, *held = NULL;
    SWEEP(timed, risq_folds_in_time(caller, ROWS, &timing, &timed));
    TRY(check_tested(context, caller, timed, 2 * ROWS / DAYS));
    SWEEP(held, risq_folds_hold_out(caller, ROWS, &quarter, &held));
    return check_tested(context, caller, held, ROWS / 4);
}

static risq_status a_grid_draws_each_combination_at_most_once(risq_context *context,
                                                              risq_context *caller)
{
    int left_out[CANDIDATES] = {0};
    for (int seed = 0; seed < 40; seed++) {
        const risq_grid *grid;
        int64_t missing = 0 + 1 + 2 + 3, previous = -1;
        TRY(grid_create(context, &boost_kind, NULL, axes, 2, CANDIDATES - 1, seed, &grid));
        for (int i = 0; i < grid->count; i++) {
            const risq_boost_options *options = grid->candidates[i];
            int64_t combination = (options->max_depth - 1) * 2 + options->n_estimators / 2;
            CHECK(combination > previous);
            CHECK(strcmp(risq_grid_value(grid, i, 1), axes[1].values[combination % 2]) == 0);
            missing -= previous = combination;
        }
        CHECK(grid->count == CANDIDATES - 1 && missing >= 0 && missing < CANDIDATES);
        left_out[missing]++;
    }
    CHECK(left_out[0] && left_out[1] && left_out[2] && left_out[3]);
    risq_grid *none;
    risq_search_axis misspelt = {"max_dpeth", axes[0].values, 2};
    CHECK_FAILS(risq_grid_create(caller, "boost", NULL, &misspelt, 1, 0, 0, &none), RISQ_INVALID,
                "Did you mean");
    return RISQ_OK;
}

/* Unshuffled, the first of two folds tests the first half of the rows. */
static risq_status score_by_hand(risq_context *context, risq_context *caller, const sample *s,
                                 const void *options, double *score)
{
    const risq_frame *features[2];
    const risq_column *labels[2], *predictions;
    const risq_model *model;
    for (int64_t half = 0; half < 2; half++) {
        TRY(frame_slice(context, s->features, half * ROWS / 2, ROWS / 2, &features[half]));
        TRY(column_slice(context, s->labels, half * ROWS / 2, ROWS / 2, &labels[half]));
    }
    risq_examples later = {sizeof later, features[1], .labels = labels[1]};
    TRY(model_fit(context, &boost_kind, options, &later, &model));
    TRY(model_predict(context, model, features[0], &predictions));
    TRY(wait_for_device(context));
    CHECK_OK(risq_metric_compute(caller, metrics[0], labels[0], predictions, NULL, score));
    return RISQ_OK;
}

static risq_status a_search_scores_as_by_hand_and_survives_failures(risq_context *context,
                                                                    risq_context *caller)
{
    sample s;
    risq_grid *grid = NULL;
    risq_folds *folds;
    risq_search *search, *swept = NULL;
    risq_fold_options halves = {sizeof halves, .n_splits = FOLDS};
    risq_search_plan plan = {sizeof plan, "boost", .metrics = metrics, .metric_count = 2};
    TRY(make_sample(context, caller, &s));
    SWEEP(grid, risq_grid_create(caller, "boost", NULL, axes, 2, 0, 0, &grid));
    plan.candidates = risq_grid_candidates(grid, &plan.candidate_count);
    CHECK_OK(risq_folds_deal(caller, ROWS, &halves, &folds));
    TRY(keep(context, folds));
    CHECK_OK(risq_search_run(caller, &plan, &s.examples, folds, &search));
    TRY(keep(context, search));
    double scores[CANDIDATES][FOLDS], means[CANDIDATES], deviations[CANDIDATES], expected;
    int32_t ranks[CANDIDATES];
    for (int i = 0; i < CANDIDATES; i++) {
        TRY(score_by_hand(context, caller, &s, plan.candidates[i], &expected));
        for (int fold = 0; fold < FOLDS; fold++)
            scores[i][fold] = -risq_search_trial(search, i, fold)->test_scores[0];
        CHECK(scores[i][0] == -expected);
    }
    record_for_parity(scores, sizeof scores);
    SWEEP(NULL,
          risq_scores_summarize(caller, *scores, CANDIDATES, FOLDS, means, deviations, ranks));
    CHECK(ranks[risq_search_best(search, 0)] == 1);
    plan.most_at_once = plan.candidate_count = 1;
    SWEEP(swept, risq_search_run(caller, &plan, &s.examples, folds, &swept));
    CHECK(risq_search_trial(swept, 0, 1)->test_scores[0] == -scores[0][1]);
    return RISQ_OK;
}

static risq_status fail_beside_others(risq_context *context, void *state, int64_t task)
{
    if (context->on.threads == 1 && task == 2)
        return FAIL(context, RISQ_OUT_OF_MEMORY, "out of memory");
    ((int *)state)[task]++;
    return RISQ_OK;
}

static risq_status run_five(risq_context *context, crew *team, void *state)
{
    (void)context;
    return crew_run(team, 3, 5, fail_beside_others, state);
}

static risq_status a_task_that_lacks_memory_is_run_again_alone(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    int runs[5] = {0};
    TRY(use_device(context, RISQ_HOST));
    risq_status status = with_crew(context, "testing", 5, run_five, runs);
    CHECK(status == (context->on.threads > 1 ? RISQ_OK : RISQ_OUT_OF_MEMORY));
    for (int i = 0; status == RISQ_OK && i < 5; i++)
        CHECK(runs[i] == 1);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(folds_are_alike_everywhere_and_survive_failures),
                          TEST(a_grid_draws_each_combination_at_most_once),
                          TEST(a_search_scores_as_by_hand_and_survives_failures),
                          TEST(a_task_that_lacks_memory_is_run_again_alone)};
    return run_tests(tests, COUNT_OF(tests));
}
