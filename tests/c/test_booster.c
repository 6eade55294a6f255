/* The booster: evaluation sets, stopping, going on, the caller's own gradients, and failures. */
#include "boosting.h"

static risq_status create(risq_context *context, risq_context *caller,
                          const risq_boost_options *options, const table *t,
                          const risq_model *earlier, risq_booster **booster)
{
    CHECK_OK(risq_booster_create(caller, options, &t->examples, earlier, booster));
    return keep(context, *booster);
}

static risq_status model_of(risq_context *context, risq_context *caller,
                            const risq_booster *booster, int64_t end_round, risq_model **model)
{
    CHECK_OK(risq_booster_model(caller, booster, end_round, model));
    return keep(context, *model);
}

static risq_status scores_of(risq_context *context, risq_context *caller,
                             const risq_booster *booster, int64_t set, risq_output output,
                             const double **values)
{
    risq_frame *result;
    CHECK_OK(risq_booster_evaluate(caller, booster, set, output, &result));
    *values = result->columns[0]->view.values;
    return keep(context, result);
}

static risq_status check_gives(risq_context *context, risq_context *caller,
                               const risq_booster *booster, const risq_model *expected)
{
    risq_model *model;
    const void *data[2];
    int64_t sizes[2];
    TRY(model_of(context, caller, booster, 0, &model));
    TRY(saved_bytes(context, caller, model, &data[0], &sizes[0]));
    TRY(saved_bytes(context, caller, expected, &data[1], &sizes[1]));
    CHECK(sizes[0] == sizes[1] && memcmp(data[0], data[1], (size_t)sizes[0]) == 0);
    return RISQ_OK;
}

static risq_status check_scores(risq_context *context, risq_context *caller,
                                const risq_booster *booster, int64_t set, const table *t)
{
    risq_model *model;
    const double *kept, *expected;
    TRY(model_of(context, caller, booster, 0, &model));
    for (risq_output output = RISQ_OUTPUT_PREDICTION; output <= RISQ_OUTPUT_MARGIN; output++) {
        TRY(scores_of(context, caller, booster, set, output, &kept));
        TRY(evaluate(context, caller, model, t, output, &expected));
        CHECK(memcmp(kept, expected, t->rows * risq_model_outputs(model) * sizeof *kept) == 0);
    }
    return RISQ_OK;
}

static risq_status go_on(risq_context *context, risq_context *caller, risq_boost_options *options,
                         const table *t, const table *other)
{
    risq_model *whole, *first;
    risq_booster *booster;
    TRY(fit(context, caller, options, t, &first));
    options->n_estimators = 6;
    TRY(fit(context, caller, options, t, &whole));
    TRY(create(context, caller, options, t, first, &booster));
    CHECK_OK(risq_booster_watch(caller, booster, &other->examples));
    TRY(check_scores(context, caller, booster, 0, other));
    CHECK_OK(risq_booster_run(caller, booster, 1));
    CHECK_OK(risq_booster_run(caller, booster, 2));
    CHECK(risq_booster_rounds(booster) == 6 && risq_booster_best_round(booster) == -1);
    TRY(check_scores(context, caller, booster, -1, t));
    TRY(check_scores(context, caller, booster, 0, other));
    return check_gives(context, caller, booster, whole);
}

static risq_status rounds_in_stages_give_the_same_bytes_and_margins(risq_context *context,
                                                                    risq_context *caller)
{
    for (int64_t objective = 0; objective < RISQ_OBJECTIVE_CUSTOM; objective += trial_step()) {
        table t, other;
        risq_boost_options options = few_trees(objective);
        options.subsample = 0.6;
        options.sampling_method = objective % 2;
        options.colsample_bytree = options.colsample_bynode = 0.75;
        TRY(draw_table(context, objective, 300, 4 + (int)objective % 2, &t));
        TRY(draw_table(context, objective, 77, t.width, &other));
        if (objective % 3 == 0)
            drop_weights(&t);
        if (objective % 4 == 2) {
            TRY(draw_base_margin(context, outputs_of(objective), &t));
            TRY(draw_base_margin(context, outputs_of(objective), &other));
        }
        TRY(locate(context, go_on(context, caller, &options, &t, &other), "objective %d",
                   (int)objective));
    }
    return RISQ_OK;
}

/* The weighted share of pairs in which a row of the class scores above one of the rest. */
static double auc_by_pairs(const table *t, const double *scores, int outputs, int label)
{
    double wins = 0;
    double pairs = 0;
    for (int64_t i = 0; i < t->rows; i++) {
        for (int64_t j = 0; j < t->rows && t->labels[i] == label; j++) {
            double weight = t->labels[j] == label ? 0 : t->weights[i] * t->weights[j];
            double lead =
                scores[i * outputs + label % outputs] - scores[j * outputs + label % outputs];
            wins += weight * (lead > 0 ? 1 : lead == 0 ? 0.5 : 0);
            pairs += weight;
        }
    }
    return wins / pairs;
}

/* Log loss, then AUC. */
static risq_status check_measures(risq_context *context, const table *t, const double *scores,
                                  int outputs, const double *measures)
{
    double loss = 0;
    double total = 0;
    double class_weights[CLASSES] = {0};
    for (int64_t row = 0; row < t->rows; row++) {
        int label = (int)t->labels[row];
        loss -= t->weights[row] *
                log(outputs > 1 ? scores[row * outputs + label] : fabs(1 - label - scores[row]));
        total += t->weights[row];
        class_weights[label] += t->weights[row];
    }
    double auc = outputs > 1 ? 0 : auc_by_pairs(t, scores, 1, 1);
    for (int label = 0; outputs > 1 && label < outputs; label++)
        auc += class_weights[label] / total * auc_by_pairs(t, scores, outputs, label);
    CHECK(fabs(measures[0] - loss / total) < 1e-12 && fabs(measures[1] - auc) < 1e-12);
    return RISQ_OK;
}

static risq_status the_history_has_each_round_of_each_set(risq_context *context,
                                                          risq_context *caller)
{
    enum { ROUNDS = 30, METRICS = 2, SETS = 2 };
    for (int run = 0; run < 3; run += trial_step()) {
        risq_boost_options options =
            few_trees(run ? RISQ_OBJECTIVE_LOGISTIC : RISQ_OBJECTIVE_SOFTPROB);
        options.eval_metric = run ? "logloss,auc" : "['mlogloss', 'auc', 'auc']";
        options.scale_pos_weight = 1 + run;
        table sets[SETS];
        risq_booster *booster;
        int64_t count;
        TRY(draw_table(context, options.objective, 150, 2, &sets[0]));
        TRY(draw_table(context, options.objective, 90, 2, &sets[1]));
        if (run == 2)
            drop_weights(&sets[0]);
        TRY(create(context, caller, &options, &sets[0], NULL, &booster));
        CHECK_OK(risq_booster_watch(caller, booster, NULL));
        CHECK_OK(risq_booster_watch(caller, booster, &sets[1].examples));
        CHECK_OK(risq_booster_run(caller, booster, ROUNDS));
        CHECK(strcmp(risq_booster_metrics(booster, &count)[1], "auc") == 0 && count == METRICS);
        const double *history = risq_booster_history(booster, &count);
        CHECK(count == (int64_t)ROUNDS * SETS * METRICS);
        record_for_parity(history, count * (int64_t)sizeof *history);
        for (int64_t at = 0; at < count / METRICS; at += 7) {
            risq_model *model;
            const double *scores;
            TRY(model_of(context, caller, booster, at / SETS + 1, &model));
            TRY(evaluate(context, caller, model, &sets[at % SETS], RISQ_OUTPUT_PREDICTION,
                         &scores));
            TRY(check_measures(context, &sets[at % SETS], scores, outputs_of(options.objective),
                               history + at * METRICS));
        }
    }
    return RISQ_OK;
}

static risq_status stopping_comes_so_many_rounds_after_the_best(risq_context *context,
                                                                risq_context *caller)
{
    enum { PATIENCE = 4 };
    table t, other;
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 400, 4, &t));
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 300, 4, &other));
    for (int sign = -1; sign <= 1; sign += 2) {
        risq_boost_options options = few_trees(RISQ_OBJECTIVE_LOGISTIC);
        options.early_stopping_rounds = PATIENCE;
        options.eval_metric = sign > 0 ? "error, auc" : "error, logloss";
        risq_booster *booster;
        int64_t count, best = 0;
        TRY(create(context, caller, &options, &t, NULL, &booster));
        CHECK_OK(risq_booster_watch(caller, booster, NULL));
        CHECK_OK(risq_booster_watch(caller, booster, &other.examples));
        CHECK(!risq_booster_has_stopped(booster));
        CHECK_OK(risq_booster_run(caller, booster, 1000));
        CHECK_OK(risq_booster_run(caller, booster, 1000));
        const double *last = risq_booster_history(booster, &count) + 3;
        for (int64_t round = 0; round < count / 4; round++) {
            CHECK(round - best <= PATIENCE);
            best = sign * (last[4 * round] - last[4 * best]) > 0 ? round : best;
        }
        CHECK(risq_booster_has_stopped(booster) && risq_booster_best_round(booster) == best);
        CHECK(risq_booster_rounds(booster) == best + PATIENCE + 1 &&
              count == 4 * (best + PATIENCE + 1));
        TRY(check_scores(context, caller, booster, 1, &other));
    }
    return RISQ_OK;
}

/* The table's heavy row gives the built-in loss two parts, as the caller's gradients have. */
static risq_status a_callers_squared_loss_gives_the_built_in_trees(risq_context *context,
                                                                   risq_context *caller)
{
    table t;
    risq_model *expected;
    risq_booster *booster;
    const risq_frame *gradients, *hessians;
    double *slopes, *curvatures;
    const double *margins, *wanted;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_SQUARED);
    options.base_score = "0.5";
    options.subsample = 0.8;
    TRY(draw_table(context, options.objective, 500, 3, &t));
    TRY(fit(context, caller, &options, &t, &expected));
    options.objective = RISQ_OBJECTIVE_CUSTOM;
    options.base_score = NULL;
    TRY(create(context, caller, &options, &t, NULL, &booster));
    TRY(host_matrix(context, t.rows, 1, &gradients, &slopes));
    TRY(host_matrix(context, t.rows, 1, &hessians, &curvatures));
    for (int round = 0; round < options.n_estimators; round++) {
        TRY(scores_of(context, caller, booster, -1, RISQ_OUTPUT_MARGIN, &margins));
        for (int64_t row = 0; row < t.rows; row++) {
            slopes[row] =
                t.weights[row] > 0 ? t.weights[row] * (margins[row] - t.labels[row]) : NAN;
            curvatures[row] = t.weights[row];
        }
        curvatures[7] = INFINITY;
        CHECK_FAILS(risq_booster_step(caller, booster, gradients, hessians), RISQ_INVALID,
                    "hessians must be finite as float32, but row 8 has inf");
        curvatures[7] = t.weights[7];
        CHECK_FAILS(risq_booster_step(caller, booster, t.examples.features, hessians), RISQ_INVALID,
                    "the gradients have 3 columns");
        CHECK_OK(risq_booster_step(caller, booster, gradients, hessians));
    }
    TRY(scores_of(context, caller, booster, -1, RISQ_OUTPUT_MARGIN, &margins));
    TRY(evaluate(context, caller, expected, &t, RISQ_OUTPUT_MARGIN, &wanted));
    CHECK(memcmp(margins, wanted, t.rows * sizeof *margins) == 0);
    record_for_parity(margins, t.rows * (int64_t)sizeof *margins);
    return RISQ_OK;
}

static risq_status a_new_rate_holds_from_the_next_round(risq_context *context, risq_context *caller)
{
    table t;
    risq_model *steady, *slowed;
    risq_booster *booster;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_ABSOLUTE);
    options.learning_rate = 0.5;
    TRY(draw_table(context, options.objective, 200, 2, &t));
    TRY(fit(context, caller, &options, &t, &steady));
    TRY(create(context, caller, &options, &t, NULL, &booster));
    CHECK_OK(risq_booster_run(caller, booster, 2));
    CHECK_FAILS(risq_booster_set_rate(caller, booster, NAN), RISQ_INVALID, "at least 0");
    CHECK_OK(risq_booster_set_rate(caller, booster, 0.125));
    CHECK_OK(risq_booster_run(caller, booster, 1));
    TRY(model_of(context, caller, booster, 0, &slowed));
    const fitted_tree *before = ((const ensemble *)steady->fitted)->trees;
    const fitted_tree *after = ((const ensemble *)slowed->fitted)->trees;
    for (int tree = 0; tree < 3; tree++)
        for (int32_t node = 0; node < before[tree].size; node++)
            CHECK(after[tree].values[node] == before[tree].values[node] / (tree == 2 ? 4 : 1));
    return RISQ_OK;
}

static risq_status misuse_is_refused(risq_context *context, risq_context *caller)
{
    table t, classes;
    risq_model *earlier, *model;
    risq_booster *booster, *refused;
    risq_frame *frame;
    risq_boost_options options = few_trees(RISQ_OBJECTIVE_SOFTPROB);
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 50, 2, &t));
    TRY(draw_table(context, options.objective, 50, 2, &classes));
    TRY(fit(context, caller, &options, &classes, &earlier));
    CHECK_FAILS(risq_booster_create(caller, NULL, &t.examples, earlier, &refused), RISQ_INVALID,
                "the earlier model does not predict");
    TRY(create(context, caller, &options, &t, NULL, &booster));
    CHECK_FAILS(risq_booster_watch(caller, booster, &classes.examples), RISQ_INVALID,
                "evaluation set 0: multi:softprob: labels must be whole numbers from 0 to 1");
    CHECK_FAILS(risq_booster_evaluate(caller, booster, 0, 0, &frame), RISQ_INVALID, "no set 0");
    CHECK_FAILS(risq_booster_evaluate(caller, booster, -1, RISQ_OUTPUT_LEAVES, &frame),
                RISQ_INVALID, "only margins and predictions");
    CHECK_FAILS(risq_booster_run(caller, booster, -1), RISQ_INVALID, "rounds must be from 0");
    CHECK_FAILS(risq_booster_run(caller, NULL, 1), RISQ_INVALID, "booster must not be NULL");
    CHECK_OK(risq_booster_run(caller, booster, 1));
    CHECK_FAILS(risq_booster_watch(caller, booster, NULL), RISQ_INVALID,
                "before the booster's first");
    CHECK_FAILS(risq_booster_model(caller, booster, 2, &model), RISQ_INVALID, "has 1 round");
    CHECK(!strstr(risq_context_message(caller), "1 rounds"));
    options.eval_metric = "logloss";
    TRY(create(context, caller, &options, &classes, NULL, &booster));
    CHECK_FAILS(risq_booster_watch(caller, booster, NULL), RISQ_INVALID, "Use mlogloss");
    risq_context *stranger;
    CHECK(risq_context_create(&stranger) == RISQ_OK);
    risq_status status = risq_booster_run(stranger, booster, 1);
    risq_context_free(stranger);
    CHECK(status == RISQ_INVALID);
    return RISQ_OK;
}

/* Each run is allowed one more look than the one before, so every place of asking is tried. */
static bool allow_looks(void *left, const char *stage, int64_t done, int64_t total)
{
    (void)stage, (void)done, (void)total;
    return (*(int *)left)-- > 0;
}

static risq_status a_cancelled_booster_goes_on_to_the_same_model(risq_context *context,
                                                                 risq_context *caller)
{
    table t;
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 300, 4, &t));
    for (int run = 0; run < 3; run += trial_step()) {
        risq_boost_options options = few_trees(RISQ_OBJECTIVE_LOGISTIC);
        options.n_estimators = 40;
        options.max_depth = run ? 0 : 3;
        options.max_leaves = run == 2 ? 9 : 0;
        options.grow_policy = RISQ_GROW_LOSSGUIDE;
        options.subsample = 0.7;
        options.sampling_method = run % 2;
        risq_model *expected;
        risq_booster *booster;
        int left, cancellations = 0;
        TRY(fit(context, caller, &options, &t, &expected));
        TRY(create(context, caller, &options, &t, NULL, &booster));
        caller->options.progress = allow_looks;
        caller->options.user = &left;
        while (risq_booster_rounds(booster) < options.n_estimators) {
            left = cancellations++;
            risq_status status = risq_booster_run(
                caller, booster, options.n_estimators - risq_booster_rounds(booster));
            CHECK(status == RISQ_CANCELLED || status == RISQ_OK);
        }
        caller->options.progress = NULL;
        CHECK(cancellations > 2);
        TRY(check_scores(context, caller, booster, -1, &t));
        TRY(check_gives(context, caller, booster, expected));
    }
    return RISQ_OK;
}

typedef struct life {
    risq_boost_options options;
    table t;
    risq_model *earlier;
    risq_booster *undisturbed;
} life;

static risq_status grow_two_rounds(risq_context *context, risq_context *caller,
                                   risq_booster *booster)
{
    risq_frame *margins;
    TRY(risq_booster_run(caller, booster, 1));
    CHECK_OK(risq_booster_set_rate(caller, booster, 0.1));
    CHECK_OK(risq_booster_evaluate(caller, booster, 0, RISQ_OUTPUT_MARGIN, &margins));
    TRY(keep(context, margins));
    return risq_booster_step(caller, booster, margins, margins);
}

static risq_status saved_rounds(risq_context *context, risq_context *caller,
                                const risq_booster *booster, int64_t end_round,
                                const risq_bytes **bytes)
{
    risq_model *model;
    TRY(model_of(context, caller, booster, end_round, &model));
    CHECK(risq_model_rounds(model) == (end_round ? end_round : risq_booster_rounds(booster)));
    CHECK_OK(risq_model_to_bytes(caller, model, (risq_bytes **)bytes));
    return keep(context, *bytes);
}

/* A failed round must leave the model of the finished ones, as the undisturbed booster has it. */
static risq_status live(risq_context *context, risq_context *caller, void *state)
{
    life *l = state;
    risq_booster *booster;
    const risq_bytes *found, *wanted;
    CHECK_OK(risq_booster_create(caller, &l->options, &l->t.examples, l->earlier, &booster));
    TRY(keep(context, booster));
    CHECK_OK(risq_booster_watch(caller, booster, &l->t.examples));
    risq_status status = grow_two_rounds(context, caller, booster);
    CHECK(status != RISQ_OK || risq_booster_rounds(booster) == 3);
    TRY(saved_rounds(context, caller, booster, 0, &found));
    record_for_parity(risq_bytes_data(found), risq_bytes_size(found));
    if (status == RISQ_OK)
        return RISQ_OK;
    TRY(saved_rounds(context, caller, l->undisturbed, risq_booster_rounds(booster), &wanted));
    CHECK(risq_bytes_size(found) == risq_bytes_size(wanted));
    CHECK(!memcmp(risq_bytes_data(found), risq_bytes_data(wanted), (size_t)risq_bytes_size(found)));
    return status;
}

static risq_status every_allocation_of_a_booster_can_fail(risq_context *context,
                                                          risq_context *caller)
{
    life start = {.options = few_trees(RISQ_OBJECTIVE_ABSOLUTE)};
    start.options.n_estimators = 1;
    start.options.max_depth = 2;
    start.options.subsample = 0.8;
    start.options.sampling_method = RISQ_SAMPLING_GRADIENT_BASED;
    start.options.monotone_constraints = "(1, 0)";
    start.options.eval_metric = "mae, auc";
    TRY(draw_table(context, RISQ_OBJECTIVE_LOGISTIC, 40, 2, &start.t));
    TRY(fit(context, caller, &start.options, &start.t, &start.earlier));
    CHECK_OK(risq_booster_create(caller, &start.options, &start.t.examples, start.earlier,
                                 &start.undisturbed));
    TRY(keep(context, start.undisturbed));
    CHECK_OK(risq_booster_watch(caller, start.undisturbed, &start.t.examples));
    CHECK_OK(grow_two_rounds(context, caller, start.undisturbed));
    return AT_EVERY_STEP(sweep_scenario(context, caller, live, &start));
}

int main(void)
{
    const test tests[] = {
        TEST(rounds_in_stages_give_the_same_bytes_and_margins),
        TEST(the_history_has_each_round_of_each_set),
        TEST(stopping_comes_so_many_rounds_after_the_best),
        TEST(a_callers_squared_loss_gives_the_built_in_trees),
        TEST(a_new_rate_holds_from_the_next_round),
        TEST(misuse_is_refused),
        TEST(a_cancelled_booster_goes_on_to_the_same_model),
        TEST(every_allocation_of_a_booster_can_fail),
    };
    return run_tests(tests, COUNT_OF(tests));
}
