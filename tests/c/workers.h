/* Threads as workers. They take turns, changing only in the all-reduce, since the guarded backend
 * serves one thread at a time. */
#ifndef TESTS_WORKERS_H
#define TESTS_WORKERS_H

#include <pthread.h>

#include "check.h"

enum { MOST_TEST_WORKERS = 4 };

/* Makes public calls on `worker`, a context that is set up as the caller's is, with workers. */
typedef risq_status worker_body(risq_context *worker, int rank, void *state);

typedef struct meeting {
    pthread_mutex_t turn;
    pthread_cond_t changed;
    int count;
    int arrived;
    int64_t *values[MOST_TEST_WORKERS];
    int64_t size;
    int64_t sums_done;
    bool is_over; /* a worker has left, or they disagreed on a size */
    int first_failure;
    worker_body *body;
    void *state;
} meeting;

typedef struct attendee {
    meeting *met;
    risq_workers workers;
    risq_context *context;
    risq_status status;
} attendee;

static inline bool add_at_meeting(void *user, int64_t *values, int64_t count, void *stream)
{
    (void)stream;
    meeting *met = ((attendee *)user)->met;
    int64_t before = met->sums_done;
    met->is_over |= met->arrived && met->size != count;
    met->size = count;
    met->values[met->arrived++] = values;
    if (met->arrived == met->count && !met->is_over) {
        for (int64_t i = 0; i < count; i++) {
            uint64_t sum = 0;
            for (int rank = 0; rank < met->count; rank++)
                sum += (uint64_t)met->values[rank][i];
            for (int rank = 0; rank < met->count; rank++)
                met->values[rank][i] = (int64_t)sum;
        }
        met->arrived = 0;
        met->sums_done++;
    }
    pthread_cond_broadcast(&met->changed);
    while (met->sums_done == before && !met->is_over)
        pthread_cond_wait(&met->changed, &met->turn);
    return met->sums_done != before;
}

static inline void *attend(void *user)
{
    attendee *one = user;
    meeting *met = one->met;
    pthread_mutex_lock(&met->turn);
    one->status = met->body(one->context, one->workers.rank, met->state);
    if (one->status != RISQ_OK && met->first_failure < 0)
        met->first_failure = one->workers.rank;
    met->is_over = true;
    pthread_cond_broadcast(&met->changed);
    pthread_mutex_unlock(&met->turn);
    return NULL;
}

/* The options that a context was given. */
static inline risq_context_options options_of(const risq_context *caller)
{
    risq_context_options options = caller->options;
    options.device = caller->requested == RISQ_HOST ? "cpu" : "cuda";
    options.plugin = caller->plugin;
    return options;
}

/* Gives the first failure's status, and leaves its message in `caller`, so CHECK_OK and CHECK_FAILS
 * apply. */
static inline risq_status run_workers(risq_context *caller, int count, worker_body *body,
                                      void *state)
{
    meeting met = {PTHREAD_MUTEX_INITIALIZER,
                   PTHREAD_COND_INITIALIZER,
                   count,
                   .first_failure = -1,
                   .body = body,
                   .state = state};
    attendee all[MOST_TEST_WORKERS];
    pthread_t threads[MOST_TEST_WORKERS];
    for (int rank = 0; rank < count; rank++) {
        attendee *one = &all[rank];
        *one = (attendee){
            .met = &met, .workers = {sizeof one->workers, rank, count, add_at_meeting, false, one}};
        risq_context_options options = options_of(caller);
        options.workers = &one->workers;
        if (risq_context_create(&one->context) || risq_context_configure(one->context, &options) ||
            pthread_create(&threads[rank], NULL, attend, one))
            __builtin_trap();
    }
    for (int rank = 0; rank < count; rank++)
        pthread_join(threads[rank], NULL);
    risq_status status = RISQ_OK;
    if (met.first_failure >= 0)
        status = FAIL(caller, all[met.first_failure].status, "%s",
                      risq_context_message(all[met.first_failure].context));
    for (int rank = 0; rank < count; rank++)
        risq_context_free(all[rank].context);
    return status;
}

#endif
