/* Weights of evidence, scorecards and selectors through their public calls. */
#include "damaging.h"
#include "model/model.h"

enum { WIDTH = 3 };

static const char *const NAMES[WIDTH] = {"debt", "grade", "twice_debt"};

/* Risk rises with debt and with the grade. Every seventh debt is missing. */
static risq_status make_examples(risq_context *context, risq_context *caller, int64_t rows,
                                 risq_examples *examples)
{
    static const char *const grades[] = {"a", "b", "c"};
    double *numbers;
    const char **texts;
    risq_column *columns[WIDTH + 2];
    risq_frame *features;
    uint64_t seed = 5;
    TRY(HOST_SCRATCH(context, numbers, (WIDTH + 2) * rows));
    TRY(HOST_SCRATCH(context, texts, rows));
    for (int64_t row = 0; row < rows; row++) {
        uint64_t debt = next_random(&seed) % 1000, grade = next_random(&seed) % 3;
        numbers[row] = row % 7 ? (double)debt : the_nan();
        texts[row] = grades[grade];
        numbers[2 * rows + row] = 2 * numbers[row];
        numbers[3 * rows + row] = next_random(&seed) % 2000 < debt + 300 * grade;
        numbers[4 * rows + row] = (double)(row % 4) / 3;
    }
    for (int i = 0; i < WIDTH + 2; i++) {
        CHECK_OK(i == 1 ? risq_column_create_text(caller, texts, rows, &columns[i])
                        : risq_column_create(caller, RISQ_FLOAT64, numbers + i * rows, NULL, rows,
                                             &columns[i]));
        TRY(keep(context, columns[i]));
    }
    CHECK_OK(
        risq_frame_create(caller, NAMES, (const risq_column *const *)columns, WIDTH, &features));
    *examples = (risq_examples){.size = sizeof *examples,
                                .features = features,
                                .labels = columns[WIDTH],
                                .weights = columns[WIDTH + 1]};
    return keep(context, features);
}

static risq_status scores_are_the_same_everywhere(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_frame *numbers;
    double scores[WIDTH], p_values[WIDTH];
    TRY(make_examples(context, caller, 40000, &examples));
    CHECK_OK(risq_feature_scores(caller, RISQ_SCORE_INFORMATION_VALUE, &examples, scores, NULL));
    CHECK(scores[0] > 0.2 && scores[1] > 0.2 && scores[0] == scores[2]);
    record_for_parity(scores, sizeof scores);
    TRY(frame_create(context, examples.features->rows, RISQ_HOST, &numbers));
    TRY(frame_add_numbered(context, numbers, examples.features->columns[0]));
    examples.features = numbers;
    examples.weights = NULL;
    for (int i = 0; i < 2; i++)
        CHECK_OK(risq_feature_scores(caller, i ? RISQ_SCORE_F_CLASSIF : RISQ_SCORE_F_REGRESSION,
                                     &examples, scores + i, p_values + i));
    CHECK(fabs(scores[0] / scores[1] - 1) < 1e-12); /* with two classes they are one test */
    record_for_parity(scores, 2 * sizeof *scores);
    TRY(make_examples(context, caller, 100, &examples));
    SWEEP(NULL, risq_feature_scores(caller, RISQ_SCORE_INFORMATION_VALUE, &examples, scores, NULL));
    return RISQ_OK;
}

static risq_status a_row_scores_as_in_a_table(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_model *model;
    risq_column *predictions;
    TRY(make_examples(context, caller, 500, &examples));
    CHECK_OK(risq_model_fit(caller, "scorecard", NULL, &examples, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_predict(caller, model, examples.features, &predictions));
    TRY(keep(context, predictions));
    const risq_column *const *columns = examples.features->columns;
    for (int64_t row = 0; row < predictions->rows; row++) {
        double debt = view_real(&columns[0]->view, row);
        double values[] = {debt, *text_in_row(columns[1], row, &(int64_t){0}) - 'a', 2 * debt};
        CHECK(model->kind->methods->predict_row(model->fitted, values) ==
              view_real(&predictions->view, row));
    }
    return RISQ_OK;
}

static risq_status a_damaged_card_is_refused_or_safe(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_model *model;
    risq_bytes *saved;
    uint8_t *bytes;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(make_examples(context, caller, 30, &examples));
    CHECK_OK(risq_model_fit(caller, "scorecard", NULL, &examples, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_to_bytes(caller, model, &saved));
    TRY(keep(context, saved));
    int64_t size = risq_bytes_size(saved);
    TRY(HOST_SCRATCH(context, bytes, size));
    for (int64_t at = HEADER_SIZE; at < size; at++) {
        risq_frame *table = NULL, *points = NULL;
        memcpy(bytes, risq_bytes_data(saved), (size_t)size);
        bytes[at] ^= at % 4 ? 0xc0 : 0x03;
        seal(bytes, size);
        risq_status status = risq_model_from_bytes(caller, bytes, size, &model);
        CHECK(status == RISQ_OK || status == RISQ_DAMAGED);
        if (status != RISQ_OK)
            continue;
        risq_scorecard_table(caller, model, &table);
        risq_scorecard_points(caller, model, examples.features, true, &points);
        risq_frame_free(table);
        risq_frame_free(points);
        risq_model_free(model);
    }
    return RISQ_OK;
}

/* The grades are not first seen in the order of their texts, which is that of the terms. */
static risq_status bins_do_not_change_a_linear_fit(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_bins *bins;
    risq_logistic_options options;
    risq_linear_description fits[2];
    risq_logistic_defaults(&options, sizeof options);
    options.missing = RISQ_MISSING_INDICATOR;
    TRY(make_examples(context, caller, 500, &examples));
    CHECK_OK(risq_bins_create(caller, examples.features, examples.weights, 64, &bins));
    TRY(keep(context, bins));
    for (int i = 0; i < 2; i++) {
        risq_model *model;
        examples.bins = i ? bins : NULL;
        CHECK_OK(risq_model_fit(caller, "logistic", &options, &examples, &model));
        TRY(keep(context, model));
        fits[i].size = sizeof fits[i];
        CHECK_OK(risq_linear_describe(caller, model, &fits[i]));
    }
    CHECK(fits[0].term_count == fits[1].term_count);
    for (int64_t term = 0; term < fits[0].term_count; term++)
        CHECK(fits[0].coefficients[term] == fits[1].coefficients[term]);
    return RISQ_OK;
}

/* Of a model with itself. */
static risq_status fit_average(risq_context *context, risq_context *caller, const char *kind,
                               const void *options, const risq_examples *examples,
                               risq_model **averaged)
{
    risq_model *model, *member;
    CHECK_OK(risq_model_fit(caller, kind, options, examples, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_calibrate(caller, model, RISQ_SIGMOID, RISQ_SCALE_AUTO, examples, &member));
    TRY(keep(context, member));
    CHECK_OK(risq_model_average(caller, (const risq_model *[]){member, member}, 2, averaged));
    return keep(context, *averaged);
}

static risq_status an_average_does_not_pass_for_its_first_member(risq_context *context,
                                                                 risq_context *caller)
{
    risq_examples examples;
    risq_model *cards, *lines;
    risq_frame *table;
    risq_transformer *selector;
    risq_logistic_options solving;
    risq_selector_options choosing;
    risq_linear_description fit = {.size = sizeof fit};
    double values[WIDTH];
    int64_t count;
    risq_logistic_defaults(&solving, sizeof solving);
    solving.missing = RISQ_MISSING_INDICATOR;
    risq_selector_defaults(&choosing, sizeof choosing);
    choosing.method = RISQ_SELECT_FROM_MODEL;
    TRY(make_examples(context, caller, 200, &examples));
    TRY(fit_average(context, caller, "scorecard", NULL, &examples, &cards));
    TRY(fit_average(context, caller, "logistic", &solving, &examples, &lines));
    CHECK_FAILS(risq_scorecard_table(caller, cards, &table), RISQ_INVALID, "members");
    CHECK_FAILS(risq_scorecard_points(caller, cards, examples.features, false, &table),
                RISQ_INVALID, "members");
    CHECK(!risq_scorecard_coefficients(cards, &count) && count == 0);
    CHECK_FAILS(risq_model_importances(caller, cards, values), RISQ_INVALID, "members");
    CHECK_FAILS(risq_linear_describe(caller, lines, &fit), RISQ_INVALID, "members");
    CHECK_FAILS(risq_selector_from_model(caller, &choosing, lines, &selector), RISQ_INVALID,
                "members");
    return RISQ_OK;
}

static risq_status each_member_checks_the_rows(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_frame *complete;
    risq_model *model, *members[2], *averaged;
    risq_column *predictions;
    risq_logistic_options options;
    risq_logistic_defaults(&options, sizeof options);
    TRY(make_examples(context, caller, 200, &examples));
    const risq_frame *with_gaps = examples.features;
    TRY(frame_create(context, with_gaps->rows, RISQ_HOST, &complete));
    TRY(frame_add(context, complete, "debt", examples.weights));
    examples.features = complete;
    for (int i = 0; i < 2; i++) {
        options.missing = i ? RISQ_MISSING_ERROR : RISQ_MISSING_INDICATOR;
        CHECK_OK(risq_model_fit(caller, "logistic", &options, &examples, &model));
        TRY(keep(context, model));
        CHECK_OK(risq_model_calibrate(caller, model, RISQ_SIGMOID, RISQ_SCALE_AUTO, &examples,
                                      &members[i]));
        TRY(keep(context, members[i]));
    }
    CHECK_OK(risq_model_average(caller, (const risq_model *const *)members, 2, &averaged));
    TRY(keep(context, averaged));
    CHECK_FAILS(risq_model_predict(caller, averaged, with_gaps, &predictions), RISQ_INVALID,
                "contains NaN");
    examples.base_margin = complete;
    CHECK_FAILS(risq_model_calibrate_predictions(caller, model, RISQ_SIGMOID, RISQ_SCALE_AUTO,
                                                 &examples, &averaged),
                RISQ_INVALID, "no base_margin");
    return RISQ_OK;
}

static risq_status sweep_selectors(risq_context *context, risq_context *caller,
                                   const risq_examples *examples, const risq_model *model)
{
    risq_transformer *pruned = NULL, *weighed = NULL, *narrowed = NULL;
    risq_selector_options options;
    int64_t count;
    risq_selector_defaults(&options, sizeof options);
    options.method = RISQ_SELECT_CORRELATION;
    options.score = RISQ_SCORE_INFORMATION_VALUE;
    options.threshold = 0.9;
    SWEEP(pruned, risq_selector_fit(caller, &options, examples, NULL, NULL, &pruned));
    const char *const *kept = risq_transformer_outputs(pruned, &count);
    CHECK(count == 2 && strcmp(kept[0], "debt") == 0 && strcmp(kept[1], "grade") == 0);
    CHECK_FAILS(risq_selector_from_model(caller, &options, model, &weighed), RISQ_INVALID,
                "risq_selector_fit");
    options.method = RISQ_SELECT_FROM_MODEL;
    CHECK_FAILS(risq_selector_from_model(caller, &options, model, &weighed), RISQ_INVALID,
                "no use for score");
    options.score = RISQ_SCORE_F_CLASSIF;
    options.unit = RISQ_THRESHOLD_MEAN;
    SWEEP(weighed, risq_selector_from_model(caller, &options, model, &weighed));
    options.method = RISQ_SELECT_RECURSIVE;
    CHECK_FAILS(risq_selector_eliminate(caller, &options, "scorecard", NULL, examples, &narrowed),
                RISQ_INVALID, "no use for threshold");
    risq_selector_defaults(&options, sizeof options);
    options.method = RISQ_SELECT_RECURSIVE;
    options.count = 2;
    SWEEP(narrowed,
          risq_selector_eliminate(caller, &options, "scorecard", NULL, examples, &narrowed));
    risq_transformer_outputs(narrowed, &count);
    CHECK(count == 2);
    return RISQ_OK;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    risq_examples examples;
    risq_transformer *encoder = NULL;
    risq_model *model = NULL;
    risq_frame *encoded = NULL, *table = NULL, *points = NULL;
    if (!is_first_backend(context) && context->device == RISQ_HOST)
        return RISQ_OK;
    TRY(make_examples(context, caller, 60, &examples));
    SWEEP(encoder, risq_transformer_fit(caller, "woe", NULL, &examples, NULL, &encoder));
    SWEEP(encoded, risq_transformer_transform(caller, encoder, examples.features, &encoded));
    SWEEP(model, risq_model_fit(caller, "scorecard", NULL, &examples, &model));
    SWEEP(table, risq_scorecard_table(caller, model, &table));
    SWEEP(points, risq_scorecard_points(caller, model, examples.features, true, &points));
    return sweep_selectors(context, caller, &examples, model);
}

int main(void)
{
    static const test tests[] = {TEST(scores_are_the_same_everywhere),
                                 TEST(a_row_scores_as_in_a_table),
                                 TEST(a_damaged_card_is_refused_or_safe),
                                 TEST(bins_do_not_change_a_linear_fit),
                                 TEST(an_average_does_not_pass_for_its_first_member),
                                 TEST(each_member_checks_the_rows),
                                 TEST(any_allocation_may_fail)};
    return run_tests(tests, COUNT_OF(tests));
}
