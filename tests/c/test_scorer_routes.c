/* A scorer fitted under a limit, or by several workers, is the one fitted plainly. */
#include "core/container.h"
#include "random_tables.h"
#include "scorer/scorer.h"
#include "scoring.h"
#include "workers.h"

enum {
    SAMPLE = 40,
    LIMITED_ROWS = 6000,
    STREAMED_ROWS = 9000,
    STREAMED_WIDTH = 65,
    ROOM = 640000,
    FEW_ROWS = 800,
    LITTLE_ROOM = 150000,
    JOBS = 4
};

typedef struct outcome {
    risq_scorer *fitted;
    risq_report report;
    risq_parts parts;
} outcome;

static outcome no_outcome(void)
{
    return (outcome){.report.size = sizeof(risq_report),
                     .parts = {sizeof(risq_parts), .samples = {SAMPLE, 0}}};
}

static risq_status keep_outcome(risq_context *context, const outcome *found)
{
    for (int i = 0; i < 2; i++) {
        TRY(keep(context, found->parts.features[i]));
        TRY(keep(context, found->parts.rows[i]));
    }
    return keep(context, found->fitted);
}

static risq_status make_job(risq_context *context, risq_context *caller, int number,
                            risq_scorer **unfitted)
{
    static const char *const categories[] = {"terminal"}, *const ignore[] = {"card", "device"};
    static const char *const untimed[] = {"time", "card", "terminal"};
    void *model;
    TRY(small_model(context, caller, "2", &model));
    CHECK_OK(risq_options_set(caller, risq_model_options("boost"), model, "max_bin", "32"));
    risq_scorer_options job = payments_job(model);
    if (number == 1) {
        SET_LIST(job.ignore, job.ignore_count, ignore);
        SET_LIST(job.categories, job.category_count, categories);
        job.calibration = RISQ_ISOTONIC;
        job.label = "fraud or amount > 90";
        job.feature_count = 0;
        job.outcome_default_count = 0;
    } else if (number == 2) {
        SET_LIST(job.ignore, job.ignore_count, untimed);
        job.feature_count = job.outcome_default_count = 0;
        job.time = NULL;
        job.label = "floor(id / 3) * 3 == id";
        job.calibration = RISQ_SIGMOID;
    } else if (number == 3) {
        job.test_where = "hour(time) < 9";
        job.weight = "amount";
    }
    CHECK_OK(risq_scorer_create(caller, &job, unfitted));
    return keep(context, *unfitted);
}

static risq_status check_same_fit(risq_context *context, risq_context *caller, const outcome *got,
                                  const outcome *wanted)
{
    risq_bytes *bytes[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(risq_scorer_to_bytes(caller, (i ? got : wanted)->fitted, &bytes[i]));
        TRY(keep(context, bytes[i]));
    }
    record_for_parity(bytes[0]->data, bytes[0]->size);
    CHECK(bytes[0]->size == bytes[1]->size);
    CHECK(!memcmp(bytes[0]->data, bytes[1]->data, (size_t)bytes[0]->size));
    CHECK(!memcmp((const char *)&got->report, (const char *)&wanted->report, sizeof got->report));
    return RISQ_OK;
}

static risq_status check_same_frames(risq_context *context, const risq_frame *a,
                                     const risq_frame *b)
{
    TRY(frame_move(context, a, RISQ_HOST, &a));
    TRY(frame_move(context, b, RISQ_HOST, &b));
    CHECK(a->rows == b->rows && a->width == b->width);
    for (int64_t i = 0; i < a->width; i++) {
        const column_view *left = &a->columns[i]->view, *right = &b->columns[i]->view;
        CHECK(left->type == right->type);
        for (int64_t row = 0; row < a->rows; row++)
            CHECK(bits_of(view_real(left, row)) == bits_of(view_real(right, row)));
    }
    return RISQ_OK;
}

static risq_status fit_parts(risq_context *context, risq_context *caller,
                             const risq_scorer *unfitted, const risq_frame *events, outcome *found)
{
    *found = no_outcome();
    CHECK_OK(risq_scorer_fit_parts(caller, unfitted, events, NULL, 0, &found->fitted,
                                   &found->report, &found->parts));
    return keep_outcome(context, found);
}

/* On top of what the caller holds already. */
static void limit_memory(risq_context *caller)
{
    const session *card = caller->sessions[0];
    caller->options.memory_limit = ROOM + (card ? card->held : 0);
}

static risq_status a_limit_changes_nothing(risq_context *context, risq_context *caller)
{
    const risq_frame *events;
    TRY(host_payments(context, caller, LIMITED_ROWS, &events));
    for (int number = 0; number < JOBS; number += trial_step()) {
        risq_scorer *unfitted;
        outcome plain, limited;
        TRY(make_job(context, caller, number, &unfitted));
        TRY(fit_parts(context, caller, unfitted, events, &plain));
        limit_memory(caller);
        TRY(fit_parts(context, caller, unfitted, events, &limited));
        caller->options.memory_limit = 0;
        TRY(check_same_fit(context, caller, &limited, &plain));
        CHECK(limited.parts.rows[0]->device == RISQ_HOST &&
              limited.parts.features[0]->rows == SAMPLE);
        for (int i = 0; i < 2; i++) {
            TRY(check_same_frames(context, limited.parts.rows[i], plain.parts.rows[i]));
            TRY(check_same_frames(context, limited.parts.features[i], plain.parts.features[i]));
        }
    }
    return RISQ_OK;
}

typedef struct limited_job {
    const risq_frame *events;
    risq_scorer *unfitted;
    outcome plain;
} limited_job;

static risq_status fit_in_pieces(risq_context *context, risq_context *caller, void *state)
{
    const limited_job *job = state;
    outcome limited;
    TRY(fit_parts(context, caller, job->unfitted, job->events, &limited));
    CHECK(limited.parts.rows[0]->device == RISQ_HOST);
    TRY(check_same_frames(context, limited.parts.features[0], job->plain.parts.features[0]));
    return check_same_fit(context, caller, &limited, &job->plain);
}

/* It has too many steps to be swept to its end unasked, or on more than the guarded backend. */
static risq_status a_fit_in_pieces_survives_failures(risq_context *context, risq_context *caller)
{
    limited_job job;
    TRY(host_payments(context, caller, FEW_ROWS, &job.events));
    TRY(make_job(context, caller, 0, &job.unfitted));
    TRY(fit_parts(context, caller, job.unfitted, job.events, &job.plain));
    limit_memory(caller);
    caller->options.memory_limit -= ROOM - LITTLE_ROOM;
    if (context->device != RISQ_HOST && !context->backend->facts)
        TRY(sweep_scenario(context, caller, fit_in_pieces, &job));
    exchange_parity(0); /* which the other backends have not added to */
    return fit_in_pieces(context, caller, &job);
}

static risq_status withhold_some_outcomes(risq_context *context, const risq_frame **events)
{
    risq_column *reported;
    risq_frame *changes;
    uint8_t valid[LIMITED_ROWS];
    for (int row = 0; row < LIMITED_ROWS; row++)
        valid[row] = row % 5 != 0;
    TRY(use_device(context, RISQ_HOST));
    TRY(column_share(context, frame_find(*events, "fraud"), &reported));
    TRY(column_set_flags(context, reported, valid));
    TRY(frame_create(context, LIMITED_ROWS, RISQ_HOST, &changes));
    TRY(frame_add(context, changes, "fraud", reported));
    return frame_overlay(context, *events, changes, events);
}

static risq_status a_limit_keeps_the_fits_scores(risq_context *context, risq_context *caller)
{
    const risq_frame *events;
    risq_scorer *unfitted, *fitted;
    risq_column *scores;
    const double *wanted;
    TRY(host_payments(context, caller, LIMITED_ROWS, &events));
    TRY(withhold_some_outcomes(context, &events));
    TRY(make_job(context, caller, 0, &unfitted));
    limit_memory(caller);
    CHECK_OK(risq_scorer_fit(caller, unfitted, events, &fitted, NULL, &scores));
    TRY(keep(context, fitted));
    TRY(keep(context, scores));
    caller->options.memory_limit = 0;
    CHECK_OK(score(context, caller, fitted, events, NULL, &wanted));
    CHECK(same_scores(scores->view.values, wanted, events->rows));
    return RISQ_OK;
}

/* Streamed bins count as uploads, and nothing else grows with the trees. */
static risq_status bins_stream_only_where_they_must(risq_context *context, risq_context *caller)
{
    const risq_frame *events;
    if (caller->requested == RISQ_HOST)
        return RISQ_OK; /* nothing streams there */
    column_recipe recipes[STREAMED_WIDTH];
    for (int i = 0; i < STREAMED_WIDTH; i++)
        recipes[i] = (column_recipe){RISQ_INT8, 5, false};
    TRY(random_table(context, recipes, STREAMED_WIDTH, STREAMED_ROWS, &events));
    for (int is_tight = 0; is_tight < 2; is_tight++) {
        int64_t uploaded[2];
        for (int i = 0; i < 2; i++) {
            void *model;
            risq_scorer *fitted;
            TRY(small_model(context, caller, i ? "2" : "1", &model));
            risq_scorer_options job = {sizeof job, .label = "x0 > 0", .model_kind = "boost",
                                       .outcome_delay = "0s", .model_options = model};
            caller->options.memory_limit = (int64_t)STREAMED_ROWS * (is_tight ? 90 : 180);
            CHECK_OK(fit_scorer(context, caller, &job, events, &fitted, NULL));
            uploaded[i] = risq_context_usage(caller)->bytes_uploaded;
        }
        CHECK((uploaded[1] - uploaded[0] > STREAMED_ROWS) == is_tight);
    }
    return RISQ_OK;
}

static risq_status what_needs_all_features_is_refused(risq_context *context, risq_context *caller)
{
    const risq_frame *events;
    risq_scorer *fitted;
    TRY(host_payments(context, caller, 2000, &events));
    risq_scorer_options job = payments_job(NULL);
    job.model_kind = "isolation";
    caller->options.memory_limit = 100000;
    CHECK_FAILS(fit_scorer(context, caller, &job, events, &fitted, NULL), RISQ_OUT_OF_MEMORY,
                "needs all the features at once");
    return RISQ_OK;
}

typedef struct shares {
    const risq_scorer *unfitted;
    const risq_frame *events[MOST_TEST_WORKERS];
    const risq_frame *computed[MOST_TEST_WORKERS];
    outcome found[MOST_TEST_WORKERS];
} shares;

static risq_status fit_share(risq_context *worker, int rank, void *state)
{
    shares *all = state;
    outcome *found = &all->found[rank];
    *found = no_outcome();
    return risq_scorer_fit_share(worker, all->unfitted, all->events[rank], all->computed[rank],
                                 NULL, 0, &found->fitted, &found->report, &found->parts);
}

static risq_status workers_change_nothing(risq_context *context, risq_context *caller)
{
    const int64_t edges[] = {0, 1301, 1301, 2900, 3000};
    const risq_frame *events;
    TRY(host_payments(context, caller, edges[MOST_TEST_WORKERS], &events));
    TRY(use_device(context, RISQ_HOST));
    for (int number = 0; number < JOBS; number += trial_step()) {
        shares all = {0};
        const risq_frame *computed = NULL;
        outcome plain;
        TRY(make_job(context, caller, number, (risq_scorer **)&all.unfitted));
        TRY(fit_parts(context, caller, all.unfitted, events, &plain));
        if (all.unfitted->plan->features)
            TRY(features_compute(context, all.unfitted->plan->features, events, &computed));
        for (int rank = 0; rank < MOST_TEST_WORKERS; rank++) {
            int64_t rows = edges[rank + 1] - edges[rank];
            TRY(frame_slice(context, events, edges[rank], rows, &all.events[rank]));
            if (computed)
                TRY(frame_slice(context, computed, edges[rank], rows, &all.computed[rank]));
        }
        CHECK_OK(run_workers(caller, MOST_TEST_WORKERS, fit_share, &all));
        int64_t tested = 0, sampled = 0;
        for (int rank = 0; rank < MOST_TEST_WORKERS; rank++)
            TRY(keep_outcome(context, &all.found[rank]));
        for (int rank = 0; rank < MOST_TEST_WORKERS; rank++) {
            TRY(check_same_fit(context, caller, &all.found[rank], &plain));
            tested += all.found[rank].parts.rows[1]->rows;
            const risq_frame *own = all.found[rank].parts.features[0], *expected;
            if (own->rows == 0)
                continue;
            TRY(frame_move(context, plain.parts.features[0], RISQ_HOST, &expected));
            TRY(frame_slice(context, expected, sampled, own->rows, &expected));
            TRY(check_same_frames(context, own, expected));
            sampled += own->rows;
        }
        CHECK(tested == plain.report.test_rows && sampled == SAMPLE);
    }
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(a_limit_changes_nothing),
                          TEST(a_fit_in_pieces_survives_failures),
                          TEST(a_limit_keeps_the_fits_scores),
                          TEST(bins_stream_only_where_they_must),
                          TEST(what_needs_all_features_is_refused),
                          TEST(workers_change_nothing)};
    return run_tests(tests, COUNT_OF(tests));
}
