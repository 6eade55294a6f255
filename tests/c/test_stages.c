/* Profiles, and running out of memory. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "check.h"
#include "core/host.h"
#include "risq/profile.h"

static const int64_t MIB = 1 << 20;
static const double NAP = 0.005;

static risq_status nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(NAP * 1e9)}, NULL);
    return RISQ_OK;
}

static risq_status configure(const risq_context *context, risq_context *caller,
                             risq_profile *profile, int64_t limit)
{
    risq_context_options options = context->options;
    options.device = context->device == RISQ_HOST ? "cpu" : "cuda";
    options.plugin = context->plugin;
    options.profile = profile;
    options.memory_limit = limit;
    return risq_context_configure(caller, &options);
}

static risq_status start_profile(risq_context *context, risq_context *caller,
                                 risq_profile **profile)
{
    CHECK_OK(risq_profile_start(caller, profile));
    TRY(keep(context, *profile));
    CHECK_OK(configure(context, caller, *profile, 0));
    return RISQ_OK;
}

static risq_stage stage_named(const risq_profile_summary *all, const char *name)
{
    for (int64_t i = 0; i < all->stage_count; i++)
        if (strcmp(all->stages[i].name, name) == 0)
            return all->stages[i];
    return (risq_stage){0};
}

static risq_status hold(risq_context *context, int64_t size)
{
    char *memory;
    TRY(choose_device(context, RISQ_HOST, 0));
    return SCRATCH(context, memory, size);
}

static risq_status round_trip(risq_context *context)
{
    char *host, *memory;
    TRY(HOST_SCRATCH(context, host, 3 * MIB));
    TRY(choose_device(context, RISQ_HOST, 0));
    TRY(UPLOAD(context, memory, host, 3 * MIB));
    TRY(DOWNLOAD(context, host, memory, 2 * MIB));
    TRY(DOWNLOAD(context, host, memory, 8));
    scope_mark mark = scope_open(context);
    TRY(IN_STAGE(context, "binning", hold(context, 5 * MIB)));
    scope_close(context, mark);
    return IN_STAGE(context, "boosting", hold(context, MIB));
}

static risq_status bytes_and_peaks_go_to_their_stages(risq_context *context, risq_context *caller)
{
    risq_profile *profile;
    TRY(start_profile(context, caller, &profile));
    CHECK_OK(PUBLIC_CALL(caller, round_trip(caller)));
    const risq_profile_summary *all = risq_profile_stop(profile);
    int64_t mib = context->device == RISQ_HOST ? 0 : MIB, small = mib ? 8 : 0;
    CHECK(stage_named(all, "upload").bytes_uploaded == 3 * mib && all->bytes_uploaded == 3 * mib);
    CHECK(stage_named(all, "download").bytes_downloaded == 2 * mib);
    CHECK(stage_named(all, __func__).bytes_downloaded == small);
    CHECK(all->bytes_downloaded == 2 * mib + small);
    CHECK((all->upload_rate > 0) == (mib > 0) && (all->download_rate > 0) == (mib > 0));
    CHECK(stage_named(all, "binning").peak_held == 8 * mib && all->peak_held == 8 * mib);
    CHECK(stage_named(all, "boosting").peak_held == 4 * mib);
    CHECK(all->peak_reserved >= all->peak_held && all->peak_host > MIB);
    CHECK((strstr(all->text, "8.0 MiB held") != NULL) == (mib > 0));
    return RISQ_OK;
}

static void *read_in_background(void *profile)
{
    risq_profile_enter(profile, "reading");
    nap();
    risq_profile_leave(profile);
    return NULL;
}

static risq_status nap_twice(risq_context *context)
{
    TRY(nap());
    return IN_STAGE(context, "scoring", nap());
}

static risq_status each_moment_goes_to_the_innermost_stage(risq_context *context,
                                                           risq_context *caller)
{
    risq_profile *profile;
    pthread_t reader;
    double started = clock_seconds();
    TRY(start_profile(context, caller, &profile));
    CHECK(pthread_create(&reader, NULL, read_in_background, profile) == 0);
    risq_profile_enter(profile, "mine");
    risq_status status = PUBLIC_CALL(caller, nap_twice(caller));
    risq_profile_leave(profile);
    CHECK(pthread_join(reader, NULL) == 0 && status == RISQ_OK);
    const risq_profile_summary *all = risq_profile_stop(profile);
    CHECK(all->seconds <= clock_seconds() - started);
    CHECK(stage_named(all, "mine").seconds >= NAP && stage_named(all, "scoring").seconds >= NAP);
    CHECK(!stage_named(all, __func__).name);
    CHECK(stage_named(all, "reading").background_seconds >= NAP);
    CHECK(stage_named(all, "reading").seconds == 0);
    for (int64_t i = 0; i < all->stage_count; i++)
        CHECK(all->stages[i].seconds <= stage_named(all, all->bottleneck).seconds);

    double seconds = all->seconds;
    CHECK_OK(PUBLIC_CALL(caller, nap_twice(caller)));
    CHECK(risq_profile_stop(profile)->seconds == seconds);
    return RISQ_OK;
}

static risq_status too_many_stages_do_no_harm(risq_context *context, risq_context *caller)
{
    enum { MANY = 300 };
    risq_profile *profile;
    char name[MANY];
    TRY(start_profile(context, caller, &profile));
    risq_profile_leave(profile);
    for (int i = 0; i < 2 * MANY; i++) {
        snprintf(name, sizeof name, "%-200d", i);
        risq_profile_enter(profile, name);
        if (i < MANY)
            risq_profile_leave(profile);
    }
    CHECK(risq_profile_stop(profile)->stage_count == 128);
    return RISQ_OK;
}

/* What stands in for a card's queue: its work is done only when it is waited for. */
static int naps_queued;

static risq_status finish_naps(const executor *on)
{
    for ((void)on; naps_queued > 0; naps_queued--)
        nap();
    return RISQ_OK;
}

static risq_status queue_nap(void)
{
    naps_queued++;
    return RISQ_OK;
}

static risq_status queue_in_two_stages(risq_context *context, int *left)
{
    backend queueing = *context->backend;
    queueing.wait = finish_naps;
    context->backend = &queueing;
    (void)IN_STAGE(context, "features", queue_nap());
    (void)IN_STAGE(context, "scoring", queue_nap());
    *left = naps_queued;
    naps_queued = 0;
    use_host(context);
    return RISQ_OK;
}

static risq_status only_a_profile_waits_for_each_stages_work(risq_context *context,
                                                             risq_context *caller)
{
    risq_profile *profile;
    int left = 0;
    CHECK_OK(PUBLIC_CALL(caller, queue_in_two_stages(caller, &left)));
    CHECK(left == 2);
    TRY(start_profile(context, caller, &profile));
    CHECK_OK(PUBLIC_CALL(caller, queue_in_two_stages(caller, &left)));
    const risq_profile_summary *all = risq_profile_stop(profile);
    CHECK(left == 0);
    CHECK(stage_named(all, "features").seconds >= NAP &&
          stage_named(all, "scoring").seconds >= NAP);
    return RISQ_OK;
}

static risq_status hold_two(risq_context *context, int64_t first, int64_t second)
{
    TRY(hold(context, first));
    return IN_STAGE(context, "boosting", hold(context, second));
}

static risq_status a_limit_says_what_it_leaves(risq_context *context, risq_context *caller)
{
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    CHECK_OK(configure(context, caller, NULL, 8 * MIB));
    CHECK_FAILS(
        PUBLIC_CALL(caller, hold_two(caller, 5 * MIB, 4 * MIB)), RISQ_OUT_OF_MEMORY,
        "out of memory in boosting: the limit of 8.0 MiB leaves 3.0 MiB free on cuda:0, and "
        "risq needs 4.0 MiB beyond the 5.0 MiB that it holds. Lower max_depth or max_bin, "
        "or raise memory_limit (--memory-limit) to 9.0 MiB or more.");
    CHECK_OK(PUBLIC_CALL(caller, hold_two(caller, 5 * MIB, 3 * MIB)));
    return RISQ_OK;
}

static risq_status a_full_device_says_what_is_free(risq_context *context, risq_context *caller)
{
    bool is_host = context->device == RISQ_HOST;
    const char *message = risq_context_message(caller);
    CHECK_FAILS(PUBLIC_CALL(caller, IN_STAGE(caller, "boosting", hold(caller, INT64_C(1) << 60))),
                RISQ_OUT_OF_MEMORY,
                is_host ? "in boosting: the host has " : "in boosting: cuda:0 has ");
    CHECK(strstr(message, "iB free, and risq needs 1048576.0 TiB"));
    CHECK(strstr(message, "max_bin, use a Scorer, which works in pieces"));
    CHECK(!strstr(message, "has 0.0 KiB"));
    CHECK_OK(PUBLIC_CALL(caller, round_trip(caller)));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(bytes_and_peaks_go_to_their_stages), TEST(each_moment_goes_to_the_innermost_stage),
        TEST(too_many_stages_do_no_harm),         TEST(only_a_profile_waits_for_each_stages_work),
        TEST(a_limit_says_what_it_leaves),        TEST(a_full_device_says_what_is_free),
    };
    return run_tests(tests, COUNT_OF(tests));
}

/* The sanitizer would stop the program at an allocation that cannot be met. */
RISQ_API const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "allocator_may_return_null=1";
}
