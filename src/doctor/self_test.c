#include "doctor/self_test.h"

#include <stdio.h>

#include "risq/boost.h"
#include "risq/scorer.h"
#include "risq/simulate.h"

enum { ROWS = 15000, TREES = 10 };
static const double LEAST_AUC = 0.7;

static const risq_named_text features[] = {
    {"amount", "log1p(amount)"},
    {"surprise", "amount / mean(amount, by=card, over=30d, self=false)"},
    {"spread", "std(amount, by=card, over=7d)"},
    {"largest", "max(amount, by=device, over=7d)"},
    {"devices", "distinct(device, by=card, over=7d)"},
    {"terminal_risk", "mean(fraud, by=terminal, over=7d, delay=2d)"},
};

typedef struct trial {
    object base;
    risq_context *own;
    risq_frame *payments;
    risq_scorer *unfitted;
    risq_scorer *fitted;
    risq_column *scores;
    risq_bytes *saved;
    risq_report report;
    double values[ROWS];
} trial;

static void end_trial(void *self)
{
    trial *t = self;
    risq_bytes_free(t->saved);
    risq_column_free(t->scores);
    risq_scorer_free(t->fitted);
    risq_scorer_free(t->unfitted);
    risq_frame_free(t->payments);
    risq_context_free(t->own);
}

static risq_status run_job(trial *t, const risq_context_options *where)
{
    risq_boost_options trees;
    risq_boost_defaults(&trees, sizeof trees);
    trees.n_estimators = TREES;
    risq_scorer_options options;
    risq_scorer_defaults(&options, sizeof options);
    options.features = features;
    options.feature_count = COUNT_OF(features);
    options.time = "time";
    options.label = "fraud";
    options.outcome_delay = "2d";
    options.hold_out = true;
    options.model_options = &trees;
    t->report.size = sizeof t->report;

    /* The payments are made on the host, so that the job uploads them. */
    TRY(risq_simulate_payments(t->own, ROWS, 0, &t->payments));
    TRY(risq_context_configure(t->own, where));
    TRY(risq_scorer_create(t->own, &options, &t->unfitted));
    TRY(risq_scorer_fit(t->own, t->unfitted, t->payments, &t->fitted, &t->report, &t->scores));
    TRY(risq_column_read(t->own, t->scores, t->values));
    return risq_scorer_to_bytes(t->own, t->fitted, &t->saved);
}

static risq_status keep_result(risq_context *context, const trial *t, test_result *result)
{
    int64_t model_size = risq_bytes_size(t->saved);
    char *bytes;
    result->size = model_size + (int64_t)sizeof t->values;
    TRY(HOST_SCRATCH(context, bytes, result->size));
    memcpy(bytes, risq_bytes_data(t->saved), (size_t)model_size);
    memcpy(bytes + model_size, t->values, sizeof t->values);
    result->bytes = bytes;
    return RISQ_OK;
}

static bool are_same(const test_result *a, const test_result *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, (size_t)a->size) == 0;
}

risq_status run_self_test(risq_context *context, risq_device device, int threads,
                          const test_result *expected, test_result *result, fault *found)
{
    char place[16] = "cpu";
    if (device != RISQ_HOST)
        snprintf(place, sizeof place, "cuda:%d", device);
    risq_context_options where;
    risq_context_defaults(&where, sizeof where);
    where.device = place;
    where.threads = threads;
    where.plugin = context->plugin;

    trial *t;
    TRY(NEW_OBJECT(context, t));
    t->base.finalize = end_trial;
    if (risq_context_create(&t->own) != RISQ_OK)
        return out_of_host_memory(context, sizeof *t->own);
    *result = (test_result){0};
    risq_status status = run_job(t, &where);
    if (status == RISQ_OUT_OF_MEMORY && device == RISQ_HOST) /* which is no flaw of the library */
        return FAIL(context, status, "the self-test could not run: %s",
                    risq_context_message(t->own));
    if (status != RISQ_OK) {
        const char *message = risq_context_message(t->own), *advice = strstr(message, ". ");
        set_fault(found, "self_test_failed",
                  device == RISQ_HOST
                      ? "Install risq again"
                      : "See what else uses the card (risq top), and what dmesg says",
                  "the self-test failed on %s (%.*s)", place,
                  advice ? (int)(advice - message) : MESSAGE_SIZE, message);
        return RISQ_OK;
    }
    TRY(keep_result(context, t, result));
    if (!(t->report.auc > LEAST_AUC) || (expected && !are_same(expected, result)))
        set_fault(found, "wrong_result",
                  "Build risq again with no flags of your own, such as fast math. If that does not "
                  "help, suspect the hardware",
                  "the self-test on %s %s", place,
                  expected ? "gave other bits than on one thread of the CPU" : "learnt nothing");
    return RISQ_OK;
}
