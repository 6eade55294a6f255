#include <stdio.h>

#include "scoring.h"

enum { ROWS = 12000, SMALL = 100 };

static const double DAY = 86400e6;

/* Rows [begin, end) of a host frame, with one column replaced, added, or for NULL left out. */
static risq_status edit(risq_context *context, const risq_frame *frame, int64_t begin, int64_t end,
                        const char *name, const risq_column *column, const risq_frame **edited)
{
    risq_frame *made;
    TRY(frame_create(context, end - begin, RISQ_HOST, &made));
    for (int64_t i = 0; i <= frame->width; i++) {
        const risq_column *part = i < frame->width ? frame->columns[i] : column;
        if (!part || (i < frame->width && strcmp(frame->names[i], name) == 0))
            continue;
        TRY(column_slice(context, part, begin, end - begin, &part));
        TRY(frame_add(context, made, i < frame->width ? frame->names[i] : name, part));
    }
    *edited = made;
    return RISQ_OK;
}

static risq_status with_numbers(risq_context *context, risq_context *caller, const char *name,
                                const double *values, const risq_frame **frame)
{
    risq_column *column;
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, values, NULL, (*frame)->rows, &column));
    TRY(keep(context, column));
    return edit(context, *frame, 0, (*frame)->rows, name, column, frame);
}

static risq_status with_text(risq_context *context, risq_context *caller, const char *name,
                             const char *const *values, const risq_frame **frame)
{
    risq_column *column;
    CHECK_OK(risq_column_create_text(caller, values, (*frame)->rows, &column));
    TRY(keep(context, column));
    return edit(context, *frame, 0, (*frame)->rows, name, column, frame);
}

static double cell(const risq_frame *frame, const char *name, int64_t row)
{
    return view_real(&frame_find(frame, name)->view, row);
}

static char warning[MESSAGE_SIZE];

static void note_warning(void *user, const risq_notice *heard)
{
    (void)user;
    snprintf(warning, sizeof warning, "%s", heard->message);
}

static void listen_for_warnings(risq_context *caller)
{
    caller->options.warning = note_warning;
    warning[0] = '\0';
}

typedef struct fixture {
    const risq_frame *events;
    void *model;
    risq_scorer_options job;
    risq_scorer *scorer;
    risq_report report;
} fixture;

static risq_status set_up_payments(risq_context *context, risq_context *caller, fixture *f)
{
    TRY(host_payments(context, caller, ROWS, &f->events));
    TRY(small_model(context, caller, "8", &f->model));
    f->job = payments_job(f->model);
    return RISQ_OK;
}

/* A plain table in which `x` counts the rows and `y` is 1 in the last 30. */
static risq_status set_up_table(risq_context *context, risq_context *caller, fixture *f)
{
    double x[SMALL], y[SMALL];
    for (int i = 0; i < SMALL; i++) {
        x[i] = i;
        y[i] = i >= 70;
    }
    TRY(frame_create(context, SMALL, RISQ_HOST, (risq_frame **)&f->events));
    TRY(with_numbers(context, caller, "x", x, &f->events));
    TRY(with_numbers(context, caller, "y", y, &f->events));
    TRY(small_model(context, caller, "3", &f->model));
    risq_scorer_defaults(&f->job, sizeof f->job);
    f->job.label = "y";
    f->job.model_options = f->model;
    return RISQ_OK;
}

static risq_status fit(risq_context *context, risq_context *caller, fixture *f)
{
    return fit_scorer(context, caller, &f->job, f->events, &f->scorer, &f->report);
}

static risq_status saved_bytes(risq_context *context, risq_context *caller,
                               const risq_scorer *scorer, risq_bytes **bytes)
{
    CHECK_OK(risq_scorer_to_bytes(caller, scorer, bytes));
    record_for_parity(risq_bytes_data(*bytes), risq_bytes_size(*bytes));
    return keep(context, *bytes);
}

static risq_status the_main_job_finds_fraud_and_survives_saving(risq_context *context,
                                                                risq_context *caller)
{
    fixture f;
    risq_bytes *first, *second;
    risq_scorer *loaded;
    const double *scores, *reloaded;
    TRY(set_up_payments(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    CHECK(f.report.auc > 0.8 && f.report.average_precision > 0.2 && is_nan(f.report.rmse));
    record_for_parity(&f.report, sizeof f.report);
    TRY(saved_bytes(context, caller, f.scorer, &first));
    CHECK_OK(
        risq_scorer_from_bytes(caller, risq_bytes_data(first), risq_bytes_size(first), &loaded));
    TRY(keep(context, loaded));
    TRY(saved_bytes(context, caller, loaded, &second));
    CHECK(same_bytes(first, second));
    CHECK(strcmp(risq_scorer_settings(loaded)->notes[0].text, ";") == 0);
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &scores));
    CHECK_OK(score(context, caller, loaded, f.events, NULL, &reloaded));
    CHECK(same_scores(scores, reloaded, ROWS));
    record_for_parity(scores, ROWS * (int64_t)sizeof *scores);
    return RISQ_OK;
}

static risq_status fitting_gives_the_scores_and_metrics_that_scoring_does(risq_context *context,
                                                                          risq_context *caller)
{
    fixture f;
    risq_scorer *refitted;
    risq_column *fitting_scores;
    const risq_column *labels, *tested;
    const double *scores;
    double auc;
    TRY(set_up_payments(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    CHECK_OK(risq_scorer_fit(caller, f.scorer, f.events, &refitted, NULL, &fitting_scores));
    TRY(keep(context, refitted));
    TRY(keep(context, fitting_scores));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &scores));
    CHECK(same_scores(scores, fitting_scores->view.values, ROWS));
    TRY(column_slice(context, frame_find(f.events, "fraud"), ROWS - ROWS / 5, ROWS / 5, &labels));
    TRY(column_slice(context, fitting_scores, ROWS - ROWS / 5, ROWS / 5, &tested));
    CHECK_OK(risq_metric_compute(caller, RISQ_AUC, labels, tested, NULL, &auc));
    CHECK(auc == f.report.auc);
    return RISQ_OK;
}

/* Tables of bins and trees travel too, so this compares two sizes of log. */
static risq_status columns_go_up_once_and_only_scores_come_back(risq_context *context,
                                                                risq_context *caller)
{
    /* time, card, terminal, device, amount and fraud, but not id */
    const int64_t needed = 8 + 4 + 4 + 4 + 8 + 1;
    fixture f;
    risq_usage fitting[2], scoring[2];
    const double *scores;
    TRY(set_up_payments(context, caller, &f));
    for (int i = 0; i < 2; i++) {
        TRY(host_payments(context, caller, (int64_t)ROWS << i, &f.events));
        CHECK_OK(fit(context, caller, &f));
        fitting[i] = *risq_context_usage(caller);
        CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &scores));
        scoring[i] = *risq_context_usage(caller);
    }
    CHECK(fitting[0].device == context->device && scoring[0].device == context->device);
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    CHECK(llround((double)(fitting[1].bytes_uploaded - fitting[0].bytes_uploaded) / ROWS) ==
          needed);
    CHECK(llround((double)(scoring[1].bytes_uploaded - scoring[0].bytes_uploaded) / ROWS) ==
          needed);
    CHECK(fitting[1].bytes_downloaded - fitting[0].bytes_downloaded < ROWS / 8);
    CHECK(scoring[0].bytes_downloaded - ROWS * (int64_t)sizeof *scores < ROWS / 8);
    return RISQ_OK;
}

static risq_status the_default_split_tests_the_latest_fifth_after_a_gap(risq_context *context,
                                                                        risq_context *caller)
{
    fixture f;
    int64_t train = 0, positives[2] = {0};
    TRY(set_up_payments(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    double test_begin = cell(f.events, "time", ROWS - ROWS / 5);
    for (int64_t row = 0; row < ROWS; row++) {
        bool trains = cell(f.events, "time", row) < test_begin - 2 * DAY;
        train += trains;
        positives[0] += trains && cell(f.events, "fraud", row) == 1;
        positives[1] += row >= ROWS - ROWS / 5 && cell(f.events, "fraud", row) == 1;
    }
    CHECK(f.report.train_rows == train && f.report.test_rows == ROWS / 5);
    CHECK(f.report.train_positives == positives[0] && f.report.test_positives == positives[1]);
    f.job.features = NULL;
    f.job.feature_count = 0;
    f.job.outcome_delay = "80d";
    CHECK_FAILS(fit(context, caller, &f), RISQ_INVALID, "the outcomes' delay (80d)");
    return RISQ_OK;
}

static risq_status a_split_can_be_ranges_of_dates(risq_context *context, risq_context *caller)
{
    const double february = 1738368000e6, march = february + 28 * DAY;
    fixture f;
    int64_t train = 0, tested = 0;
    TRY(set_up_payments(context, caller, &f));
    f.job.train_where = "`time` >= '2025-02-01' and `time` < '2025-03-01'";
    f.job.test_where = "time >= '2025-03-08'";
    CHECK_OK(fit(context, caller, &f));
    for (int64_t row = 0; row < ROWS; row++) {
        train += cell(f.events, "time", row) >= february && cell(f.events, "time", row) < march;
        tested += cell(f.events, "time", row) >= march + 7 * DAY;
    }
    CHECK(f.report.train_rows == train && f.report.test_rows == tested);
    return RISQ_OK;
}

static risq_status a_table_holds_out_a_seeded_fifth_of_each_class(risq_context *context,
                                                                  risq_context *caller)
{
    fixture f;
    double losses[3];
    TRY(set_up_table(context, caller, &f));
    f.job.hold_out = true;
    f.job.label = "floor(x / 3) * 3 == x"; /* 34 positives that no tree can learn */
    const risq_named_text features[] = {{"copy", "z"}};
    TRY(edit(context, f.events, 0, SMALL, "z", frame_find(f.events, "x"), &f.events));
    SET_LIST(f.job.features, f.job.feature_count, features);
    for (int i = 0; i < 3; i++) {
        f.job.random_state = i / 2;
        CHECK_OK(fit(context, caller, &f));
        CHECK(f.report.test_rows == 13 + 7 && f.report.test_positives == 7);
        CHECK(f.report.train_rows == 80 && f.report.train_positives == 27);
        losses[i] = f.report.log_loss;
    }
    CHECK(losses[0] == losses[1] && losses[1] != losses[2]);
    record_for_parity(losses, sizeof losses);
    return RISQ_OK;
}

static risq_status with_no_split_every_row_trains(risq_context *context, risq_context *caller)
{
    fixture f;
    TRY(set_up_table(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    CHECK(f.report.train_rows == SMALL && f.report.test_rows == 0 && is_nan(f.report.log_loss));
    return RISQ_OK;
}

static risq_status bad_splits_are_explained(risq_context *context, risq_context *caller)
{
    const char *const cases[][3] = {
        {"x < 80", "x >= 75", "share 5 rows"},
        {"x < 0", NULL, "training set is empty: no labelled row has x < 0"},
        {NULL, "x > 500", "test set is empty: no labelled row has x > 500"},
        {NULL, "x >= 0", "every labelled row has x >= 0"},
        {"x < 50", NULL, "has 50 rows and only the label 0"},
        {"x < 1", NULL, "has 1 row and only the label 0"},
        {"z < 50", NULL, "no column \"z\""},
    };
    fixture f;
    TRY(set_up_table(context, caller, &f));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        f.job.train_where = cases[i][0];
        f.job.test_where = cases[i][1];
        CHECK_FAILS(fit(context, caller, &f), RISQ_INVALID, cases[i][2]);
    }
    return RISQ_OK;
}

static risq_status a_test_set_of_one_class_keeps_the_model(risq_context *context,
                                                           risq_context *caller)
{
    fixture f;
    TRY(set_up_table(context, caller, &f));
    listen_for_warnings(caller);
    f.job.test_where = "x < 10";
    CHECK_OK(fit(context, caller, &f));
    CHECK(f.report.train_rows == 90 && is_nan(f.report.auc) && f.report.log_loss > 0);
    CHECK(strstr(warning, "all 10 test rows have the label 0"));
    return RISQ_OK;
}

static risq_status a_regressor_reports_its_errors(risq_context *context, risq_context *caller)
{
    fixture f;
    const double *scores;
    double squares = 0, misses = 0;
    TRY(set_up_table(context, caller, &f));
    CHECK_OK(risq_options_set(caller, risq_model_options("boost"), f.model, "objective",
                              "reg:squarederror"));
    f.job.label = "10 * y + 1";
    f.job.test_where = "x >= 60 and x < 80";
    CHECK_OK(fit(context, caller, &f));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &scores));
    for (int row = 60; row < 80; row++) {
        squares += pow(scores[row] - (row < 70 ? 1 : 11), 2);
        misses += fabs(scores[row] - (row < 70 ? 1 : 11));
    }
    CHECK(fabs(f.report.rmse - sqrt(squares / 20)) < 1e-12);
    CHECK(fabs(f.report.mae - misses / 20) < 1e-12);
    CHECK(is_nan(f.report.auc) && f.report.train_positives == 0);
    return RISQ_OK;
}

static risq_status rows_with_no_label_or_no_weight_do_not_train(risq_context *context,
                                                                risq_context *caller)
{
    fixture f;
    risq_bytes *padded, *trimmed;
    double labels[SMALL], weights[SMALL];
    TRY(set_up_table(context, caller, &f));
    for (int i = 0; i < SMALL; i++) {
        labels[i] = i < 10 ? NAN : i < 20 ? 7 : (double)(i % 7 < 3);
        weights[i] = i < 10 ? NAN : i < 20 ? 0 : (double)(1 + i % 4);
    }
    TRY(with_numbers(context, caller, "y", labels, &f.events));
    TRY(with_numbers(context, caller, "w", weights, &f.events));
    f.job.weight = "w";
    f.job.hold_out = true;
    CHECK_OK(fit(context, caller, &f));
    CHECK(f.report.train_rows + f.report.test_rows == 80);
    TRY(saved_bytes(context, caller, f.scorer, &padded));
    TRY(edit(context, f.events, 20, SMALL, "", NULL, &f.events));
    CHECK_OK(fit(context, caller, &f));
    TRY(saved_bytes(context, caller, f.scorer, &trimmed));
    CHECK(same_bytes(padded, trimmed));
    return RISQ_OK;
}

static risq_status a_label_may_be_any_column_name(risq_context *context, risq_context *caller)
{
    const char *const names[] = {"default.payment.next.month", "is-fraud", "bad loan", "not", "2"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        fixture f;
        TRY(set_up_table(context, caller, &f));
        TRY(edit(context, f.events, 0, SMALL, names[i], frame_find(f.events, "y"), &f.events));
        TRY(edit(context, f.events, 0, SMALL, "y", NULL, &f.events));
        f.job.label = names[i];
        CHECK_OK(fit(context, caller, &f));
        CHECK(f.report.train_positives == 30 && risq_scorer_is_outcome(f.scorer, names[i]));
    }
    return RISQ_OK;
}

static risq_status bad_labels_are_explained(risq_context *context, risq_context *caller)
{
    const char *const cases[][2] = {
        {"y * 2", "labels must be 0 or 1, but row 71 has 2"},
        {"y / 0", "no row has a label"},
        {"Y", "no column \"Y\". Did you mean \"y\"?"},
        {"x + y > 3", "there are no features"},
        {"y <", "label: "},
        {NULL, "there is no label"},
    };
    fixture f;
    TRY(set_up_table(context, caller, &f));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        f.job.label = cases[i][0];
        CHECK_FAILS(fit(context, caller, &f), RISQ_INVALID, cases[i][1]);
    }
    return RISQ_OK;
}

static risq_status features_that_leak_an_outcome_are_refused(risq_context *context,
                                                             risq_context *caller)
{
    const struct {
        const char *delay;
        const char *feature;
        bool leaks;
    } cases[] = {
        {NULL, "mean(rating, by=target, over=all)", true},
        {NULL, "mean(rating, by=target, over=all, self=false)", false},
        {"7d", "mean(rating, by=target, over=all, self=false)", true},
        {"7d", "mean(rating, by=target, over=all, delay=6d)", true},
        {"7d", "mean(rating, by=target, over=all, delay=7d)", false},
        {"7d", "count(over=1d, where=reason == 3)", true},
        {"7d", "reason", true},
        {"7d", "hour(time)", false},
    };
    const char *const outcomes[] = {"reason"};
    risq_scorer_options job;
    risq_scorer_defaults(&job, sizeof job);
    job.label = "rating < 0 and year(time) > 2000";
    job.time = "time";
    SET_LIST(job.outcome_columns, job.outcome_column_count, outcomes);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        risq_scorer *scorer = NULL;
        const risq_named_text features[] = {{"f", cases[i].feature}};
        SET_LIST(job.features, job.feature_count, features);
        job.outcome_delay = cases[i].delay;
        if (cases[i].leaks)
            CHECK_FAILS(risq_scorer_create(caller, &job, &scorer), RISQ_INVALID, "would leak");
        else
            CHECK_OK(risq_scorer_create(caller, &job, &scorer));
        risq_scorer_free(scorer);
    }
    return RISQ_OK;
}

static risq_status kept_columns_are_all_but_those_with_another_role(risq_context *context,
                                                                    risq_context *caller)
{
    fixture f;
    int64_t count;
    const char *const words[SMALL] = {"a"};
    const char *const ignore[] = {"note", "card", "terminal", "device"};
    const double *scores;
    TRY(set_up_payments(context, caller, &f));
    TRY(edit(context, f.events, 0, SMALL, "opened", frame_find(f.events, "time"), &f.events));
    TRY(with_text(context, caller, "note", words, &f.events));
    f.job.hold_out = false;
    f.job.feature_count = 0;
    f.job.label = "fraud == 1 or id < 50";
    CHECK_OK(fit(context, caller, &f));
    CHECK(risq_model_categories(risq_scorer_model(f.scorer), 2, &count));
    SET_LIST(f.job.ignore, f.job.ignore_count, ignore);
    CHECK_OK(fit(context, caller, &f));
    const char *const *names = risq_model_features(risq_scorer_model(f.scorer), &count);
    CHECK(count == 2 && strcmp(names[0], "amount") == 0 && strcmp(names[1], "opened") == 0);
    TRY(edit(context, f.events, 0, SMALL, "later", frame_find(f.events, "id"), &f.events));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &scores));
    CHECK(scores[0] > 0.5 && scores[SMALL - 1] < 0.5);
    TRY(edit(context, f.events, 0, SMALL, "note", NULL, &f.events));
    CHECK_FAILS(fit(context, caller, &f), RISQ_INVALID, "no column \"note\"");
    return RISQ_OK;
}

static int32_t uses_of(const risq_scorer *scorer, const char *name)
{
    int64_t count;
    const risq_input *inputs = risq_scorer_inputs(scorer, &count);
    for (int64_t i = 0; i < count; i++)
        if (strcmp(inputs[i].name, name) == 0)
            return inputs[i].uses;
    return -1;
}

static risq_status inputs_are_known_before_fitting(risq_context *context, risq_context *caller)
{
    fixture f;
    risq_scorer *unfitted;
    const double *scores;
    TRY(set_up_payments(context, caller, &f));
    f.job.weight = "cost";
    CHECK_OK(risq_scorer_create(caller, &f.job, &unfitted));
    TRY(keep(context, unfitted));
    CHECK(uses_of(unfitted, "time") == RISQ_USE_TIME && uses_of(unfitted, "id") == RISQ_USE_KEY);
    CHECK(uses_of(unfitted, "card") == RISQ_USE_KEY &&
          uses_of(unfitted, "cost") == RISQ_USE_NUMBER);
    CHECK(risq_scorer_keeps(unfitted, "age") && !risq_scorer_keeps(unfitted, "cost"));
    CHECK_FAILS(score(context, caller, unfitted, f.events, NULL, &scores), RISQ_INVALID,
                "not fitted");
    TRY(edit(context, f.events, 0, ROWS, "cost", frame_find(f.events, "amount"), &f.events));
    TRY(edit(context, f.events, 0, ROWS, "age", frame_find(f.events, "id"), &f.events));
    CHECK_OK(fit(context, caller, &f));
    CHECK(uses_of(f.scorer, "age") == RISQ_USE_NUMBER && uses_of(f.scorer, "cost") == -1);
    return RISQ_OK;
}

static risq_status history_gives_the_scores_of_one_long_log(risq_context *context,
                                                            risq_context *caller)
{
    const int64_t cut = ROWS - 150; /* under the delay of two days */
    fixture f;
    const risq_frame *history, *today;
    const double *whole, *warm, *cold;
    TRY(set_up_payments(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &whole));
    TRY(edit(context, f.events, 0, cut, "id", NULL, &history));
    TRY(edit(context, f.events, cut, ROWS, "fraud", NULL, &today));
    listen_for_warnings(caller);
    CHECK_OK(score(context, caller, f.scorer, today, history, &warm));
    CHECK(same_scores(whole + cut, warm, ROWS - cut) && !warning[0]);
    CHECK_OK(score(context, caller, f.scorer, today, NULL, &cold));
    CHECK(!same_scores(whole + cut, cold, ROWS - cut) && strstr(warning, "no history"));
    TRY(edit(context, f.events, 0, 0, "", NULL, &today));
    CHECK_OK(score(context, caller, f.scorer, today, history, &cold));
    TRY(edit(context, history, 0, cut, "card", NULL, &history));
    CHECK_FAILS(score(context, caller, f.scorer, today, history, &cold), RISQ_INVALID,
                "history: no column \"card\"");
    return RISQ_OK;
}

static risq_status integer_keys_in_history_match_text_keys(risq_context *context,
                                                           risq_context *caller)
{
    const int64_t cut = ROWS - SMALL;
    fixture f;
    char digits[SMALL][8];
    const char *cards[SMALL];
    const risq_frame *history, *today;
    const double *whole, *mixed;
    TRY(set_up_payments(context, caller, &f));
    CHECK_OK(fit(context, caller, &f));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &whole));
    TRY(edit(context, f.events, 0, cut, "", NULL, &history));
    TRY(edit(context, f.events, cut, ROWS, "", NULL, &today));
    for (int row = 0; row < SMALL; row++) {
        snprintf(digits[row], sizeof digits[row], "%.0f", cell(today, "card", row));
        cards[row] = digits[row];
    }
    TRY(with_text(context, caller, "card", cards, &today));
    CHECK_OK(score(context, caller, f.scorer, today, history, &mixed));
    CHECK(same_scores(whole + cut, mixed, SMALL));
    CHECK(risq_context_usage(caller)->bytes_downloaded < ROWS);
    return RISQ_OK;
}

/* Scores the fixture's events with this in place of the column "fraud". */
static risq_status score_with_reports(risq_context *context, risq_context *caller, const fixture *f,
                                      double fraud, double other, const double **scores)
{
    const risq_frame *events = f->events;
    double *reports;
    TRY(HOST_SCRATCH(context, reports, ROWS));
    for (int row = 0; row < ROWS; row++)
        reports[row] = cell(events, "fraud", row) == 1 ? fraud : other;
    TRY(with_numbers(context, caller, "fraud", reports, &events));
    CHECK_OK(score(context, caller, f->scorer, events, NULL, scores));
    return RISQ_OK;
}

static risq_status unreported_outcomes_take_their_default_or_stay_null(risq_context *context,
                                                                       risq_context *caller)
{
    fixture f;
    const risq_frame *unlabelled;
    const double *complete, *frauds_only, *absent, *expected;
    TRY(set_up_payments(context, caller, &f));
    TRY(edit(context, f.events, 0, ROWS, "fraud", NULL, &unlabelled));
    for (int has_default = 0; has_default < 2; has_default++) {
        double unreported = has_default ? 0 : NAN;
        f.job.outcome_default_count = has_default;
        CHECK_OK(fit(context, caller, &f));
        TRY(score_with_reports(context, caller, &f, 1, 0, &complete));
        TRY(score_with_reports(context, caller, &f, 1, NAN, &frauds_only));
        CHECK(same_scores(complete, frauds_only, ROWS) == has_default);
        TRY(score_with_reports(context, caller, &f, unreported, unreported, &expected));
        CHECK_OK(score(context, caller, f.scorer, unlabelled, NULL, &absent));
        CHECK(same_scores(absent, expected, ROWS) && !same_scores(absent, complete, ROWS));
    }
    return RISQ_OK;
}

static risq_status an_outcome_may_be_text(risq_context *context, risq_context *caller)
{
    const risq_named_text features[] = {
        {"risk", "mean(fraud == 'yes', by=terminal, over=7d, delay=2d)"}};
    const risq_outcome_default defaults[] = {{"fraud", 0, "no"}};
    fixture f;
    const char **words;
    const risq_frame *sparse, *unlabelled;
    const double *complete, *scores;
    risq_bytes *bytes;
    TRY(set_up_payments(context, caller, &f));
    TRY(HOST_SCRATCH(context, words, ROWS));
    for (int row = 0; row < ROWS; row++)
        words[row] = cell(f.events, "fraud", row) == 1 ? "yes" : NULL;
    sparse = f.events;
    TRY(with_text(context, caller, "fraud", words, &sparse));
    for (int row = 0; row < ROWS; row++)
        words[row] = words[row] ? words[row] : "no";
    TRY(with_text(context, caller, "fraud", words, &f.events));
    f.job.label = "fraud == 'yes'";
    SET_LIST(f.job.features, f.job.feature_count, features);
    SET_LIST(f.job.outcome_defaults, f.job.outcome_default_count, defaults);
    CHECK_OK(fit(context, caller, &f));
    TRY(saved_bytes(context, caller, f.scorer, &bytes));
    CHECK_OK(
        risq_scorer_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &f.scorer));
    TRY(keep(context, f.scorer));
    CHECK_OK(score(context, caller, f.scorer, f.events, NULL, &complete));
    CHECK_OK(score(context, caller, f.scorer, sparse, NULL, &scores));
    CHECK(same_scores(complete, scores, ROWS));
    TRY(edit(context, f.events, 0, ROWS, "fraud", NULL, &unlabelled));
    CHECK_OK(score(context, caller, f.scorer, unlabelled, NULL, &scores));
    CHECK(!same_scores(complete, scores, ROWS));
    f.job.outcome_defaults = &(risq_outcome_default){"fraud", 0.5, NULL};
    CHECK_FAILS(fit(context, caller, &f), RISQ_INVALID, "must be text or a whole number, not 0.5");
    return RISQ_OK;
}

static risq_status options_that_would_do_nothing_are_refused(risq_context *context,
                                                             risq_context *caller)
{
    const risq_outcome_default misspelt[] = {{"fruad", 0, NULL}};
    risq_scorer *scorer;
    risq_scorer_options job = payments_job(NULL);
    job.keep_columns = false;
    CHECK_FAILS(risq_scorer_create(caller, &job, &scorer), RISQ_INVALID, "set keep_columns");
    job = payments_job(NULL);
    job.outcome_defaults = misspelt;
    CHECK_FAILS(risq_scorer_create(caller, &job, &scorer), RISQ_INVALID, "Did you mean \"fraud\"?");
    job.outcome_delay = "a week";
    CHECK_FAILS(risq_scorer_create(caller, &job, &scorer), RISQ_INVALID, "not a duration");
    job.model_kind = "bost";
    CHECK_FAILS(risq_scorer_create(caller, &job, &scorer), RISQ_INVALID, "Did you mean \"boost\"?");
    return RISQ_OK;
}

static risq_status a_model_matches_columns_by_name(risq_context *context, risq_context *caller)
{
    fixture f;
    risq_model *model;
    risq_column *first, *second;
    const risq_frame *turned;
    TRY(set_up_table(context, caller, &f));
    risq_examples examples = {sizeof examples, f.events, .labels = frame_find(f.events, "y")};
    CHECK_OK(risq_model_fit(caller, "boost", f.model, &examples, &model));
    TRY(keep(context, model));
    TRY(edit(context, f.events, 0, SMALL, "x", frame_find(f.events, "x"), &turned));
    CHECK_OK(risq_model_predict(caller, model, f.events, &first));
    TRY(keep(context, first));
    CHECK_OK(risq_model_predict(caller, model, turned, &second));
    TRY(keep(context, second));
    CHECK(strcmp(turned->names[0], "y") == 0);
    CHECK(same_scores(first->view.values, second->view.values, SMALL));
    TRY(edit(context, f.events, 0, SMALL, "x", NULL, &turned));
    CHECK_FAILS(risq_model_predict(caller, model, turned, &second), RISQ_INVALID,
                "no column \"x\"");
    TRY(column_slice(context, examples.labels, 0, 5, &examples.labels));
    CHECK_FAILS(risq_model_fit(caller, "boost", NULL, &examples, &model), RISQ_INVALID,
                "5 labels for 100 rows");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(the_main_job_finds_fraud_and_survives_saving),
        TEST(fitting_gives_the_scores_and_metrics_that_scoring_does),
        TEST(columns_go_up_once_and_only_scores_come_back),
        TEST(the_default_split_tests_the_latest_fifth_after_a_gap),
        TEST(a_split_can_be_ranges_of_dates),
        TEST(a_table_holds_out_a_seeded_fifth_of_each_class),
        TEST(with_no_split_every_row_trains),
        TEST(bad_splits_are_explained),
        TEST(a_test_set_of_one_class_keeps_the_model),
        TEST(a_regressor_reports_its_errors),
        TEST(rows_with_no_label_or_no_weight_do_not_train),
        TEST(a_label_may_be_any_column_name),
        TEST(bad_labels_are_explained),
        TEST(features_that_leak_an_outcome_are_refused),
        TEST(kept_columns_are_all_but_those_with_another_role),
        TEST(inputs_are_known_before_fitting),
        TEST(history_gives_the_scores_of_one_long_log),
        TEST(integer_keys_in_history_match_text_keys),
        TEST(unreported_outcomes_take_their_default_or_stay_null),
        TEST(an_outcome_may_be_text),
        TEST(options_that_would_do_nothing_are_refused),
        TEST(a_model_matches_columns_by_name),
    };
    return run_tests(tests, COUNT_OF(tests));
}
