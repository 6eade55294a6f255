/* Takes each public call of the main job, and fails its first allocation, then its second, and so
 * on until the call goes through. The sanitizer build finds what a failure leaks. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scoring.h"

enum { ROWS = 80 };

/* Each step fills one handle, which must stay NULL when the step fails. */
typedef struct job {
    risq_context *caller;
    risq_scorer_options options;
    const risq_frame *events; /* on the host */
    const risq_frame *today;  /* with no outcome */
    const char *path;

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

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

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
    SWEEP(NULL, risq_model_save(caller, j->model, j->path));
    return RISQ_OK;
}

/* A save that fails must leave the model that was there. */
static risq_status save_over_model(job *j)
{
    risq_status status = risq_scorer_save(j->caller, j->fitted, j->path);
    FILE *file = fopen(j->path, "rb");
    bool intact =
        file && fseek(file, 0, SEEK_END) == 0 && ftell(file) == risq_bytes_size(j->model_bytes);
    if (file)
        fclose(file);
    return status == RISQ_OK || intact ? status : RISQ_DAMAGED;
}

static risq_status sweep_scorer(risq_context *context, job *j)
{
    risq_context *caller = j->caller;
    risq_report report = {.size = sizeof report};
    risq_saved kind;
    SWEEP(j->unfitted, risq_scorer_create(caller, &j->options, &j->unfitted));
    SWEEP(j->fitted,
          risq_scorer_fit(caller, j->unfitted, j->events, &j->fitted, &report, &j->fitting_scores));
    TRY(keep(context, j->fitting_scores));
    SWEEP(NULL, save_over_model(j));
    SWEEP(NULL, risq_saved_identify(caller, j->path, &kind));
    SWEEP(j->loaded, risq_scorer_load(caller, j->path, &j->loaded));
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
    char folder[] = "risq-test-XXXXXX", path[64];
    job j = {caller, .path = path};
    risq_scorer *undisturbed;
    const double *expected;
    TRY(set_up(context, caller, &j));
    CHECK_OK(fit_scorer(context, caller, &j.options, j.events, &undisturbed, NULL));
    CHECK(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/model.risq", folder);
    int descriptors = count_entries("/proc/self/fd");

    TRY(sweep_frames_and_features(context, &j));
    TRY(sweep_model(context, &j));
    TRY(sweep_scorer(context, &j));
    TRY(sweep_plain_table(context, &j));

    CHECK(context->device != RISQ_HOST || count_entries("/proc/self/fd") == descriptors);
    CHECK(unlink(path) == 0 && rmdir(folder) == 0);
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
