#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/options.h"
#include "damaging.h"

enum { ROWS = 64 };

typedef struct saved {
    const risq_frame *events;
    risq_scorer *scorer;
    uint8_t *bytes;
    int64_t size;
} saved;

static risq_status save_small_scorer(risq_context *context, risq_context *caller, saved *file)
{
    void *model;
    risq_bytes *bytes;
    TRY(host_payments(context, caller, ROWS, &file->events));
    TRY(small_model(context, caller, "2", &model));
    risq_scorer_options job = payments_job(model);
    job.label = "fraud == 1 or id > 30";
    job.hold_out = false;
    CHECK_OK(fit_scorer(context, caller, &job, file->events, &file->scorer, NULL));
    CHECK_OK(risq_scorer_to_bytes(caller, file->scorer, &bytes));
    TRY(keep(context, bytes));
    file->size = risq_bytes_size(bytes);
    TRY(HOST_SCRATCH(context, file->bytes, file->size + 1));
    memcpy(file->bytes, risq_bytes_data(bytes), (size_t)file->size);
    return RISQ_OK;
}

static risq_status load(risq_context *caller, const saved *file, int64_t size)
{
    risq_scorer *scorer = NULL;
    risq_status status = risq_scorer_from_bytes(caller, file->bytes, size, &scorer);
    risq_scorer_free(scorer);
    return status;
}

static risq_status every_truncation_is_refused(risq_context *context, risq_context *caller)
{
    saved file;
    TRY(save_small_scorer(context, caller, &file));
    CHECK_FAILS(load(caller, &file, 0), RISQ_DAMAGED, "empty");
    for (int64_t size = 1; size < file.size; size++)
        CHECK_FAILS(load(caller, &file, size), RISQ_DAMAGED, "truncated");
    CHECK_OK(load(caller, &file, file.size));
    CHECK_FAILS(load(caller, &file, file.size + 1), RISQ_DAMAGED, "does not match its header");
    return RISQ_OK;
}

static risq_status every_flipped_byte_is_refused(risq_context *context, risq_context *caller)
{
    saved file;
    TRY(save_small_scorer(context, caller, &file));
    for (int64_t at = 0; at < file.size && is_first_backend(context); at++) {
        file.bytes[at] ^= 1 << at % 8;
        CHECK(load(caller, &file, file.size) == RISQ_DAMAGED);
        file.bytes[at] ^= 1 << at % 8;
    }
    return RISQ_OK;
}

/* A changed threshold or name still makes a valid scorer, so this asks only for no crash, and
 * counts on the sanitizers to see a stray read. */
static risq_status use_if_it_loads(risq_context *context, risq_context *caller, const saved *file,
                                   int64_t *refusals)
{
    risq_scorer *scorer;
    risq_column *scores = NULL;
    risq_status status = risq_scorer_from_bytes(caller, file->bytes, file->size, &scorer);
    CHECK(status == RISQ_OK || (status == RISQ_DAMAGED && *risq_context_message(caller)));
    *refusals += status != RISQ_OK;
    if (status != RISQ_OK)
        return RISQ_OK;
    status = risq_scorer_predict(caller, scorer, file->events, NULL, &scores);
    risq_column_free(scores);
    risq_scorer_free(scorer);
    CHECK(status == RISQ_OK || status == RISQ_INVALID);
    return RISQ_OK;
}

static risq_status damage_behind_a_good_checksum_is_harmless(risq_context *context,
                                                             risq_context *caller)
{
    if (!is_first_backend(context))
        return RISQ_OK;
    const uint8_t flips[] = {0x01, 0x08, 0xff};
    saved file;
    int64_t refusals = 0;
    TRY(save_small_scorer(context, caller, &file));
    CHECK(crc32((const uint8_t *)"123456789", 9) == 0xCBF43926);
    seal(file.bytes, file.size);
    CHECK_OK(load(caller, &file, file.size));
    for (int64_t at = HEADER_SIZE; at < file.size; at++) {
        for (int i = 0; i < COUNT_OF(flips); i++) {
            file.bytes[at] ^= flips[i];
            seal(file.bytes, file.size);
            TRY(locate(context, use_if_it_loads(context, caller, &file, &refusals), "byte %lld",
                       (long long)at));
            file.bytes[at] ^= flips[i];
        }
    }
    CHECK(refusals > file.size);
    return RISQ_OK;
}

static risq_status foreign_and_newer_files_say_so(risq_context *context, risq_context *caller)
{
    const int scorer_version_at = HEADER_SIZE + 24;
    saved file;
    risq_model *model;
    TRY(save_small_scorer(context, caller, &file));
    CHECK_FAILS(risq_model_from_bytes(caller, "id,time\n1,2\n", 12, &model), RISQ_DAMAGED,
                "not a model saved by risq");
    CHECK_FAILS(risq_model_from_bytes(caller, file.bytes, file.size, &model), RISQ_DAMAGED,
                "a saved scorer, not a model");
    file.bytes[scorer_version_at] = 200;
    seal(file.bytes, file.size);
    CHECK_FAILS(load(caller, &file, file.size), RISQ_DAMAGED, "newer risq (scorer version 200");
    file.bytes[VERSION_AT] = 200;
    CHECK_FAILS(load(caller, &file, file.size), RISQ_DAMAGED, "newer risq (format 200");
    return RISQ_OK;
}

static risq_status saving_replaces_a_file_and_leaves_no_other(risq_context *context,
                                                              risq_context *caller)
{
    char folder[] = "risq-test-XXXXXX", path[64];
    saved file;
    risq_saved kind;
    risq_model *model;
    struct stat facts;
    TRY(save_small_scorer(context, caller, &file));
    CHECK(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/no/model.risq", folder);
    CHECK_FAILS(risq_scorer_save(caller, file.scorer, path), RISQ_IO_ERROR, "cannot write");
    CHECK_FAILS(risq_scorer_save(caller, file.scorer, folder), RISQ_IO_ERROR, "it is a folder");
    CHECK_FAILS(risq_model_load(caller, folder, &model), RISQ_IO_ERROR, "it is a folder");
    snprintf(path, sizeof path, "%s/model.risq", folder);
    CHECK_FAILS(risq_model_load(caller, path, &model), RISQ_IO_ERROR, path);
    CHECK_OK(risq_scorer_save(caller, file.scorer, path));
    CHECK_OK(risq_saved_identify(caller, path, &kind));
    CHECK(kind == RISQ_SAVED_SCORER && chmod(path, 0600) == 0);
    CHECK_OK(risq_model_save(caller, risq_scorer_model(file.scorer), path));
    CHECK_OK(risq_saved_identify(caller, path, &kind));
    CHECK(kind == RISQ_SAVED_MODEL && stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    CHECK(truncate(path, facts.st_size - 5) == 0);
    CHECK_FAILS(risq_model_load(caller, path, &model), RISQ_DAMAGED,
                "model.risq: truncated: 5 bytes are missing");
    CHECK(unlink(path) == 0 && rmdir(folder) == 0);
    return RISQ_OK;
}

static risq_status nesting_is_limited(risq_context *context, risq_context *caller)
{
    (void)caller;
    archive *outer, *inner;
    TRY(archive_create(context, "doll", 1, &outer));
    for (int depth = 0; depth < 17; depth++) {
        inner = outer;
        TRY(archive_create(context, "doll", 1, &outer));
        TRY(archive_put_child(context, outer, "inside", inner));
    }
    const archive *opened = outer;
    for (int depth = 0; depth < 16; depth++)
        TRY(archive_get_child(context, opened, "inside", &opened));
    CHECK(archive_get_child(context, opened, "inside", &opened) == RISQ_DAMAGED);
    CHECK(strstr(context->failure.text, "nested"));
    return RISQ_OK;
}

typedef struct toy_options {
    size_t size;
    int64_t depth;
    int64_t loss;
    double rate;
} toy_options;

static const char *const losses[] = {"hinge", "log", "squared", NULL};
static const risq_option toy_list[] = {
    INTEGER_OPTION(toy_options, depth, 6, 1, 16),
    CHOICE_OPTION(toy_options, loss, 1, losses),
    REAL_OPTION(toy_options, rate, 0.3, 0.001, DBL_MAX),
};
static const risq_option_table toy_table = {sizeof(toy_options), 3, toy_list};

static risq_status options_are_set_by_name_and_checked(risq_context *context, risq_context *caller)
{
    const char *const cases[][3] = {
        {"depth", "17", "depth must be a whole number from 1 to 16, not \"17\""},
        {"depth", "2.5", "a whole number"},
        {"depth", "", "a whole number"},
        {"rate", "0", "rate must be a number of at least 0.001, not \"0\""},
        {"rate", "nan", "of at least 0.001"},
        {"rate", "0.1x", "of at least 0.001"},
        {"loss", "huber", "loss must be \"hinge\", \"log\" or \"squared\", not \"huber\""},
        {"detph", "3", "no option \"detph\". Did you mean \"depth\"?"},
    };
    toy_options options;
    const void *copy;
    risq_options_defaults(&toy_table, &options, sizeof options);
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(risq_options_set(caller, &toy_table, &options, cases[i][0], cases[i][1]),
                    RISQ_INVALID, cases[i][2]);
    CHECK_OK(risq_options_set(caller, &toy_table, &options, "rate", "1e-2"));
    CHECK_OK(risq_options_set(caller, &toy_table, &options, "loss", "squared"));
    CHECK(options.depth == 6 && options.loss == 2 && options.rate == 0.01);
    options.loss = 3;
    CHECK(options_copy(context, scope_owner(context), &toy_table, &options, &copy) == RISQ_INVALID);
    return RISQ_OK;
}

static risq_status options_added_later_take_their_defaults(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    const risq_option_table older = {offsetof(toy_options, rate), 2, toy_list};
    const toy_options given = {older.struct_size, 9, 2, -1};
    const toy_options *copied, *loaded;
    archive *stored;
    TRY(options_copy(context, scope_owner(context), &toy_table, &given, (const void **)&copied));
    CHECK(copied->depth == 9 && copied->rate == 0.3);
    TRY(archive_create(context, "toy", 1, &stored));
    TRY(options_put(context, stored, "options", &older, &given));
    TRY(options_get(context, stored, "options", &toy_table, (const void **)&loaded));
    CHECK(loaded->depth == 9 && loaded->loss == 2 && loaded->rate == 0.3);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(every_truncation_is_refused),
        TEST(every_flipped_byte_is_refused),
        TEST(damage_behind_a_good_checksum_is_harmless),
        TEST(foreign_and_newer_files_say_so),
        TEST(saving_replaces_a_file_and_leaves_no_other),
        TEST(nesting_is_limited),
        TEST(options_are_set_by_name_and_checked),
        TEST(options_added_later_take_their_defaults),
    };
    return run_tests(tests, COUNT_OF(tests));
}
