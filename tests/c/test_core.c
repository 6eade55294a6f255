#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "core/dictionary.h"
#include "core/random.h"
#include "core/recording.h"
#include "primitives/primitives.h"
#include "risq/risq.h"

/* The known-answer vectors published with Random123. */
static risq_status philox_gives_the_published_answers(risq_context *context, risq_context *caller)
{
    (void)caller;
    random_words zeros = philox((random_words){{0}}, 0);
    random_words pi = philox((random_words){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
                             UINT64_C(0x299f31d0a4093822));
    CHECK(zeros.word[0] == 0x6627e8d5 && zeros.word[3] == 0x9b00dbd8);
    CHECK(pi.word[0] == 0xd16cfe09 && pi.word[1] == 0x94fdcceb && pi.word[2] == 0x5001e420 &&
          pi.word[3] == 0x24126ea1);
    return RISQ_OK;
}

/* The sizes fall on both sides of the pinned ring's slots and lanes. */
static risq_status bytes_survive_a_round_trip(risq_context *context, risq_context *caller)
{
    (void)caller;
    const int64_t counts[] = {0, 1, 1 << 19, (1 << 19) + 1, 5 * (1 << 20) + 3};
    uint64_t state = 1;
    for (int i = 0; i < COUNT_OF(counts); i++) {
        uint64_t *sent, *received, *memory;
        TRY(HOST_SCRATCH(context, sent, counts[i]));
        TRY(HOST_SCRATCH(context, received, counts[i]));
        for (int64_t at = 0; at < counts[i]; at++)
            sent[at] = next_random(&state);
        TRY(UPLOAD(context, memory, sent, counts[i]));
        TRY(DOWNLOAD(context, received, memory, counts[i]));
        CHECK(memcmp(sent, received, (size_t)counts[i] * sizeof *sent) == 0);
    }
    return RISQ_OK;
}

typedef struct shuffle {
    int32_t *values;
    int32_t *spare;
    const int32_t *order;
} shuffle;

static risq_status rotate(risq_context *context, void *state)
{
    const shuffle *arrays = state;
    TRY(GATHER(context, arrays->spare, arrays->values, arrays->order, 3));
    return copy_memory(context, arrays->values, arrays->spare, 3 * sizeof(int32_t));
}

static risq_status a_recording_runs_once_for_each_replay(risq_context *context,
                                                         risq_context *caller)
{
    (void)caller;
    int32_t host[] = {1, 2, 0};
    shuffle arrays;
    const recording *recorded;
    TRY(UPLOAD(context, arrays.order, host, 3));
    TRY(SCRATCH(context, arrays.values, 3));
    /* compute-sanitizer checks a graph's copies before its kernels have written anything. */
    TRY(ZEROED_SCRATCH(context, arrays.spare, 3));
    TRY(enumerate_rows(context, arrays.values, 3));
    TRY(record_ops(context, rotate, &arrays, &recorded));
    TRY(replay_ops(context, recorded));
    TRY(replay_ops(context, recorded));
    TRY(DOWNLOAD(context, host, arrays.values, 3));
    CHECK(host[0] == 2 && host[1] == 0 && host[2] == 1);
    return RISQ_OK;
}

static risq_status a_card_works_after_running_out_of_memory(risq_context *context,
                                                            risq_context *caller)
{
    char *memory;
    bool is_real_card = context->backend->replay != NULL;
    fail_allocation(is_real_card ? 0 : 3);
    CHECK(SCRATCH(context, memory, is_real_card ? INT64_C(1) << 42 : 8) == RISQ_OUT_OF_MEMORY);
    CHECK(strstr(context->failure.text, "out of memory"));
    return a_recording_runs_once_for_each_replay(context, caller);
}

static risq_status bad_options_are_refused(risq_context *context, risq_context *caller)
{
    const char *devices[] = {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999999999999"};
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    for (int i = 0; i < COUNT_OF(devices); i++) {
        options.device = devices[i];
        CHECK_FAILS(risq_context_configure(caller, &options), RISQ_INVALID, devices[i]);
    }
    options.device = "cpu";
    options.repeated_rows = 1;
    CHECK_FAILS(risq_context_configure(caller, &options), RISQ_INVALID, "is_part");
    options.repeated_rows = 0;
    options.threads = -1;
    CHECK_FAILS(risq_context_configure(caller, &options), RISQ_INVALID, "threads");
    options.size = offsetof(risq_context_options, threads); /* as an older program's would be */
    CHECK_OK(risq_context_configure(caller, &options));
    options.size = 0;
    CHECK_FAILS(risq_context_configure(caller, &options), RISQ_INVALID, "_defaults");
    return RISQ_OK;
}

static risq_status cuda_fails_without_its_plugin_and_auto_takes_the_cpu(risq_context *context,
                                                                        risq_context *caller)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.plugin = "absent.so";
    CHECK_OK(risq_context_configure(caller, &options));
    CHECK_OK(PUBLIC_CALL(caller, choose_device(caller, RISQ_HOST, 1e6)));
    CHECK(risq_context_usage(caller)->device == RISQ_HOST);
    options.device = "cuda";
    CHECK_OK(risq_context_configure(caller, &options));
    CHECK_FAILS(PUBLIC_CALL(caller, choose_device(caller, RISQ_HOST, 0)), RISQ_DEVICE_ERROR,
                "without nvcc");
    return RISQ_OK;
}

static risq_status auto_takes_a_card_only_when_it_pays(risq_context *context, risq_context *caller)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.plugin = context->plugin;
    CHECK_OK(risq_context_configure(caller, &options));
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    CHECK_OK(PUBLIC_CALL(caller, choose_device(caller, RISQ_HOST, 0.1)));
    CHECK(risq_context_usage(caller)->device == RISQ_HOST);
    CHECK_OK(PUBLIC_CALL(caller, choose_device(caller, RISQ_HOST, 1e3)));
    CHECK(risq_context_usage(caller)->device == 0);
    CHECK_OK(PUBLIC_CALL(caller, choose_device(caller, 0, 0)));
    CHECK(risq_context_usage(caller)->device == 0);
    return RISQ_OK;
}

static risq_status fill_many_rows(risq_context *context)
{
    const int64_t count = 100000;
    int32_t *rows;
    TRY(choose_device(context, RISQ_HOST, 0));
    TRY(SCRATCH(context, rows, count));
    return enumerate_rows(context, rows, count);
}

static risq_status a_forked_child_computes_on_the_cpu_and_refuses_the_card(risq_context *context,
                                                                           risq_context *caller)
{
    CHECK_OK(PUBLIC_CALL(caller, fill_many_rows(caller)));
    pid_t child = fork();
    if (child == 0) {
        alarm(20); /* a hang becomes a failure */
        risq_status expected = context->device == RISQ_HOST ? RISQ_OK : RISQ_DEVICE_ERROR;
        _exit(PUBLIC_CALL(caller, fill_many_rows(caller)) != expected);
    }
    int outcome;
    CHECK(waitpid(child, &outcome, 0) == child && outcome == 0);
    return RISQ_OK;
}

static risq_status a_failure_keeps_its_row_when_located_and_renumbered(risq_context *context,
                                                                       risq_context *caller)
{
    (void)context;
    const risq_notice *failure = risq_context_failure(caller);
    CHECK(failure->row == -1 && *failure->message == '\0');
    risq_status status = FAIL_AT_ROW(caller, 8, "\"%s\", row {row}: %d is bad", "{row} row 1", 9);
    CHECK(locate(caller, status, "file %d", 9) == RISQ_INVALID && failure->row == 8);
    CHECK(strcmp(failure->message, "file 9: \"{row} row 1\", row 9: 9 is bad") == 0);
    renumber_failure(caller, 1233);
    CHECK(failure->row == 1233 &&
          strcmp(failure->message + failure->row_offset, "1234: 9 is bad") == 0);
    CHECK(locate_row(caller, status, 4, "event {row}") == RISQ_INVALID && failure->row == 4);
    CHECK(strncmp(failure->message + failure->row_offset, "5: file 9", 9) == 0);

    CHECK(FAIL_AT_ROW(caller, 8, "%*s row {row}", MESSAGE_SIZE, "") && failure->row == -1);
    CHECK(FAIL(caller, RISQ_INVALID, "row 3") && failure->row == -1);
    return RISQ_OK;
}

static risq_status a_count_of_one_takes_the_singular(risq_context *context, risq_context *caller)
{
    (void)context;
    const risq_notice *failure = risq_context_failure(caller);
    set_message_at_row(caller, 0,
                       "there are %lld %s in \"%s\", row {row}: %d classes are in %d rows", 1LL,
                       "labels", "1 rows", 1, 21);
    CHECK(strcmp(failure->message,
                 "there is 1 label in \"1 rows\", row 1: 1 class is in 21 rows") == 0);
    CHECK(strcmp(failure->message + failure->row_offset, "1: 1 class is in 21 rows") == 0);
    set_message(caller, "%d categories, %d rows, 2^31 - 1 rows; item %d is %d", 1, -1, 1, 1);
    CHECK(strcmp(failure->message, "1 category, -1 rows, 2^31 - 1 rows; item 1 is 1") == 0);
    set_message(caller, "%*s%d rows", MESSAGE_SIZE - 2, "", 1);
    CHECK(strlen(failure->message) == MESSAGE_SIZE - 1);
    return RISQ_OK;
}

typedef struct hearing {
    int64_t reports;
    int64_t last; /* the one that is refused */
    bool are_unnamed;
} hearing;

static bool hear(void *user, const char *stage, int64_t done, int64_t total)
{
    hearing *heard = user;
    heard->are_unnamed &= strcmp(stage, "computing") == 0 && done == 0 && total == 1;
    return ++heard->reports != heard->last;
}

/* A sort has no steps of its own to report. On the host it also reports within an op. */
static risq_status any_call_reports_when_due_and_stops_at_once(risq_context *context,
                                                               risq_context *caller)
{
    risq_frame *payments, *sorted = NULL;
    const risq_sort_key key = {"amount", false};
    CHECK_OK(risq_simulate_payments(caller, 20000, 0, &payments));
    TRY(keep(context, payments));
    hearing heard = {.are_unnamed = true};
    caller->options.progress = hear;
    caller->options.user = &heard;
    CHECK_OK(risq_frame_sort(caller, payments, &key, 1, &sorted));
    TRY(keep(context, sorted));
    CHECK(heard.reports == 0);
    caller->pulse.seconds = 0;
    for (int64_t last = 1; last <= 4; last++) {
        heard.reports = 0;
        heard.last = last;
        CHECK_FAILS(risq_frame_sort(caller, payments, &key, 1, &sorted), RISQ_CANCELLED,
                    "computing");
        CHECK(heard.reports == last && heard.are_unnamed);
    }
    CHECK_OK(risq_frame_sort(caller, payments, &key, 1, &sorted));
    return keep(context, sorted);
}

/* A report is always due here, so each one stands for a reading of the clock. */
static risq_status a_loop_over_texts_reads_the_clock_once_in_thousands(risq_context *context,
                                                                       risq_context *caller)
{
    enum { ENTRIES = 10000 };
    dictionary *many, *merged;
    int32_t *codes;
    hearing heard = {0};
    TRY(dictionary_create(context, &many));
    for (int32_t i = 0; i < ENTRIES; i++)
        TRY(dictionary_add(context, many, &i, sizeof i, &(int32_t){0}));
    caller->options.progress = hear;
    caller->options.user = &heard;
    caller->pulse.seconds = 0;
    CHECK_OK(PUBLIC_CALL(caller, dictionary_create(caller, &merged) ||
                                     dictionary_merge(caller, merged, many, &codes)));
    CHECK(heard.reports >= 2 && heard.reports <= ENTRIES / 1000);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(philox_gives_the_published_answers),
        TEST(bytes_survive_a_round_trip),
        TEST(a_recording_runs_once_for_each_replay),
        TEST(a_card_works_after_running_out_of_memory),
        TEST(bad_options_are_refused),
        TEST(a_loop_over_texts_reads_the_clock_once_in_thousands),
        TEST(a_failure_keeps_its_row_when_located_and_renumbered),
        TEST(a_count_of_one_takes_the_singular),
        TEST(cuda_fails_without_its_plugin_and_auto_takes_the_cpu),
        TEST(auto_takes_a_card_only_when_it_pays),
        TEST(any_call_reports_when_due_and_stops_at_once),
        TEST(a_forked_child_computes_on_the_cpu_and_refuses_the_card),
    };
    return run_tests(tests, COUNT_OF(tests));
}
