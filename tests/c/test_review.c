#include "risq/review.h"
#include "scoring.h"

enum { ROWS = 300 };

typedef struct loans {
    double score[ROWS], label[ROWS], weight[ROWS], amount[ROWS];
    risq_column *scores, *labels, *weights, *amounts;
} loans;

static risq_status make_loans(risq_context *context, risq_context *caller, loans *made)
{
    uint64_t state = 1;
    for (int row = 0; row < ROWS; row++) {
        made->label[row] = next_random(&state) % 3 == 0;
        made->score[row] = (double)(next_random(&state) % 10) + 2 * made->label[row];
        made->weight[row] = (double)(next_random(&state) % 4) / 2;
        made->amount[row] = (double)(next_random(&state) % 1000) - 100.25;
    }
    const double *values[] = {made->score, made->label, made->weight, made->amount};
    risq_column **columns[] = {&made->scores, &made->labels, &made->weights, &made->amounts};
    for (int i = 0; i < COUNT_OF(values); i++) {
        CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, values[i], NULL, ROWS, columns[i]));
        TRY(keep(context, *columns[i]));
    }
    return RISQ_OK;
}

static const double *figures(const risq_frame *table, const char *name)
{
    const double *values = frame_find(table, name)->view.values;
    record_for_parity(values, table->rows * (int64_t)sizeof *values);
    return values;
}

static risq_status cutoffs_match_a_loop_over_the_rows(risq_context *context, risq_context *caller)
{
    const double cutoffs[] = {-1, 4, 7.5}, unordered[] = {2, 2};
    loans l;
    risq_frame *table = NULL;
    TRY(make_loans(context, caller, &l));
    CHECK_FAILS(risq_review_cutoffs(caller, l.scores, NULL, NULL, NULL, unordered, 2, &table),
                RISQ_INVALID, "ascend");
    SWEEP(table, risq_review_cutoffs(caller, l.scores, l.labels, l.weights, l.amounts, cutoffs,
                                     COUNT_OF(cutoffs), &table));
    for (int i = 0; i < COUNT_OF(cutoffs); i++) {
        double all = 0, approved = 0, caught = 0;
        for (int row = 0; row < ROWS; row++) {
            bool is_approved = l.score[row] < cutoffs[i];
            all += l.weight[row];
            approved += is_approved * l.weight[row];
            caught += !is_approved * l.label[row] * l.weight[row] * l.amount[row];
        }
        CHECK(figures(table, "approval_rate")[i] == approved / all);
        CHECK(figures(table, "amount_caught")[i] == caught);
    }
    CHECK(is_nan(figures(table, "approved_bad_rate")[0]));
    return RISQ_OK;
}

static risq_status the_screen_picks_only_the_copy(risq_context *context, risq_context *caller)
{
    const char *names[] = {"copy", "score", "amount"};
    loans l;
    risq_frame *features, *screen = NULL, *of_amounts = NULL;
    TRY(make_loans(context, caller, &l));
    const risq_column *columns[] = {l.labels, l.scores, l.amounts};
    CHECK_OK(risq_frame_create(caller, names, columns, COUNT_OF(names), &features));
    TRY(keep(context, features));
    risq_examples examples = {sizeof examples, features, l.labels, .weights = l.weights};
    SWEEP(screen, risq_review_leaks(caller, &examples, true, &screen));
    examples.labels = l.amounts;
    SWEEP(of_amounts, risq_review_leaks(caller, &examples, false, &of_amounts));
    examples.base_margin = features;
    CHECK_FAILS(risq_review_leaks(caller, &examples, false, &screen), RISQ_INVALID, "base_margin");
    CHECK(figures(screen, "auc")[0] == 1 && figures(of_amounts, "auc")[2] > 0.99);
    for (int i = 0; i < COUNT_OF(names); i++) {
        CHECK(view_is_valid(&frame_find(screen, "finding")->view, i) == (i == 0));
        CHECK(view_is_valid(&frame_find(of_amounts, "finding")->view, i) == (i == 2));
    }
    return RISQ_OK;
}

static risq_status a_fit_hands_over_both_parts(risq_context *context, risq_context *caller)
{
    const risq_frame *events;
    void *model;
    risq_scorer *unfitted, *fitted = NULL;
    risq_parts parts = {sizeof parts, .samples = {RISQ_ALL_ROWS, 5}};
    risq_report report = {.size = sizeof report};
    TRY(host_payments(context, caller, 60, &events));
    TRY(small_model(context, caller, "1", &model));
    risq_scorer_options job = payments_job(model);
    job.feature_count = job.outcome_default_count = 0;
    job.time = NULL;
    job.label = "floor(id / 3) * 3 == id";
    CHECK_OK(risq_scorer_create(caller, &job, &unfitted));
    TRY(keep(context, unfitted));
    SWEEP(fitted,
          risq_scorer_fit_parts(caller, unfitted, events, NULL, 0, &fitted, &report, &parts));
    for (int part = 0; part < 2; part++) {
        TRY(keep(context, parts.features[part]));
        TRY(keep(context, parts.rows[part]));
    }
    CHECK(parts.features[0]->rows == report.train_rows && parts.features[1]->rows == 5);
    CHECK(parts.rows[1]->rows == report.test_rows);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(cutoffs_match_a_loop_over_the_rows),
                          TEST(the_screen_picks_only_the_copy), TEST(a_fit_hands_over_both_parts)};
    return run_tests(tests, COUNT_OF(tests));
}
