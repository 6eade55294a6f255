/* The timed loop of live.py: scores payments one call at a time, from a snapshot.
 *
 *     live_latency SNAPSHOT < PAYMENTS > RESULTS
 *
 * Both streams are arrays of the structs below. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <risq/risq.h>

typedef struct payment {
    int64_t microseconds, user, device;
    double amount;
} payment;

typedef struct result {
    double score, seconds;
    int64_t bytes, held_events; /* of the state afterwards */
} result;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static risq_status score(risq_context *context, risq_live *live, payment p, result *found)
{
    int64_t start = nanoseconds();
    const risq_value values[] = {
        {.name = "time", .type = RISQ_TIME_US, .integer = p.microseconds},
        {.name = "user", .type = RISQ_INT64, .integer = p.user},
        {.name = "device", .type = RISQ_INT64, .integer = p.device},
        {.name = "amount", .type = RISQ_FLOAT64, .real = p.amount},
    };
    const risq_event event = {values, sizeof values / sizeof *values};
    risq_status status = risq_live_score(context, live, &event, 1, &found->score, NULL);
    found->seconds = (double)(nanoseconds() - start) * 1e-9;

    risq_live_state state = {.size = sizeof state};
    risq_live_measure(live, &state);
    found->bytes = state.bytes;
    found->held_events = state.held_events;
    return status;
}

int main(int count, char **arguments)
{
    risq_context *context = NULL;
    risq_live *live = NULL;
    risq_status status = risq_context_create(&context);
    if (status == RISQ_OK)
        status = risq_live_load(context, count > 1 ? arguments[1] : NULL, &live);
    for (payment p; status == RISQ_OK && fread(&p, sizeof p, 1, stdin) == 1;) {
        result found = {0};
        status = score(context, live, p, &found);
        fwrite(&found, sizeof found, 1, stdout);
    }
    if (status != RISQ_OK)
        fprintf(stderr, "live_latency: %s\n", risq_context_message(context));
    risq_live_free(live);
    risq_context_free(context);
    return status == RISQ_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
