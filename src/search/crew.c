#include "search/crew.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "core/process.h"

enum { MOST_WARNINGS = 32, NAP_NANOSECONDS = 100000, NAPS_PER_REPORT = 500 };

struct crew {
    object base;
    risq_context *caller;
    risq_context_options given; /* the caller's, whose callbacks the crew has replaced */
    risq_device device;
    const char *stage;
    int64_t total;
    _Atomic int64_t done;
    atomic_bool must_stop;
    atomic_bool lacks_memory;
    risq_context **helpers; /* one for each of the caller's threads; NULL until it is needed */
    int thread_count;

    pthread_mutex_t lock; /* guards the rest */
    risq_status failure;
    kept_notice reason;
    kept_notice warnings[MOST_WARNINGS];
    int warning_count;
    int64_t warnings_left_out;
};

/* One call of crew_run. */
typedef struct shift {
    crew *team;
    crew_task *task;
    void *state;
    int64_t count;
    bool *is_done;
    _Atomic int64_t next;
    atomic_int helpers_finished;
} shift;

void crew_lock(crew *team)
{
    pthread_mutex_lock(&team->lock);
}

void crew_unlock(crew *team)
{
    pthread_mutex_unlock(&team->lock);
}

static void keep_warning(void *user, const risq_notice *warning)
{
    crew *team = user;
    crew_lock(team);
    int known = 0;
    while (known < team->warning_count && strcmp(team->warnings[known].text, warning->message) != 0)
        known++;
    if (known == MOST_WARNINGS)
        team->warnings_left_out++;
    else if (known == team->warning_count)
        keep_notice(&team->warnings[team->warning_count++], warning);
    crew_unlock(team);
}

static void keep_failure(crew *team, risq_status status, const risq_context *failed)
{
    crew_lock(team);
    if (team->failure == RISQ_OK) {
        team->failure = status;
        keep_notice(&team->reason, &failed->failure.notice);
    }
    crew_unlock(team);
    team->must_stop = true;
}

static bool may_go_on(void *user, const char *stage, int64_t done, int64_t total)
{
    (void)stage;
    (void)done;
    (void)total;
    return !((crew *)user)->must_stop;
}

/* Stands in for the caller's callback, on the calling thread. */
static bool report_for_all(void *user, const char *stage, int64_t done, int64_t total)
{
    crew *team = user;
    const risq_context_options *given = &team->given;
    if (!team->must_stop && given->progress &&
        !given->progress(given->user, team->stage, team->done, team->total)) {
        set_message(team->caller, "cancelled during %s", team->stage);
        keep_failure(team, RISQ_CANCELLED, team->caller);
    }
    return may_go_on(user, stage, done, total);
}

static risq_status report(risq_context *context, const crew *team)
{
    return report_progress(context, team->stage, team->done, team->total);
}

static risq_status run_task(risq_context *context, shift *work, int64_t task)
{
    TRY(report(context, work->team));
    TRY(use_device(context, work->team->device));
    scope_mark mark = scope_open(context);
    risq_status status = work->task(context, work->state, task);
    scope_close(context, mark);
    work->is_done[task] = status == RISQ_OK;
    work->team->done += status == RISQ_OK;
    return status;
}

static risq_status take_tasks(risq_context *context, shift *work)
{
    for (int64_t task = work->next++; task < work->count; task = work->next++)
        TRY(run_task(context, work, task));
    return RISQ_OK;
}

static void note_outcome(crew *team, risq_status status, const risq_context *context)
{
    if (status == RISQ_OUT_OF_MEMORY)
        team->lacks_memory = true;
    else if (status != RISQ_OK)
        keep_failure(team, status, context);
}

static risq_status hire(const crew *team, risq_context **helper)
{
    TRY(risq_context_create(helper));
    memcpy((*helper)->plugin, team->caller->plugin, PATH_SIZE);
    (*helper)->requested = team->device;
    (*helper)->options = (risq_context_options){.size = sizeof(risq_context_options),
                                                .threads = 1,
                                                .progress = may_go_on,
                                                .warning = keep_warning,
                                                .user = (void *)team};
    return RISQ_OK;
}

static void help(shift *work, risq_context **helper)
{
    crew *team = work->team;
    risq_status status = *helper ? RISQ_OK : hire(team, helper);
    if (status == RISQ_OK)
        status = PUBLIC_CALL(*helper, take_tasks(*helper, work));
    note_outcome(team, status, *helper);
    work->helpers_finished++;
}

/* When it has no more to do, the caller still watches for cancelling. */
static void lead(shift *work, int helpers)
{
    crew *team = work->team;
    note_outcome(team, take_tasks(team->caller, work), team->caller);
    for (int64_t naps = 1; work->helpers_finished < helpers; naps++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        if (naps % NAPS_PER_REPORT == 0)
            report_for_all(team, NULL, 0, 0);
    }
}

static void dismiss_helpers(crew *team)
{
    for (int i = 0; team->helpers && i < team->thread_count; i++) {
        risq_context_free(team->helpers[i]);
        team->helpers[i] = NULL;
    }
}

static void add_usage(risq_usage *total, risq_usage *part)
{
    total->bytes_uploaded += part->bytes_uploaded;
    total->bytes_downloaded += part->bytes_downloaded;
    part->bytes_uploaded = part->bytes_downloaded = 0;
}

static risq_status work_together(shift *work, int workers)
{
    crew *team = work->team;
    risq_context *context = team->caller;
    TRY(wait_for_device(context)); /* the helpers' streams are not ordered after this one */
    claim_resource(RESOURCE_THREADS);
    context->on.threads = context->options.threads = 1;
#pragma omp parallel num_threads(workers)
    {
        if (omp_get_thread_num() == 0)
            lead(work, omp_get_num_threads() - 1);
        else
            help(work, &team->helpers[omp_get_thread_num()]);
    }
    context->on.threads = team->thread_count;
    context->options.threads = team->given.threads;
    for (int i = 0; i < workers; i++)
        if (team->helpers[i])
            add_usage(&context->usage, &team->helpers[i]->usage);
    if (team->lacks_memory)
        dismiss_helpers(team);
    return fail_again(context, team->failure, &team->reason);
}

risq_status crew_run(crew *team, int workers, int64_t count, crew_task *task, void *state)
{
    risq_context *context = team->caller;
    shift work = {.team = team, .task = task, .state = state, .count = count};
    TRY(HOST_SCRATCH(context, work.is_done, count));
    workers = (int)MIN(MIN(workers, team->thread_count), count);
    /* Each helper's context would have a limit of its own. */
    bool is_limited = context->options.memory_limit && team->device != RISQ_HOST;
    if (workers > 1 && !team->lacks_memory && !is_limited)
        TRY(work_together(&work, workers));
    for (int64_t i = 0; i < count; i++)
        if (!work.is_done[i])
            TRY(run_task(context, &work, i));
    return use_device(context, team->device);
}

static void disband(void *self)
{
    crew *team = self;
    dismiss_helpers(team);
    pthread_mutex_destroy(&team->lock);
}

static risq_status run_body(risq_context *context, crew *team, crew_body *body, void *state)
{
    TRY(report(context, team));
    TRY(body(context, team, state));
    return report(context, team);
}

risq_status with_crew(risq_context *context, const char *stage, int64_t total, crew_body *body,
                      void *state)
{
    crew *team;
    TRY(NEW_OBJECT(context, team));
    team->caller = context;
    team->given = context->options;
    team->device = context->device;
    team->thread_count = context->on.threads;
    team->stage = stage;
    team->total = total;
    pthread_mutex_init(&team->lock, NULL);
    team->base.finalize = disband;
    TRY(OWNED_ARRAY(context, team, team->helpers, team->thread_count));
    context->options.progress = report_for_all;
    context->options.warning = keep_warning;
    context->options.user = team;
    context->options.checkpoints = NULL;
    risq_status status = run_body(context, team, body, state);
    context->options = team->given;
    dismiss_helpers(team);
    for (int i = 0; i < team->warning_count; i++) {
        char message[MESSAGE_SIZE];
        risq_notice warning = team->warnings[i].notice;
        snprintf(message, sizeof message, "in a fit to a fold: %s", warning.message);
        warning.message = message;
        give_warning(context, &warning);
    }
    if (team->warnings_left_out)
        warn(context, "there were %lld more warnings", (long long)team->warnings_left_out);
    return team->failure ? fail_again(context, team->failure, &team->reason) : status;
}
