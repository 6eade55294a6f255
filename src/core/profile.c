/* Each thread that has a stage open has a lane, and a lane's clock runs for its innermost stage. */
#include "core/profile.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/advice.h"
#include "core/host.h"
#include "core/ranges.h"

enum { MOST_LANES = 256, NAME_SIZE = 48 };
enum { OTHER = 0 }; /* the stage under all that are open */

typedef struct lane {
    pthread_t thread;
    int depth;
    risq_stage *open[MOST_OPEN_STAGES];
    double since;
} lane;

struct risq_profile {
    object base;
    pthread_mutex_t lock;
    pid_t process;
    atomic_bool has_stopped;
    lane lanes[MOST_LANES]; /* the first is always the starting thread's */
    risq_stage stages[MOST_STAGES];
    char names[MOST_STAGES][NAME_SIZE];
    risq_profile_summary summary;
    char text[PROFILE_TEXT_SIZE];
};

bool is_listening(const risq_profile *profile)
{
    return profile && !profile->has_stopped && profile->process == getpid();
}

static risq_stage *innermost(risq_profile *profile, const lane *own)
{
    return own->depth ? own->open[MIN(own->depth, MOST_OPEN_STAGES) - 1] : &profile->stages[OTHER];
}

static void charge_time(risq_profile *profile, lane *own, double now)
{
    if (own == profile->lanes)
        innermost(profile, own)->seconds += now - own->since;
    else if (own->depth)
        innermost(profile, own)->background_seconds += now - own->since;
    own->since = now;
}

static lane *find_lane(risq_profile *profile)
{
    lane *idle = NULL;
    for (lane *each = profile->lanes; each < profile->lanes + MOST_LANES; each++) {
        bool is_taken = each->depth || each == profile->lanes;
        if (is_taken && pthread_equal(each->thread, pthread_self()))
            return each;
        if (!is_taken && !idle)
            idle = each;
    }
    if (idle)
        idle->thread = pthread_self();
    return idle;
}

/* The calling thread's lane, with its time charged and the profile locked. NULL, and not locked, if
 * there is nothing to record in. */
static lane *lock_lane(risq_profile *profile)
{
    if (!is_listening(profile))
        return NULL;
    pthread_mutex_lock(&profile->lock);
    lane *own = profile->has_stopped ? NULL : find_lane(profile);
    if (own)
        charge_time(profile, own, clock_seconds());
    else
        pthread_mutex_unlock(&profile->lock);
    return own;
}

static risq_stage *find_stage(risq_profile *profile, const char *name)
{
    int64_t at = 0;
    while (at < profile->summary.stage_count &&
           strncmp(profile->names[at], name, NAME_SIZE - 1) != 0)
        at++;
    if (at == MOST_STAGES)
        return &profile->stages[OTHER];
    if (at == profile->summary.stage_count) {
        snprintf(profile->names[at], NAME_SIZE, "%s", name);
        profile->stages[at].name = profile->names[at];
        profile->summary.stage_count++;
    }
    return &profile->stages[at];
}

void profile_enter(risq_profile *profile, const char *name, bool is_call)
{
    lane *own = lock_lane(profile);
    if (!own)
        return;
    if (own->depth < MOST_OPEN_STAGES)
        own->open[own->depth] =
            is_call && own->depth ? innermost(profile, own) : find_stage(profile, name);
    own->depth++;
    pthread_mutex_unlock(&profile->lock);
}

void profile_leave(risq_profile *profile)
{
    lane *own = lock_lane(profile);
    if (!own)
        return;
    own->depth -= own->depth > 0;
    pthread_mutex_unlock(&profile->lock);
}

void profile_add_bytes(risq_profile *profile, const risq_usage *before, const risq_usage *now)
{
    const lane *own = lock_lane(profile);
    if (!own)
        return;
    risq_stage *stage = innermost(profile, own);
    stage->bytes_uploaded += now->bytes_uploaded - before->bytes_uploaded;
    stage->bytes_downloaded += now->bytes_downloaded - before->bytes_downloaded;
    profile->summary.bytes_exchanged += now->bytes_exchanged - before->bytes_exchanged;
    pthread_mutex_unlock(&profile->lock);
}

void profile_note_memory(risq_profile *profile, int64_t held, int64_t reserved)
{
    const lane *own = lock_lane(profile);
    if (!own)
        return;
    risq_stage *stage = innermost(profile, own);
    stage->peak_held = MAX(stage->peak_held, held);
    profile->summary.peak_reserved = MAX(profile->summary.peak_reserved, reserved);
    pthread_mutex_unlock(&profile->lock);
}

static int longest_first(const void *left, const void *right)
{
    const risq_stage *a = left, *b = right;
    double ahead = MAX(a->seconds, a->background_seconds) - MAX(b->seconds, b->background_seconds);
    return (ahead < 0) - (ahead > 0);
}

static double rate_in(const risq_stage *stage)
{
    double seconds = stage->seconds + stage->background_seconds;
    return seconds > 0 ? (double)(stage->bytes_uploaded + stage->bytes_downloaded) / seconds : 0;
}

static void summarize(risq_profile *profile)
{
    risq_profile_summary *all = &profile->summary;
    double now = clock_seconds();
    for (int i = 0; i < MOST_LANES; i++)
        charge_time(profile, &profile->lanes[i], now);
    qsort(profile->stages, (size_t)all->stage_count, sizeof *profile->stages, longest_first);
    const risq_stage *longest = profile->stages;
    for (const risq_stage *each = all->stages; each < all->stages + all->stage_count; each++) {
        all->seconds += each->seconds;
        all->bytes_uploaded += each->bytes_uploaded;
        all->bytes_downloaded += each->bytes_downloaded;
        all->peak_held = MAX(all->peak_held, each->peak_held);
        if (strcmp(each->name, "upload") == 0)
            all->upload_rate = rate_in(each);
        if (strcmp(each->name, "download") == 0)
            all->download_rate = rate_in(each);
        /* Background work matters only as far as the first thread waits for it. */
        longest = each->seconds > longest->seconds ? each : longest;
    }
    all->peak_host = host_peak_bytes();
    all->bottleneck = longest->name;
    all->advice = advice_for_time(longest, all);
    write_profile(all, profile->text);
}

static risq_status start(risq_context *context, risq_profile **started)
{
    risq_profile *profile;
    TRY(NEW_OBJECT(context, profile));
    profile->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    profile->process = getpid();
    profile->lanes[0] = (lane){.thread = pthread_self(), .since = clock_seconds()};
    profile->summary = (risq_profile_summary){
        .size = sizeof profile->summary, .stages = profile->stages, .text = profile->text};
    find_stage(profile, "other");
    return hand_over(context, profile, started);
}

risq_status risq_profile_start(risq_context *context, risq_profile **profile)
{
    return PUBLIC_CALL(context, start(context, profile));
}

void risq_profile_enter(risq_profile *profile, const char *stage)
{
    stage = stage ? stage : "other";
    push_range(stage);
    profile_enter(profile, stage, false);
}

void risq_profile_leave(risq_profile *profile)
{
    profile_leave(profile);
    pop_range();
}

const risq_profile_summary *risq_profile_stop(risq_profile *profile)
{
    if (!profile)
        return NULL;
    /* In a forked child, the lock may be held by a thread that is not there. */
    bool locks = profile->process == getpid();
    if (locks)
        pthread_mutex_lock(&profile->lock);
    if (!atomic_exchange(&profile->has_stopped, true))
        summarize(profile);
    if (locks)
        pthread_mutex_unlock(&profile->lock);
    return &profile->summary;
}

void risq_profile_free(risq_profile *profile)
{
    release(profile);
}
