/* Trees from rows that lie with many workers have the bytes of one worker's. */
#include "random_tables.h"
#include "risq/risq.h"
#include "tree_fits.h"
#include "workers.h"

typedef struct shared_fit {
    const tree_fit *fit;
    risq_examples parts[MOST_TEST_WORKERS];
    risq_model *models[MOST_TEST_WORKERS];
    const void *options[MOST_TEST_WORKERS];
} shared_fit;

static risq_status fit_part(risq_context *worker, int rank, void *state)
{
    shared_fit *shared = state;
    return risq_model_fit(worker, shared->fit->kind, shared->options[rank], &shared->parts[rank],
                          &shared->models[rank]);
}

/* Worker i has rows [edges[i], edges[i + 1]). */
static risq_status deal_rows(risq_context *context, const tree_fit *fit, const int64_t *edges,
                             int count, shared_fit *shared)
{
    risq_examples all;
    *shared = (shared_fit){.fit = fit};
    TRY(examples_for(context, fit, &all));
    for (int rank = 0; rank < count; rank++) {
        TRY(options_for(context, fit, &shared->options[rank]));
        TRY(slice_examples(context, &all, edges[rank], edges[rank + 1], &shared->parts[rank]));
    }
    return RISQ_OK;
}

static risq_status any_workers_give_one_workers_model(risq_context *context, risq_context *caller)
{
    static const struct {
        int count;
        int64_t edges[MOST_TEST_WORKERS + 1];
    } deals[] = {{4, {0, 0, 3, 601, FIT_ROWS}},
                 {2, {0, 450, FIT_ROWS}},
                 {1, {0, FIT_ROWS}},
                 {3, {0, FIT_ROWS - 1, FIT_ROWS, FIT_ROWS}}};
    for (int i = 0; i < COUNT_OF(tree_fits); i += trial_step()) {
        int deal = i % 3 ? 0 : i / 3 % 3 + 1;
        const risq_bytes *wanted;
        shared_fit shared;
        TRY(fit_alone(context, caller, &tree_fits[i], &wanted));
        TRY(deal_rows(context, &tree_fits[i], deals[deal].edges, deals[deal].count, &shared));
        CHECK_OK(run_workers(caller, deals[deal].count, fit_part, &shared));
        for (int rank = 0; rank < deals[deal].count; rank++)
            TRY(keep(context, shared.models[rank]));
        for (int rank = 0; rank < deals[deal].count; rank++)
            TRY(locate(context, check_bytes(context, caller, shared.models[rank], wanted), "%s",
                       tree_fits[i].settings));
    }
    return RISQ_OK;
}

static risq_status workers_that_differ_are_refused(risq_context *context, risq_context *caller)
{
    const int64_t edges[] = {0, 100, FIT_ROWS};
    shared_fit shared;
    TRY(deal_rows(context, &tree_fits[0], edges, 2, &shared));
    shared.options[1] = NULL;
    CHECK_FAILS(run_workers(caller, 2, fit_part, &shared), RISQ_INVALID, "the model's options");

    shared.options[1] = shared.options[0];
    shared.parts[1].weights = shared.parts[1].labels;
    CHECK_FAILS(run_workers(caller, 2, fit_part, &shared), RISQ_INVALID, "have weights");

    risq_frame *narrow;
    TRY(frame_create(context, FIT_ROWS - 100, RISQ_HOST, &narrow));
    TRY(frame_add(context, narrow, "x0", shared.parts[1].features->columns[0]));
    shared.parts[1].weights = NULL;
    shared.parts[1].features = narrow;
    CHECK_FAILS(run_workers(caller, 2, fit_part, &shared), RISQ_INVALID, "the features' names");

    shared =
        (shared_fit){&(tree_fit){.kind = "dbscan"}, .parts = {shared.parts[0], shared.parts[0]}};
    CHECK_FAILS(run_workers(caller, 2, fit_part, &shared), RISQ_INVALID, "across workers");
    return RISQ_OK;
}

static risq_status one_workers_fault_leaves_no_model(risq_context *context, risq_context *caller)
{
    const int64_t edges[] = {0, 100, FIT_ROWS};
    shared_fit shared;
    TRY(deal_rows(context, &tree_fits[0], edges, 2, &shared));
    shared.parts[1].labels = shared.parts[1].features->columns[0];
    CHECK_FAILS(run_workers(caller, 2, fit_part, &shared), RISQ_INVALID, "labels must");
    CHECK(!shared.models[0] && !shared.models[1]);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(any_workers_give_one_workers_model),
                          TEST(workers_that_differ_are_refused),
                          TEST(one_workers_fault_leaves_no_model)};
    return run_tests(tests, COUNT_OF(tests));
}
