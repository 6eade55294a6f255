/* Live scoring in C: start from a history, score payments as they come, report a fraud, and go on
 * from a snapshot.
 *
 *     cc live.c $(pkg-config --cflags --libs risq) -o live
 *     ./live [SNAPSHOT_FILE] */
#include <stdio.h>
#include <stdlib.h>

#include <risq/risq.h>

#define TRY(call)                     \
    do {                              \
        risq_status status_ = (call); \
        if (status_ != RISQ_OK)       \
            return status_;           \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Everything that must be freed, so that a step that fails can just return. */
typedef struct service {
    risq_context *context;
    risq_frame *history;
    risq_scorer *unfitted;
    risq_scorer *scorer;
    risq_live *live;
} service;

typedef struct payment {
    const char *id;
    const char *time;
    int64_t card, terminal, device;
    double amount;
} payment;

static const risq_named_text features[] = {
    {"amount", "amount"},
    {"surprise", "amount / mean(amount, by=card, over=30d, self=false)"},
    {"device_uses", "count(by=device, over=30d)"},
    {"terminal_risk", "mean(fraud, by=terminal, over=7d, delay=2d)"},
};

/* A service would call risq_scorer_load instead. */
static risq_status train(service *s)
{
    const risq_outcome_default innocent = {.column = "fraud", .number = 0};
    risq_scorer_options options;
    risq_scorer_defaults(&options, sizeof options);
    options.features = features;
    options.feature_count = COUNT_OF(features);
    options.id = "id";
    options.time = "time";
    options.label = "fraud";
    options.outcome_delay = "2d";
    options.outcome_defaults = &innocent; /* until it is reported */
    options.outcome_default_count = 1;
    TRY(risq_scorer_create(s->context, &options, &s->unfitted));
    return risq_scorer_fit(s->context, s->unfitted, s->history, &s->scorer, NULL, NULL);
}

static risq_status score(service *s, payment p)
{
    const risq_value values[] = {
        {.name = "id", .type = RISQ_TEXT, .text = p.id},
        {.name = "time", .type = RISQ_TEXT, .text = p.time},
        {.name = "card", .type = RISQ_INT64, .integer = p.card},
        {.name = "terminal", .type = RISQ_INT64, .integer = p.terminal},
        {.name = "device", .type = RISQ_INT64, .integer = p.device},
        {.name = "amount", .type = RISQ_FLOAT64, .real = p.amount},
    };
    const risq_event event = {values, COUNT_OF(values)};
    double risk, row[COUNT_OF(features)], contribution;
    int32_t reason;
    TRY(risq_live_score(s->context, s->live, &event, 1, &risk, row));
    TRY(risq_live_reasons(s->context, s->live, row, 1, 1, &reason, &contribution));
    printf("%s: %3.0f scores %.4f", p.id, p.amount, risk);
    if (reason >= 0)
        printf(", raised most by %s = %.3g", features[reason].name, row[reason]);
    printf("\n");
    return RISQ_OK;
}

static risq_status report_fraud(service *s, const char *id)
{
    const risq_value values[] = {{.name = "id", .type = RISQ_TEXT, .text = id},
                                 {.name = "fraud", .type = RISQ_INT64, .integer = 1}};
    const risq_event report = {values, COUNT_OF(values)};
    printf("%s: reported as a fraud\n", id);
    return risq_live_update(s->context, s->live, &report, 1, NULL);
}

static risq_status restart(service *s, const char *path)
{
    TRY(risq_live_save(s->context, s->live, path));
    risq_live_free(s->live);
    s->live = NULL;
    return risq_live_load(s->context, path, &s->live);
}

static risq_status run(service *s, const char *path)
{
    risq_live_options options;
    risq_live_defaults(&options, sizeof options);
    options.lateness = "5m";
    TRY(risq_context_create(&s->context));
    TRY(risq_simulate_payments(s->context, 50000, 0, &s->history));
    TRY(train(s));
    TRY(risq_live_create(s->context, s->scorer, s->history, &options, &s->live));

    /* Card 3 pays from its usual device, and then from a new one at a new terminal. */
    TRY(score(s, (payment){"p1", "2025-04-01T09:00:00Z", 3, 12, 48, 25}));
    TRY(score(s, (payment){"p2", "2025-04-01T09:10:00Z", 3, 9000, -1, 900}));
    TRY(report_fraud(s, "p2"));
    TRY(restart(s, path));

    /* Once the delay has passed, the report counts against that terminal. */
    TRY(score(s, (payment){"p3", "2025-04-04T12:00:00Z", 3, 9000, 48, 25}));

    /* A refusal changes nothing, so a service answers with its reason and carries on. */
    if (score(s, (payment){"p4", "2025-04-04T11:00:00Z", 3, 12, 48, 25}) == RISQ_INVALID)
        printf("p4: refused: %s\n", risq_context_message(s->context));
    return RISQ_OK;
}

int main(int count, char **arguments)
{
    service s = {0};
    risq_status status = run(&s, count > 1 ? arguments[1] : "snapshot.risq");
    if (status != RISQ_OK)
        fprintf(stderr, "live: %s\n", risq_context_message(s.context));
    risq_live_free(s.live);
    risq_scorer_free(s.scorer);
    risq_scorer_free(s.unfitted);
    risq_frame_free(s.history);
    risq_context_free(s.context);
    return status == RISQ_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
