/* Files whose writing or reading fails at each step. After each failure the harness checks that the
 * file is the old one or a whole new one, and that no other is left. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scoring.h"

enum { ROWS = 80 };

typedef struct workplace {
    object base;
    char folder[32];
    char path[64];
    char link[64];
    const risq_frame *events;
    risq_examples examples;
    risq_boost_options trees;
    risq_model *model;
} workplace;

static void clear_away(void *self)
{
    const workplace *w = self;
    remove(w->link);
    remove(w->path);
    rmdir(w->folder);
}

static int count_files(const workplace *w)
{
    int count = 0;
    DIR *folder = opendir(w->folder);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count - 2;
}

/* A folder with a model's file in it. */
static risq_status set_up(risq_context *context, risq_context *caller, workplace **made)
{
    risq_frame *features;
    TRY(NEW_OBJECT(context, *made));
    workplace *w = *made;
    snprintf(w->folder, sizeof w->folder, "risq-test-XXXXXX");
    CHECK(mkdtemp(w->folder));
    snprintf(w->path, sizeof w->path, "%s/saved", w->folder);
    snprintf(w->link, sizeof w->link, "%s/link", w->folder);
    w->base.finalize = clear_away;
    TRY(host_payments(context, caller, ROWS, &w->events));
    TRY(frame_create(context, ROWS, RISQ_HOST, &features));
    TRY(frame_add(context, features, "id", frame_find(w->events, "id")));
    w->examples =
        (risq_examples){sizeof w->examples, features, .labels = frame_find(w->events, "amount")};
    risq_boost_defaults(&w->trees, sizeof w->trees);
    w->trees.objective = RISQ_OBJECTIVE_SQUARED;
    w->trees.n_estimators = w->trees.max_depth = 2;
    CHECK_OK(risq_model_fit(caller, "boost", &w->trees, &w->examples, &w->model));
    TRY(keep(context, w->model));
    CHECK_OK(risq_model_save(caller, w->model, w->path));
    return RISQ_OK;
}

static risq_status check_file(risq_context *context, const workplace *w, const risq_bytes *wanted)
{
    char *found;
    size_t size = (size_t)risq_bytes_size(wanted);
    TRY(HOST_SCRATCH(context, found, (int64_t)size + 1));
    FILE *file = fopen(w->path, "rb");
    CHECK(file);
    size_t got = fread(found, 1, size + 1, file);
    fclose(file);
    CHECK(got == size && memcmp(found, risq_bytes_data(wanted), size) == 0);
    return RISQ_OK;
}

/* The file holds what the handle's bytes are, and so does what is loaded from it. */
#define SAVE_AND_LOAD(kind, handle)                                   \
    do {                                                              \
        risq_bytes *bytes;                                            \
        risq_##kind *loaded;                                          \
        SWEEP(NULL, risq_##kind##_save(caller, handle, w->path));     \
        SWEEP(bytes, risq_##kind##_to_bytes(caller, handle, &bytes)); \
        TRY(check_file(context, w, bytes));                           \
        SWEEP(loaded, risq_##kind##_load(caller, w->path, &loaded));  \
        CHECK_OK(risq_##kind##_to_bytes(caller, loaded, &bytes));     \
        TRY(keep(context, bytes));                                    \
        TRY(check_file(context, w, bytes));                           \
    } while (0)

static risq_status each_kind_of_file_survives(risq_context *context, risq_context *caller)
{
    workplace *w;
    risq_transformer *transformer;
    risq_scorer *scorer;
    risq_live *live;
    risq_saved kind;
    void *trees;
    TRY(set_up(context, caller, &w));
    CHECK_OK(
        risq_transformer_fit(caller, "standard_scaler", NULL, &w->examples, NULL, &transformer));
    TRY(keep(context, transformer));
    TRY(small_model(context, caller, "1", &trees));
    risq_scorer_options job = payments_job(trees);
    job.label = "fraud == 1 or floor(id / 3) * 3 == id";
    CHECK_OK(fit_scorer(context, caller, &job, w->events, &scorer, NULL));
    SWEEP(live, risq_live_create(caller, scorer, w->events, NULL, &live));

    SAVE_AND_LOAD(transformer, transformer);
    SAVE_AND_LOAD(scorer, scorer);
    SAVE_AND_LOAD(live, live);
    CHECK(remove(w->path) == 0);
    SAVE_AND_LOAD(model, w->model);
    SWEEP(NULL, risq_saved_identify(caller, w->path, &kind));
    CHECK(count_files(w) == 1);
    return RISQ_OK;
}

static risq_status a_link_and_a_mode_survive(risq_context *context, risq_context *caller)
{
    workplace *w;
    struct stat facts;
    TRY(set_up(context, caller, &w));
    CHECK(symlink("saved", w->link) == 0 && chmod(w->path, 0620) == 0);
    SWEEP(NULL, risq_model_save(caller, w->model, w->link));
    CHECK(lstat(w->link, &facts) == 0 && S_ISLNK(facts.st_mode));
    CHECK(lstat(w->path, &facts) == 0 && (facts.st_mode & 0777) == 0620);
    CHECK(count_files(w) == 2);
    return RISQ_OK;
}

/* Here the kernel itself cuts a write short and refuses the next. */
static risq_status a_real_limit_leaves_the_old_file(risq_context *context, risq_context *caller)
{
    workplace *w;
    risq_bytes *old;
    struct rlimit usual;
    TRY(set_up(context, caller, &w));
    CHECK_OK(risq_model_to_bytes(caller, w->model, &old));
    TRY(keep(context, old));
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}) == 0);
    risq_status status = risq_model_save(caller, w->model, w->path);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK_FAILS(status, RISQ_IO_ERROR, "saved: File too large");
    const risq_notice *failure = risq_context_failure(caller);
    CHECK(failure->topic == RISQ_TOPIC_DISK && failure->system_error == EFBIG);
    CHECK_FAILS(risq_model_load(caller, w->link, &(risq_model *){0}), RISQ_IO_ERROR, "link");
    CHECK(failure->topic == RISQ_TOPIC_GENERAL && failure->system_error == ENOENT);
    CHECK(count_files(w) == 1);
    return check_file(context, w, old);
}

/* One round and then two, each of which is made again from whatever a failure has left. */
static risq_status fit_with_checkpoints(risq_context *context, risq_context *caller, void *state)
{
    workplace *w = state;
    risq_boost_options trees = w->trees;
    risq_model *model;
    risq_bytes *bytes[2];
    remove(w->path);
    for (trees.n_estimators = 1; trees.n_estimators <= 2; trees.n_estimators++) {
        CHECK_OK(risq_model_fit(caller, "boost", &trees, &w->examples, &model));
        TRY(keep(context, model));
    }
    for (int i = 0; i < 2; i++) {
        CHECK_OK(risq_model_to_bytes(caller, i ? model : w->model, &bytes[i]));
        TRY(keep(context, bytes[i]));
    }
    CHECK(same_bytes(bytes[0], bytes[1]) && count_files(w) == 1);
    return RISQ_OK;
}

static risq_status a_fit_goes_on_from_its_checkpoint(risq_context *context, risq_context *caller)
{
    workplace *w;
    TRY(set_up(context, caller, &w));
    risq_checkpoints guard = {sizeof guard, w->path, .resumes = true};
    caller->options.checkpoints = &guard;
    return sweep_scenario(context, caller, fit_with_checkpoints, w);
}

int main(void)
{
    const test tests[] = {TEST(each_kind_of_file_survives), TEST(a_link_and_a_mode_survive),
                          TEST(a_real_limit_leaves_the_old_file),
                          TEST(a_fit_goes_on_from_its_checkpoint)};
    return run_tests(tests, COUNT_OF(tests));
}
