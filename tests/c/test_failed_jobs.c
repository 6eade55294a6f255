/* Failures in calls that the harness does not sweep unasked: those with workers, with threads of
 * their own, or with a profile and callbacks. */
#include "scoring.h"
#include "workers.h"

enum { ROWS = 60, WORKERS = 2 };

typedef struct job {
    const risq_frame *events;
    risq_examples examples;
    void *trees;
    risq_scorer *unfitted;
    const char *kind;
    const void *options;
    struct {
        const risq_frame *events;
        const risq_frame *computed;
        risq_examples examples;
        void *result;
    } shares[WORKERS];
} job;

static risq_status set_up(risq_context *context, risq_context *caller, job *j)
{
    static const risq_named_text columns[] = {
        {"amount", "amount"}, {"hour", "hour(time) + 0.5"}, {"label", "if(amount > 30, 1, 0)"}};
    static const char *const categories[] = {"terminal"}, *const ignore[] = {"card", "device"};
    risq_frame *table, *computed, *features;
    *j = (job){0};
    TRY(host_payments(context, caller, ROWS, &j->events));
    CHECK_OK(risq_frame_select(caller, j->events, columns, COUNT_OF(columns), NULL, &table));
    TRY(keep(context, table));
    TRY(frame_create(context, ROWS, RISQ_HOST, &features));
    for (int i = 0; i < 2; i++)
        TRY(frame_add(context, features, table->names[i], table->columns[i]));
    j->examples = (risq_examples){sizeof j->examples, features, .labels = table->columns[2]};

    TRY(small_model(context, caller, "1", &j->trees));
    risq_scorer_options options = payments_job(j->trees);
    options.label = "floor(id / 3) * 3 == id";
    options.feature_count = 2;
    options.outcome_default_count = 0;
    options.outcome_delay = NULL;
    SET_LIST(options.ignore, options.ignore_count, ignore);
    SET_LIST(options.categories, options.category_count, categories);
    CHECK_OK(risq_scorer_create(caller, &options, &j->unfitted));
    TRY(keep(context, j->unfitted));
    CHECK_OK(
        risq_features_transform(caller, risq_scorer_features(j->unfitted), j->events, &computed));
    TRY(keep(context, computed));

    for (int64_t rank = 0, rows = ROWS / WORKERS; rank < WORKERS; rank++) {
        risq_examples *share = &j->shares[rank].examples;
        *share = j->examples;
        TRY(frame_slice(context, features, rank * rows, rows, &share->features));
        TRY(column_slice(context, j->examples.labels, rank * rows, rows, &share->labels));
        TRY(frame_slice(context, j->events, rank * rows, rows, &j->shares[rank].events));
        TRY(frame_slice(context, computed, rank * rows, rows, &j->shares[rank].computed));
    }
    return RISQ_OK;
}

static risq_status fit_share(risq_context *worker, int rank, void *state)
{
    job *j = state;
    risq_report report = {.size = sizeof report};
    void *result = &j->shares[rank].result;
    if (strcmp(j->kind, "scorer") == 0)
        return risq_scorer_fit_share(worker, j->unfitted, j->shares[rank].events,
                                     j->shares[rank].computed, NULL, 0, result, &report, NULL);
    if (risq_model_options(j->kind))
        return risq_model_fit(worker, j->kind, j->options, &j->shares[rank].examples, result);
    return risq_transformer_fit(worker, j->kind, NULL, &j->shares[rank].examples, NULL, result);
}

static risq_status fit_together(risq_context *context, risq_context *caller, void *state)
{
    job *j = state;
    risq_status status = run_workers(caller, WORKERS, fit_share, j);
    for (int rank = 0; rank < WORKERS; rank++) {
        CHECK(status != RISQ_OK || j->shares[rank].result);
        TRY(keep(context, j->shares[rank].result));
        j->shares[rank].result = NULL;
    }
    return status == RISQ_OK ? status : FAIL(context, status, "%s", risq_context_message(caller));
}

/* The worker that fails says why, and none is left waiting for it. */
static risq_status a_worker_may_fail_at_any_step(risq_context *context, risq_context *caller)
{
    static const char *const kinds[] = {"boost",  "forest", "linear",          "logistic",
                                        "kmeans", "pca",    "standard_scaler", "scorer"};
    job j;
    if (context->device == RISQ_HOST && !is_first_backend(context))
        return RISQ_OK;
    TRY(set_up(context, caller, &j));
    void *forest;
    const risq_option_table *table = risq_model_options("forest");
    TRY(object_allocate(context, scope_owner(context), 1, table->struct_size, &forest));
    risq_options_defaults(table, forest, table->struct_size);
    CHECK_OK(risq_options_set(caller, table, forest, "n_estimators", "1"));
    /* Each play connects its workers anew, which is slow on a real card. */
    int count = context->backend->facts && !is_long_run() ? 1 : COUNT_OF(kinds);
    for (int i = 0; i < count; i++) {
        j.kind = kinds[i];
        j.options = i == 0 ? j.trees : i == 1 ? forest : NULL;
        TRY(locate(context, sweep_scenario(context, caller, fit_together, &j), "%s", j.kind));
    }
    return RISQ_OK;
}

static risq_status search_side_by_side(risq_context *context, risq_context *caller, void *state)
{
    enum { FOLDS = 3 };
    const job *j = state;
    const risq_metric metric = RISQ_LOG_LOSS;
    risq_folds *folds;
    risq_search *search;
    risq_fold_options dealing = {sizeof dealing, .n_splits = FOLDS};
    risq_search_plan plan = {sizeof plan, "boost", (const void *[]){j->trees}, 1,
                             &metric,     1,       .most_at_once = FOLDS};
    CHECK_OK(risq_folds_deal(caller, ROWS, &dealing, &folds));
    TRY(keep(context, folds));
    CHECK_OK(risq_search_run(caller, &plan, &j->examples, folds, &search));
    for (int fold = 0; fold < FOLDS; fold++)
        record_for_parity(risq_search_trial(search, 0, fold)->test_scores, sizeof(double));
    return keep(context, search);
}

static risq_status a_search_gets_round_a_thread_that_fails(risq_context *context,
                                                           risq_context *caller)
{
    job j;
    TRY(set_up(context, caller, &j));
    return sweep_scenario(context, caller, search_side_by_side, &j);
}

static bool count_report(void *user, const char *stage, int64_t done, int64_t total)
{
    (void)stage;
    *(int *)user += done <= total;
    return true;
}

static risq_status fit_and_record(risq_context *context, risq_context *caller, const job *j)
{
    risq_scorer *fitted;
    risq_bytes *bytes;
    risq_report report = {.size = sizeof report};
    CHECK_OK(risq_scorer_fit(caller, j->unfitted, j->events, &fitted, &report, NULL));
    TRY(keep(context, fitted));
    CHECK_OK(risq_scorer_to_bytes(caller, fitted, &bytes));
    record_for_parity(risq_bytes_data(bytes), risq_bytes_size(bytes));
    return keep(context, bytes);
}

static risq_status fit_with_listeners(risq_context *context, risq_context *caller, void *state)
{
    int reports = 0;
    risq_context_options plain = options_of(caller), options = plain;
    char plugin[PATH_SIZE];
    plain.plugin = options.plugin = memcpy(plugin, caller->plugin, sizeof plugin);
    options.progress = count_report;
    options.user = &reports;
    CHECK_OK(risq_profile_start(caller, &options.profile));
    TRY(keep(context, options.profile));
    CHECK_OK(risq_context_configure(caller, &options));
    TRY(fit_and_record(context, caller, state));
    CHECK_OK(risq_context_configure(caller, &plain));
    const risq_profile_summary *summary = risq_profile_stop(options.profile);
    double seconds = 0;
    for (int64_t i = 0; i < summary->stage_count; i++)
        seconds += summary->stages[i].seconds;
    CHECK(reports > 0 && fabs(seconds - summary->seconds) < 1e-6);
    return RISQ_OK;
}

static risq_status a_profile_and_callbacks_outlast_failures(risq_context *context,
                                                            risq_context *caller)
{
    job j;
    TRY(set_up(context, caller, &j));
    return sweep_scenario(context, caller, fit_with_listeners, &j);
}

int main(void)
{
    const test tests[] = {TEST(a_worker_may_fail_at_any_step),
                          TEST(a_search_gets_round_a_thread_that_fails),
                          TEST(a_profile_and_callbacks_outlast_failures)};
    return run_tests(tests, COUNT_OF(tests));
}
