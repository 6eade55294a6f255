/* Independent tasks shared among threads, each with a context of its own on the caller's device,
 * and so with its own stream and memory pool. The calling thread is one of them. It alone runs the
 * caller's callbacks: it reports for all, and gives each distinct warning once, at the end. */
#ifndef SEARCH_CREW_H
#define SEARCH_CREW_H

#include "core/buffer.h"

typedef struct crew crew;

typedef risq_status crew_body(risq_context *context, crew *team, void *state);

/* Runs `body`, whose calls of crew_run come to `total` tasks. Progress is reported as `stage`. */
risq_status with_crew(risq_context *context, const char *stage, int64_t total, crew_body *body,
                      void *state);

/* Gets a context on the device, whose scope is wound back afterwards. It may be run again if it
 * runs out of memory. */
typedef risq_status crew_task(risq_context *context, void *state, int64_t task);

/* Starts the tasks in order on up to `workers` threads, or for 1 runs them with all the caller's.
 * The first failure stops the rest. If memory runs out, the caller goes on alone. */
risq_status crew_run(crew *team, int workers, int64_t count, crew_task *task, void *state);

/* Around a task's changes to an object that others change too. */
void crew_lock(crew *team);
void crew_unlock(crew *team);

#endif
