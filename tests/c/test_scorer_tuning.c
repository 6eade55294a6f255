/* Scorers that search and calibrate, and what they tell of events besides their scores. */
#include "damaging.h"

enum { ROWS = 240 };

/* Cards have their own usual amounts. */
static risq_status tuned_job(risq_context *context, risq_context *caller, bool has_time,
                             risq_scorer_options *job)
{
    static const char *const depths[] = {"1", "2"};
    static const risq_search_axis axes[] = {{"max_depth", depths, COUNT_OF(depths)}};
    static const risq_named_text features[] = {{"card", "card"}, {"device", "device"}};
    void *model;
    TRY(small_model(context, caller, "2", &model));
    risq_scorer_defaults(job, sizeof *job);
    SET_LIST(job->features, job->feature_count, features);
    SET_LIST(job->search_axes, job->search_axis_count, axes);
    job->label = "amount > 30";
    job->model_options = model;
    job->time = has_time ? "time" : NULL;
    job->hold_out = true;
    job->search_folds = 2;
    job->calibration = has_time ? RISQ_SIGMOID : RISQ_ISOTONIC;
    return RISQ_OK;
}

static risq_status a_tuned_scorer_and_its_reasons_are_the_same_everywhere(risq_context *context,
                                                                          risq_context *caller)
{
    const risq_frame *events;
    TRY(host_payments(context, caller, ROWS, &events));
    for (int has_time = 0; has_time < 2; has_time++) {
        risq_scorer_options job;
        risq_scorer *scorer;
        risq_report report;
        risq_bytes *bytes;
        risq_frame *why;
        const double *scores;
        TRY(tuned_job(context, caller, has_time, &job));
        CHECK_OK(fit_scorer(context, caller, &job, events, &scorer, &report));
        CHECK(report.auc > 0.6 && report.model_rows + report.calibration_rows == report.train_rows);
        CHECK(risq_frame_rows(risq_scorer_search_results(scorer)) == 2);
        CHECK_OK(risq_scorer_to_bytes(caller, scorer, &bytes));
        TRY(keep(context, bytes));
        record_for_parity(risq_bytes_data(bytes), risq_bytes_size(bytes));
        CHECK_OK(score(context, caller, scorer, events, NULL, &scores));
        CHECK_OK(risq_scorer_reasons(caller, scorer, events, NULL, NULL, 0, 1, &why));
        TRY(keep(context, why));
        CHECK(same_scores(frame_find(why, "score")->view.values, scores, ROWS));
        record_for_parity(frame_find(why, "contribution_1")->view.values, sizeof(double[ROWS]));
    }
    return RISQ_OK;
}

static risq_status reasons_are_refused_where_scores_are(risq_context *context, risq_context *caller)
{
    static const risq_named_text features[] = {{"large", "amount / if(amount > 20, 1, 0)"}};
    const risq_frame *events;
    risq_scorer_options job;
    risq_scorer *scorer;
    risq_frame *why;
    const double *scores;
    TRY(host_payments(context, caller, ROWS, &events));
    risq_scorer_defaults(&job, sizeof job);
    SET_LIST(job.features, job.feature_count, features);
    job.label = "hour(time) > 12";
    job.train_where = "amount > 20";
    job.model_kind = "logistic";
    CHECK_OK(fit_scorer(context, caller, &job, events, &scorer, NULL));
    CHECK_FAILS(score(context, caller, scorer, events, NULL, &scores), RISQ_INVALID,
                "contains NaN");
    CHECK_FAILS(risq_scorer_reasons(caller, scorer, events, NULL, NULL, 0, 1, &why), RISQ_INVALID,
                "contains NaN");
    return RISQ_OK;
}

static risq_status check_share(risq_context *context, risq_context *caller,
                               const risq_scorer_options *job)
{
    risq_scorer *scorer;
    TRY(risq_scorer_create(caller, job, &scorer));
    TRY(keep(context, scorer));
    return risq_scorer_check_share(caller, scorer);
}

static risq_status what_workers_cannot_fit_is_refused_without_data(risq_context *context,
                                                                   risq_context *caller)
{
    risq_scorer_options job;
    TRY(tuned_job(context, caller, true, &job));
    CHECK_FAILS(check_share(context, caller, &job), RISQ_INVALID, "a search cannot");
    risq_scorer_defaults(&job, sizeof job);
    job.label = "fraud";
    job.time = "time";
    CHECK_OK(check_share(context, caller, &job));
    job.test_where = "count(by=card, over=1d) > 1";
    CHECK_FAILS(check_share(context, caller, &job), RISQ_INVALID,
                "test_where cannot have a window");
    job.test_where = NULL;
    job.model_kind = "isolation";
    CHECK_FAILS(check_share(context, caller, &job), RISQ_INVALID, "\"isolation\" cannot be fitted");
    return RISQ_OK;
}

static risq_status a_failed_allocation_is_reported(risq_context *context, risq_context *caller)
{
    const risq_named_text note = {"a", "b"};
    const risq_frame *events;
    risq_scorer_options job;
    risq_scorer *unfitted = NULL, *fitted = NULL, *noted = NULL, *loaded = NULL;
    risq_bytes *bytes = NULL;
    risq_frame *why = NULL, *features = NULL, *rows = NULL;
    if (context->device == RISQ_HOST && !is_first_backend(context))
        return RISQ_OK;
    TRY(host_payments(context, caller, ROWS, &events));
    TRY(tuned_job(context, caller, true, &job));
    SWEEP(unfitted, risq_scorer_create(caller, &job, &unfitted));
    if (is_first_backend(context))
        SWEEP(fitted, risq_scorer_fit(caller, unfitted, events, &fitted, NULL, NULL));
    else
        CHECK_OK(fit_scorer(context, caller, &job, events, &fitted, NULL));
    SWEEP(noted, risq_scorer_with_notes(caller, fitted, &note, 1, &noted));
    SWEEP(bytes, risq_scorer_to_bytes(caller, noted, &bytes));
    SWEEP(loaded,
          risq_scorer_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &loaded));
    SWEEP(why, risq_scorer_reasons(caller, loaded, events, NULL, NULL, 0, 2, &why));
    SWEEP(features, risq_scorer_examples(caller, loaded, events, NULL, NULL, 0, RISQ_PART_TEST,
                                         &features, &rows));
    TRY(keep(context, rows));
    CHECK(rows->rows == ROWS / 5 && risq_scorer_search_results(loaded));
    return RISQ_OK;
}

static risq_status a_damaged_search_is_refused_or_harmless(risq_context *context,
                                                           risq_context *caller)
{
    const risq_frame *events;
    risq_scorer_options job;
    risq_scorer *scorer;
    risq_bytes *bytes;
    uint8_t *copy;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(host_payments(context, caller, ROWS, &events));
    TRY(tuned_job(context, caller, true, &job));
    CHECK_OK(fit_scorer(context, caller, &job, events, &scorer, NULL));
    CHECK_OK(risq_scorer_to_bytes(caller, scorer, &bytes));
    TRY(keep(context, bytes));
    int64_t size = risq_bytes_size(bytes), refused = 0;
    TRY(HOST_SCRATCH(context, copy, size));
    for (int64_t at = HEADER_SIZE; at < size; at++) {
        risq_scorer *loaded = NULL;
        memcpy(copy, risq_bytes_data(bytes), (size_t)size);
        copy[at] ^= 0x41;
        seal(copy, size);
        risq_status status = risq_scorer_from_bytes(caller, copy, size, &loaded);
        risq_scorer_free(loaded);
        CHECK(status == RISQ_OK || status == RISQ_DAMAGED);
        refused += status != RISQ_OK;
    }
    CHECK(refused > size / 4);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_tuned_scorer_and_its_reasons_are_the_same_everywhere),
        TEST(reasons_are_refused_where_scores_are),
        TEST(what_workers_cannot_fit_is_refused_without_data),
        TEST(a_failed_allocation_is_reported),
        TEST(a_damaged_search_is_refused_or_harmless),
    };
    return run_tests(tests, COUNT_OF(tests));
}
