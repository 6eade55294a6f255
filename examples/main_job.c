/* The main job in C: payments in, window features, boosted trees, a saved scorer, scores out.
 *
 *     cc main_job.c $(pkg-config --cflags --libs risq) -o main_job
 *     ./main_job [cpu|cuda|auto] [ROWS] [MODEL_FILE] */
#include <stdio.h>
#include <stdlib.h>

#include <risq/risq.h>

#define TRY(call)                     \
    do {                              \
        risq_status status_ = (call); \
        if (status_ != RISQ_OK)       \
            return status_;           \
    } while (0)

/* Everything that must be freed, so that a step that fails can just return. */
typedef struct job {
    risq_context *context;
    risq_frame *payments;
    risq_scorer *unfitted;
    risq_scorer *fitted;
    risq_scorer *loaded;
    risq_frame *incoming;
    risq_column *scores;
} job;

static const risq_named_text features[] = {
    {"amount", "amount"},
    {"surprise", "amount / mean(amount, by=card, over=30d, self=false)"},
    {"device_uses", "count(by=device, over=30d)"},
    {"device_spend", "mean(amount, by=device, over=7d) / mean(amount, by=card, over=30d)"},
    {"terminal_risk", "mean(fraud, by=terminal, over=7d, delay=2d)"},
};

static risq_status train(job *j, const char *path)
{
    risq_boost_options trees;
    risq_boost_defaults(&trees, sizeof trees);
    trees.n_estimators = 50;
    trees.learning_rate = 0.1;

    risq_scorer_options options;
    risq_scorer_defaults(&options, sizeof options);
    options.features = features;
    options.feature_count = sizeof features / sizeof *features;
    options.time = "time";
    options.label = "fraud";
    options.outcome_delay = "2d";
    options.hold_out = true;
    options.model_options = &trees;

    risq_report report = {.size = sizeof report};
    TRY(risq_scorer_create(j->context, &options, &j->unfitted));
    TRY(risq_scorer_fit(j->context, j->unfitted, j->payments, &j->fitted, &report, NULL));
    printf("trained on %lld payments on the %s; on %lld later ones, AUC %.3f and average precision "
           "%.3f\n",
           (long long)report.train_rows,
           risq_context_usage(j->context)->device == RISQ_HOST ? "CPU" : "GPU",
           (long long)report.test_rows, report.auc, report.average_precision);
    return risq_scorer_save(j->context, j->fitted, path);
}

/* Two payments by card 3 at midnight on 2025-04-01. Whether they are frauds is not known yet. */
static risq_status receive_payments(job *j)
{
    enum { WIDTH = 5, ROWS = 2 };
    const char *names[WIDTH] = {"time", "card", "terminal", "device", "amount"};
    const risq_type types[WIDTH] = {RISQ_TIME_S, RISQ_INT32, RISQ_INT32, RISQ_INT32, RISQ_FLOAT64};
    const void *values[WIDTH] = {(int64_t[]){1743465600, 1743465660}, (int32_t[]){3, 3},
                                 (int32_t[]){12, 40}, (int32_t[]){48, -1}, (double[]){25, 900}};
    risq_column *columns[WIDTH] = {NULL};
    risq_status status = RISQ_OK;
    for (int i = 0; i < WIDTH && status == RISQ_OK; i++)
        status = risq_column_create(j->context, types[i], values[i], NULL, ROWS, &columns[i]);
    if (status == RISQ_OK)
        status = risq_frame_create(j->context, names, (const risq_column *const *)columns, WIDTH,
                                   &j->incoming);
    for (int i = 0; i < WIDTH; i++)
        risq_column_free(columns[i]);
    return status;
}

static risq_status score(job *j, const char *path)
{
    double scores[2];
    TRY(risq_scorer_load(j->context, path, &j->loaded));
    TRY(receive_payments(j));
    TRY(risq_scorer_predict(j->context, j->loaded, j->incoming, j->payments, &j->scores));
    TRY(risq_column_read(j->context, j->scores, scores));
    printf("25 from the usual device scores %.4f; 900 from a new one scores %.4f\n", scores[0],
           scores[1]);
    return RISQ_OK;
}

static risq_status run(job *j, const char *device, int64_t rows, const char *path)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.device = device;
    TRY(risq_context_create(&j->context));
    TRY(risq_context_configure(j->context, &options));
    TRY(risq_simulate_payments(j->context, rows, 0, &j->payments));
    TRY(train(j, path));
    return score(j, path);
}

int main(int count, char **arguments)
{
    job j = {0};
    risq_status status = run(&j, count > 1 ? arguments[1] : "auto",
                             count > 2 ? strtoll(arguments[2], NULL, 10) : 500000,
                             count > 3 ? arguments[3] : "model.risq");
    if (status != RISQ_OK)
        fprintf(stderr, "main_job: %s\n", risq_context_message(j.context));
    risq_column_free(j.scores);
    risq_frame_free(j.incoming);
    risq_scorer_free(j.loaded);
    risq_scorer_free(j.fitted);
    risq_scorer_free(j.unfitted);
    risq_frame_free(j.payments);
    risq_context_free(j.context);
    return status == RISQ_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
