/* Every step of each public call of the main job, and of the calls that no other test makes on an
 * input small enough to sweep. */
#include "core/device.h"
#include "scoring.h"

enum { ROWS = 80 };

typedef struct job {
    risq_context *caller;
    risq_scorer_options options;
    const risq_frame *events; /* on the host */
    const risq_frame *today;  /* with no outcome */

    risq_frame *simulated;
    risq_column *words;
    risq_frame *table; /* with cards as text */
    risq_frame *moved;
    risq_features *features;
    risq_frame *computed;
    risq_model *model;
    risq_column *predictions;
    risq_bytes *model_bytes;
    risq_model *unpickled;
    risq_scorer *unfitted;
    risq_scorer *fitted;
    risq_column *fitting_scores;
    risq_scorer *loaded;
    risq_column *scores;
    risq_scorer *plain;
    risq_scorer *plain_fitted;
    risq_column *labels;
    double auc;
} job;

static risq_status sweep_frames_and_features(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    const char *words[ROWS] = {"0", "1", "7"};
    double labels[ROWS] = {[ROWS / 2] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    SWEEP(j->simulated, risq_simulate_payments(caller, ROWS, 3, &j->simulated));
    SWEEP(j->words, risq_column_create_text(caller, words, ROWS, &j->words));
    SWEEP(j->labels, risq_column_create(caller, RISQ_FLOAT64, labels, NULL, ROWS, &j->labels));
    const char *names[] = {"time", "card", "terminal", "device", "amount", "fraud"};
    const risq_column *columns[COUNT_OF(names)];
    for (int i = 0; i < COUNT_OF(names); i++)
        columns[i] = i == 1 ? j->words : frame_find(j->events, names[i]);
    SWEEP(j->table, risq_frame_create(caller, names, columns, COUNT_OF(names), &j->table));
    SWEEP(j->moved, risq_frame_move(caller, j->table, &j->moved));
    risq_frame *copy = NULL;
    SWEEP(copy, risq_frame_copy(caller, j->moved, &copy));
    CHECK(!frames_share_values(copy, j->moved));
    const risq_named_text expressions[] = {
        {"spread", "std(amount, by=(card, device), over=7d, where=card != '7')"},
        {"hour", "hour(time)"}};
    risq_features_options options = {.size = sizeof options, .time = "time", .type = RISQ_FLOAT64};
    SWEEP(j->features, risq_features_create(caller, expressions, 2, &options, &j->features));
    SWEEP(j->computed, risq_features_transform(caller, j->features, j->table, &j->computed));
    return RISQ_OK;
}

static risq_status sweep_model(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_examples examples = {sizeof examples, j->computed, j->labels,
                              .weights = frame_find(j->events, "amount")};
    SWEEP(j->model,
          risq_model_fit(caller, "boost", j->options.model_options, &examples, &j->model));
    SWEEP(j->model_bytes, risq_model_to_bytes(caller, j->model, &j->model_bytes));
    SWEEP(j->unpickled, risq_model_from_bytes(caller, risq_bytes_data(j->model_bytes),
                                              risq_bytes_size(j->model_bytes), &j->unpickled));
    SWEEP(j->predictions, risq_model_predict(caller, j->unpickled, j->computed, &j->predictions));
    SWEEP(NULL, risq_metric_compute(caller, RISQ_AUC, j->labels, j->predictions, NULL, &j->auc));
    return RISQ_OK;
}

static risq_status sweep_scorer(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_report report = {.size = sizeof report};
    risq_bytes *saved;
    SWEEP(j->unfitted, risq_scorer_create(caller, &j->options, &j->unfitted));
    SWEEP(j->fitted,
          risq_scorer_fit(caller, j->unfitted, j->events, &j->fitted, &report, &j->fitting_scores));
    TRY(keep(context, j->fitting_scores));
    SWEEP(saved, risq_scorer_to_bytes(caller, j->fitted, &saved));
    SWEEP(j->loaded, risq_scorer_from_bytes(caller, risq_bytes_data(saved), risq_bytes_size(saved),
                                            &j->loaded));
    SWEEP(j->scores, risq_scorer_predict(caller, j->loaded, j->today, j->table, &j->scores));
    return RISQ_OK;
}

static risq_status sweep_plain_table(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_report report = {.size = sizeof report};
    risq_scorer_options options = j->options;
    options.feature_count = 0;
    options.time = NULL;
    SWEEP(j->plain, risq_scorer_create(j->caller, &options, &j->plain));
    SWEEP(j->plain_fitted,
          risq_scorer_fit(j->caller, j->plain, j->events, &j->plain_fitted, &report, NULL));
    return RISQ_OK;
}

/* A partition that is the whole has the reasons of the whole. */
static risq_status sweep_reasons(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_frame *prepared, *computed, *reasons, *expected;
    risq_live *live;
    SWEEP(NULL, risq_scorer_check_share(caller, j->unfitted));
    SWEEP(prepared, risq_scorer_prepare(caller, j->fitted, 0, j->events, &prepared));
    CHECK_OK(risq_features_transform(caller, risq_scorer_features(j->fitted), prepared, &computed));
    TRY(keep(context, computed));
    SWEEP(reasons, risq_scorer_reasons_from(caller, j->fitted, j->events, computed, 1, &reasons));
    CHECK_OK(risq_scorer_reasons(caller, j->fitted, j->events, NULL, NULL, 0, 1, &expected));
    TRY(keep(context, expected));
    const double *found = values_of(context, caller, reasons, "score");
    const double *wanted = values_of(context, caller, expected, "score");
    CHECK(found && wanted && same_scores(found, wanted, ROWS));

    double features[16] = {0}, contribution = NAN;
    int32_t place = -2;
    SWEEP(live, risq_live_create(caller, j->fitted, NULL, NULL, &live));
    SWEEP(NULL, risq_live_reasons(caller, live, features, 1, 1, &place, &contribution));
    CHECK(place == -1 || (place >= 0 && contribution > 0));
    return RISQ_OK;
}

static risq_status sweep_small_calls(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_frame *frame;
    risq_column *column;
    risq_folds *folds;
    double values[ROWS];
    SWEEP(frame, risq_frame_rename(caller, j->computed, (const char *[]){"a", "b"}, &frame));
    SWEEP(column, risq_frame_get(caller, frame, "b", &column));
    CHECK(column->view.values == j->computed->columns[1]->view.values);
    SWEEP(frame, risq_factors_inputs(caller, "close / lag(open, 1)", "symbol", &frame));
    CHECK(frame->rows == 3); /* with the symbol */
    SWEEP(NULL, risq_model_importances(caller, j->model, values));
    CHECK(values[0] + values[1] == 0 || fabs(values[0] + values[1] - 1) < 1e-12);
    SWEEP(folds,
          risq_folds_deal(caller, ROWS,
                          &(risq_fold_options){sizeof(risq_fold_options), .n_splits = 2}, &folds));
    SWEEP(column, risq_folds_numbers(caller, folds, &column));
    SWEEP(NULL, risq_column_read(caller, column, values));
    CHECK(values[0] == 0 && values[ROWS - 1] == 1);
    int64_t seconds, nanoseconds;
    SWEEP(NULL, risq_duration_parse(caller, "90s", &seconds, &nanoseconds));
    CHECK(seconds == 90 && nanoseconds == 0);
    void *stream = &stream;
    if (context->requested == RISQ_HOST)
        return RISQ_OK;
    SWEEP(NULL, risq_context_stream(caller, 0, &stream));
    CHECK(stream == caller->sessions[0]->on.stream);
    return RISQ_OK;
}

static risq_status set_up(risq_context *context, risq_context *caller, job *j)
{
    void *model;
    risq_frame *today;
    TRY(host_payments(context, caller, ROWS, &j->events));
    TRY(small_model(context, caller, "2", &model));
    j->options = payments_job(model);
    j->options.label = "fraud == 1 or floor(id / 3) * 3 == id";
    TRY(frame_create(context, ROWS, RISQ_HOST, &today));
    for (int64_t i = 0; i < j->events->width; i++)
        if (strcmp(j->events->names[i], "fraud") != 0)
            TRY(frame_add(context, today, j->events->names[i], j->events->columns[i]));
    j->today = today;
    return RISQ_OK;
}

static risq_status every_allocation_of_the_main_job_can_fail(risq_context *context,
                                                             risq_context *caller)
{
    job j = {.caller = caller};
    risq_scorer *undisturbed;
    const double *expected;
    TRY(set_up(context, caller, &j));
    CHECK_OK(fit_scorer(context, caller, &j.options, j.events, &undisturbed, NULL));

    TRY(sweep_frames_and_features(context, &j));
    TRY(sweep_model(context, &j));
    TRY(sweep_scorer(context, &j));
    TRY(sweep_plain_table(context, &j));
    TRY(sweep_reasons(context, &j));
    TRY(sweep_small_calls(context, &j));

    CHECK_OK(score(context, caller, undisturbed, j.today, j.table, &expected));
    CHECK(same_scores(expected, j.scores->view.values, ROWS));
    record_for_parity(expected, ROWS * (int64_t)sizeof *expected);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(every_allocation_of_the_main_job_can_fail)};
    return run_tests(tests, COUNT_OF(tests));
}
