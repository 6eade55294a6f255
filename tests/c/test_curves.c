/* Counts of classes, curves, the top k, PSI and calibration. The Python tests compare their values
 * with peers. Here each call runs on every backend, and with each of its allocations failing. */
#include "damaging.h"
#include "model/calibration.h"

enum { ROWS = 600, CLASSES = 3 };

typedef struct sample {
    risq_column *scores;
    risq_column *labels; /* 1 with the chance of the score */
    risq_column *grades; /* of three classes */
    risq_column *weights;
    risq_column *days;
    risq_column *cards;
    risq_frame *table; /* the scores and the cards */
} sample;

static risq_status draw(risq_context *context, risq_context *caller, sample *s)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    risq_column **columns[] = {&s->scores, &s->labels, &s->grades, &s->weights, &s->days};
    double values[COUNT_OF(columns)][ROWS];
    const char *cards[ROWS];
    uint64_t state = 7;
    for (int row = 0; row < ROWS; row++) {
        values[0][row] = (double)(next_random(&state) % 900) / 900;
        values[1][row] = (double)(next_random(&state) % 900) < 900 * values[0][row];
        values[2][row] = values[1][row] * (1 + row % 2);
        values[3][row] = (double)(next_random(&state) % 8) / 3;
        values[4][row] = row % 3;
        cards[row] = names[next_random(&state) % COUNT_OF(names)];
    }
    for (int i = 0; i < COUNT_OF(columns); i++) {
        CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, values[i], NULL, ROWS, columns[i]));
        TRY(keep(context, *columns[i]));
    }
    CHECK_OK(risq_column_create_text(caller, cards, ROWS, &s->cards));
    TRY(keep(context, s->cards));
    CHECK_OK(risq_frame_create(caller, (const char *[]){"score", "card"},
                               (const risq_column *[]){s->scores, s->cards}, 2, &s->table));
    return keep(context, s->table);
}

static double cell(const risq_frame *frame, const char *name, int64_t row)
{
    return view_real(&frame_find(frame, name)->view, row);
}

static risq_status curves_agree_with_the_metrics_that_sum_them_up(risq_context *context,
                                                                  risq_context *caller)
{
    sample s;
    risq_frame *roc = NULL, *recalls = NULL, *gains = NULL, *bins = NULL, *days = NULL;
    double auc, partial, precision, area = 0;
    TRY(draw(context, caller, &s));
    SWEEP(roc, risq_roc_curve(caller, s.labels, s.scores, s.weights, true, &roc));
    SWEEP(recalls, risq_precision_recall_curve(caller, s.labels, s.scores, NULL, true, &recalls));
    SWEEP(gains, risq_gains_table(caller, s.labels, s.scores, s.weights, NULL, 4, &gains));
    SWEEP(bins, risq_calibration_curve(caller, s.labels, s.scores, s.weights, 5, true, &bins));
    SWEEP(NULL, risq_partial_auc(caller, s.labels, s.scores, s.weights, 1, &partial));
    risq_top_k top = {sizeof top, .k = 7, s.days, s.cards, .skips_caught = true};
    SWEEP(days,
          risq_precision_at_k(caller, s.labels, s.scores, s.weights, &top, &precision, &days));
    CHECK(days->rows == 3 && cell(days, "precision", 0) > 0.99 && cell(days, "precision", 2) < 0.5);
    top = (risq_top_k){sizeof top, .k = cell(gains, "weight", 0)};
    CHECK_OK(risq_precision_at_k(caller, s.labels, s.scores, s.weights, &top, &precision, NULL));
    CHECK(fabs(precision - cell(gains, "rate", 0)) < 1e-12);
    CHECK_OK(risq_metric_compute(caller, RISQ_AUC, s.labels, s.scores, s.weights, &auc));
    for (int64_t i = 1; i < roc->rows; i++)
        area += (cell(roc, "false_positive_rate", i) - cell(roc, "false_positive_rate", i - 1)) *
                (cell(roc, "true_positive_rate", i) + cell(roc, "true_positive_rate", i - 1)) / 2;
    CHECK(fabs(area - auc) < 1e-12 && fabs(partial - auc) < 1e-12);
    const risq_frame *frames[] = {roc, recalls, gains, bins, days};
    for (int i = 0; i < COUNT_OF(frames); i++)
        record_frame(frames[i]);
    return RISQ_OK;
}

static risq_status named_metrics_have_their_worked_values(risq_context *context,
                                                          risq_context *caller)
{
    const struct {
        const char *name;
        double value;
    } cases[] = {{"accuracy", 0.6},
                 {"balanced_accuracy", 2.0 / 3},
                 {"precision", 1},
                 {"recall", 1.0 / 3},
                 {"f1", 0.5},
                 {"precision_macro", 0.75},
                 {"recall_macro", 2.0 / 3},
                 {"f1_macro", 7.0 / 12},
                 {"f1_weighted", 17.0 / 30},
                 {"gini", 0.5},
                 {"neg_brier_score", 0.225},
                 {"r2", 1 - 0.225 / 0.24}};
    risq_column *labels, *scores;
    risq_frame *frame;
    risq_metric metrics[COUNT_OF(cases)];
    double values[COUNT_OF(cases)];
    CHECK_OK(risq_column_create(caller, RISQ_INT8, (int8_t[]){0, 0, 1, 1, 1}, NULL, 5, &labels));
    TRY(keep(context, labels));
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, (double[]){0, 0.5, 0.25, 0.5, 0.75}, NULL, 5,
                                &scores));
    TRY(keep(context, scores));
    TRY(frame_create(context, 5, RISQ_HOST, &frame));
    TRY(frame_add_numbered(context, frame, scores));
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_OK(risq_metric_find(caller, cases[i].name, &metrics[i]));
    SWEEP(NULL,
          risq_metric_compute_many(caller, metrics, COUNT_OF(cases), labels, frame, NULL, values));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        CHECK(fabs(values[i] - cases[i].value) < 1e-15);
        CHECK(risq_metric_is_loss(metrics[i]) == (metrics[i] == RISQ_BRIER));
    }
    SWEEP(NULL, risq_label_variance(caller, labels, NULL, values));
    CHECK(fabs(values[0] - 0.24) < 1e-15);
    CHECK_FAILS(risq_metric_find(caller, "acuracy", metrics), RISQ_INVALID, "mean \"accuracy\"");
    CHECK_FAILS(risq_metric_find(caller, "neg_r2", metrics), RISQ_INVALID, "no metric");
    CHECK(strcmp(risq_metric_name(RISQ_BRIER), "brier_score") == 0);
    CHECK(!risq_metric_name(RISQ_WEIGHTED_F1 + 1));
    return RISQ_OK;
}

static risq_status classes_are_counted_by_weight(risq_context *context, risq_context *caller)
{
    sample s;
    risq_column *classes = NULL;
    risq_class_count counts[CLASSES];
    double cells[CLASSES * CLASSES], expected[CLASSES * CLASSES] = {0};
    TRY(draw(context, caller, &s));
    SWEEP(classes, risq_classes_among(caller, s.labels, s.grades, &classes));
    CHECK(classes->rows == CLASSES);
    SWEEP(NULL, risq_classes_count(caller, s.grades, s.days, s.weights, classes, counts));
    SWEEP(NULL, risq_confusion_matrix(caller, s.grades, s.days, s.weights, classes,
                                      RISQ_NORMALIZE_NONE, cells));
    for (int row = 0; row < ROWS; row++)
        expected[(int)view_real(&s.grades->view, row) * CLASSES + row % 3] +=
            view_real(&s.weights->view, row);
    for (int i = 0; i < COUNT_OF(cells); i++)
        CHECK(fabs(cells[i] - expected[i]) < 1e-10);
    CHECK(counts[1].correct == cells[CLASSES + 1]);
    record_for_parity(cells, sizeof cells);
    return RISQ_OK;
}

static risq_status a_table_has_not_drifted_from_itself(risq_context *context, risq_context *caller)
{
    sample s;
    risq_frame *baseline = NULL, *same = NULL, *moved, *by_bin;
    TRY(draw(context, caller, &s));
    SWEEP(baseline, risq_psi_baseline(caller, s.table, s.weights, 4, &baseline));
    SWEEP(same, risq_psi_compare(caller, baseline, s.table, s.weights, &same, &by_bin));
    TRY(keep(context, by_bin));
    CHECK(cell(same, "psi", 0) == 0 && cell(same, "psi", 1) == 0);
    CHECK(fabs(cell(by_bin, "actual", 2) - 0.25) < 0.01);
    CHECK_OK(risq_psi_compare(caller, baseline, s.table, s.labels, &moved, NULL));
    TRY(keep(context, moved));
    CHECK(cell(moved, "psi", 0) > 0.25 && cell(moved, "psi", 1) < 0.1);
    record_frame(by_bin);
    record_frame(moved);
    return RISQ_OK;
}

static risq_status fit_trees(risq_context *context, risq_context *caller, int classes,
                             const risq_examples *examples, risq_model **model)
{
    risq_forest_options options;
    risq_forest_defaults(&options, sizeof options);
    options.n_estimators = options.max_depth = 2;
    options.n_classes = classes;
    CHECK_OK(risq_model_fit(caller, "forest", &options, examples, model));
    return keep(context, *model);
}

static risq_status a_calibrated_row_scores_as_in_a_table(risq_context *context,
                                                         risq_context *caller)
{
    sample s;
    risq_frame *features;
    risq_model *model, *lost;
    TRY(draw(context, caller, &s));
    TRY(frame_create(context, ROWS, RISQ_HOST, &features));
    TRY(frame_add_numbered(context, features, s.scores));
    const risq_examples examples = {sizeof examples, features, s.labels, .weights = s.weights};
    TRY(fit_trees(context, caller, 2, &examples, &model));
    for (int method = RISQ_SIGMOID; method <= RISQ_ISOTONIC; method++) {
        risq_model *made = NULL, *noted;
        risq_column *scores = NULL;
        risq_frame *partly;
        SWEEP(made, risq_model_calibrate_predictions(caller, model, method, RISQ_SCALE_LOG_ODDS,
                                                     &examples, &made));
        CHECK_OK(risq_model_with_notes(caller, made, NULL, 0, &noted));
        TRY(keep(context, noted));
        CHECK((int)risq_model_calibration(noted) == method);
        SWEEP(scores, risq_model_predict(caller, noted, features, &scores));
        for (int row = 0; row < ROWS; row++)
            CHECK(model_predict_row(made, &(double){cell(features, "x0", row)}) ==
                  view_real(&scores->view, row));
        record_for_parity(scores->view.values, ROWS * sizeof(double));
        const risq_request first = {sizeof first, .end_round = 1};
        CHECK_FAILS(risq_model_evaluate(caller, made, features, &first, &partly), RISQ_INVALID,
                    "lose its calibration");
        CHECK_FAILS(risq_trees_slice(caller, made, 0, 1, &lost), RISQ_INVALID, "calibration");
        CHECK_FAILS(risq_forest_extend(caller, made, NULL, &examples, &lost), RISQ_INVALID,
                    "calibration");
    }
    risq_model *line = NULL;
    risq_column *fitted = NULL;
    SWEEP(line, risq_model_fit(caller, "isotonic", NULL, &examples, &line));
    SWEEP(fitted, risq_model_predict(caller, line, features, &fitted));
    CHECK(model_predict_row(line, &(double){cell(features, "x0", 1)}) ==
          view_real(&fitted->view, 1));
    record_for_parity(fitted->view.values, ROWS * sizeof(double));
    CHECK_FAILS(risq_model_calibrate(caller, line, RISQ_SIGMOID, RISQ_SCALE_AUTO, &examples, &lost),
                RISQ_INVALID, "only predictions");
    return RISQ_OK;
}

/* Whatever still loads must be safe to use. */
static risq_status alter_each_word(risq_context *context, risq_context *caller,
                                   const risq_bytes *saved, const risq_frame *features)
{
    int64_t size = risq_bytes_size(saved);
    uint8_t *bytes;
    TRY(HOST_SCRATCH(context, bytes, size));
    for (int64_t at = HEADER_SIZE; at < size; at += 4) {
        risq_model *model = NULL;
        risq_frame *result = NULL;
        memcpy(bytes, risq_bytes_data(saved), (size_t)size);
        bytes[at] ^= 1;
        seal(bytes, size);
        risq_status status = risq_model_from_bytes(caller, bytes, size, &model);
        CHECK(status == RISQ_OK || status == RISQ_DAMAGED);
        if (model)
            (void)risq_model_evaluate(caller, model, features, NULL, &result);
        risq_model_free(model);
        risq_frame_free(result);
    }
    return RISQ_OK;
}

static risq_status an_average_of_calibrated_models_is_saved_whole(risq_context *context,
                                                                  risq_context *caller)
{
    sample s;
    risq_model *model, *members[2] = {0}, *averaged = NULL, *loaded = NULL, *plain = NULL;
    risq_frame *results[3] = {0};
    risq_bytes *saved = NULL;
    TRY(draw(context, caller, &s));
    const risq_examples examples = {sizeof examples, s.table, .labels = s.grades};
    TRY(fit_trees(context, caller, CLASSES, &examples, &model));
    for (int i = 0; i < 2; i++) {
        SWEEP(members[i], risq_model_calibrate(caller, model, RISQ_SIGMOID + i, RISQ_SCALE_AUTO,
                                               &examples, &members[i]));
        SWEEP(results[i], risq_model_evaluate(caller, members[i], s.table, NULL, &results[i]));
    }
    SWEEP(averaged, risq_model_average(caller, (const risq_model *const *)members, 2, &averaged));
    SWEEP(saved, risq_model_to_bytes(caller, averaged, &saved));
    const void *bytes = risq_bytes_data(saved);
    SWEEP(loaded, risq_model_from_bytes(caller, bytes, risq_bytes_size(saved), &loaded));
    SWEEP(plain, risq_model_uncalibrated(caller, loaded, 1, &plain));
    CHECK(risq_model_members(loaded) == 2 && risq_model_calibration(plain) == RISQ_UNCALIBRATED);
    risq_request request = {sizeof request, .output = RISQ_OUTPUT_PROBABILITIES};
    SWEEP(results[2], risq_model_evaluate(caller, loaded, s.table, &request, &results[2]));
    for (int row = 0; row < ROWS; row++)
        CHECK(cell(results[2], "x1", row) ==
              (cell(results[0], "x1", row) + cell(results[1], "x1", row)) / 2);
    record_for_parity(bytes, risq_bytes_size(saved));
    request.output = RISQ_OUTPUT_MARGIN;
    CHECK_FAILS(risq_model_evaluate(caller, loaded, s.table, &request, results), RISQ_INVALID,
                "members");
    const risq_metric metrics[] = {RISQ_AUC, RISQ_WEIGHTED_AUC, RISQ_BRIER, RISQ_MACRO_F1};
    double values[COUNT_OF(metrics)];
    SWEEP(NULL, risq_metric_compute_many(caller, metrics, COUNT_OF(metrics), s.grades, results[2],
                                         NULL, values));
    CHECK(values[1] > values[0] && values[0] > 0.6); /* the commonest class is the easiest */
    record_for_parity(values, sizeof values);
    const risq_frame *few;
    TRY(frame_slice(context, s.table, 0, 4, &few));
    return is_first_backend(context) ? alter_each_word(context, caller, saved, few) : RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(curves_agree_with_the_metrics_that_sum_them_up),
        TEST(named_metrics_have_their_worked_values),
        TEST(classes_are_counted_by_weight),
        TEST(a_table_has_not_drifted_from_itself),
        TEST(a_calibrated_row_scores_as_in_a_table),
        TEST(an_average_of_calibrated_models_is_saved_whole),
    };
    return run_tests(tests, COUNT_OF(tests));
}
