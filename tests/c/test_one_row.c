/* What live scoring takes from the rest: a model's answer for one row, the types of a scorer's
 * inputs, and times read to the nanosecond. */
#include "expr/calendar.h"
#include "live_payments.h"
#include "scorer/reasons.h"
#include "scorer/scorer.h"

enum { ROWS = 300, WIDTH = 5 };

/* Four numbers with gaps, and a category or an unread constant. `rows` are as predict_row reads. */
typedef struct table {
    risq_examples examples;
    double rows[ROWS][WIDTH];
} table;

static risq_status make_table(risq_context *context, risq_context *caller, bool has_category,
                              table *made)
{
    source from = {.random = 5};
    const char *names[WIDTH] = {"a", "b", "c", "d", "e"}, *digits[] = {"0", "1", "2", "3"};
    const char *texts[ROWS];
    double values[ROWS], labels[ROWS] = {0};
    risq_frame *frame;
    risq_column *column;
    TRY(frame_create(context, ROWS, RISQ_HOST, &frame));
    for (int i = 0; i < WIDTH; i++) {
        for (int row = 0; row < ROWS; row++) {
            int64_t drawn = below(&from, i ? 1000 : 4 * has_category + !has_category);
            bool is_missing = one_in(&from, 8);
            made->rows[row][i] = values[row] = is_missing ? the_nan() : (double)drawn / (i ? 7 : 1);
            texts[row] = is_missing ? NULL : digits[drawn % 4];
            labels[row] += i ? is_missing || drawn > 600 : (double)(drawn % 2);
        }
        CHECK_OK(i == 0 && has_category
                     ? risq_column_create_text(caller, texts, ROWS, &column)
                     : risq_column_create(caller, RISQ_FLOAT64, values, NULL, ROWS, &column));
        TRY(keep(context, column));
        TRY(frame_add(context, frame, names[i], column));
    }
    for (int row = 0; row < ROWS; row++)
        labels[row] = labels[row] + (double)below(&from, 2) > 2;
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, labels, NULL, ROWS, &column));
    made->examples = (risq_examples){sizeof made->examples, frame, .labels = column};
    return keep(context, column);
}

/* 35 trees leave some over, however many are walked together. */
static risq_status fit(risq_context *context, risq_context *caller, const char *kind,
                       const table *data, risq_model **model)
{
    const risq_option_table *known = risq_model_options(kind);
    void *options;
    TRY(object_allocate(context, scope_owner(context), 1, known->struct_size, &options));
    risq_options_defaults(known, options, known->struct_size);
    CHECK_OK(risq_options_set(caller, known, options, "n_estimators", "35"));
    CHECK_OK(risq_model_fit(caller, kind, options, &data->examples, model));
    return keep(context, *model);
}

static risq_status check_predictions(risq_context *context, risq_context *caller,
                                     const risq_model *model, const table *data)
{
    risq_column *batch;
    double single[ROWS];
    CHECK_OK(risq_model_predict(caller, model, data->examples.features, &batch));
    TRY(keep(context, batch));
    for (int row = 0; row < ROWS; row++)
        single[row] = model->kind->methods->predict_row(model->fitted, data->rows[row]);
    CHECK(same_scores(single, batch->view.values, ROWS));
    return RISQ_OK;
}

/* Picks the greatest that is left, again and again. */
static risq_status check_reasons(risq_context *context, risq_context *caller,
                                 const risq_model *model, const table *data, double sign, int most)
{
    enum { EXPLAINED = 20 };
    const risq_request request = {sizeof request, .output = RISQ_OUTPUT_CONTRIBUTIONS};
    const risq_frame *some;
    risq_frame *batch;
    int32_t places[EXPLAINED * (WIDTH + 1)];
    double contributions[COUNT_OF(places)];
    TRY(frame_slice(context, data->examples.features, 0, EXPLAINED, &some));
    CHECK_OK(risq_model_evaluate(caller, model, some, &request, &batch));
    TRY(keep(context, batch));
    TRY(use_device(context, RISQ_HOST));
    TRY(model_reasons(context, model, *data->rows, EXPLAINED, most, places, contributions));
    for (int row = 0; row < EXPLAINED; row++) {
        bool is_taken[WIDTH] = {false};
        for (int at = row * most; at < (row + 1) * most; at++) {
            int best = -1;
            double greatest = 0;
            for (int i = 0; i < WIDTH; i++) {
                double value = view_real(&batch->columns[i]->view, row);
                if (!is_taken[i] && sign * value > sign * greatest) {
                    best = i;
                    greatest = value;
                }
            }
            CHECK(places[at] == best && contributions[at] == greatest);
            is_taken[MAX(best, 0)] |= best >= 0;
        }
    }
    return RISQ_OK;
}

/* A short path is what makes an isolation forest's score high. It takes no categories. */
static risq_status one_row_gets_a_batchs_prediction_and_reasons(risq_context *context,
                                                                risq_context *caller)
{
    const char *kinds[] = {"boost", "forest", "isolation"};
    for (int i = 0; i < 2 * COUNT_OF(kinds) - 1; i++) {
        table data;
        risq_model *model;
        TRY(make_table(context, caller, i % 2, &data));
        TRY(fit(context, caller, kinds[i / 2], &data, &model));
        TRY(check_predictions(context, caller, model, &data));
        TRY(check_reasons(context, caller, model, &data, i / 2 == 2 ? -1 : 1,
                          i % 2 ? 2 : WIDTH + 1));
    }
    return RISQ_OK;
}

/* The type of "x" when `feature` is fitted on two rows of it, and after saving and loading. */
static risq_status check_type(risq_context *context, risq_context *caller, const char *feature,
                              risq_type stored, const void *values, risq_type expected)
{
    const char *names[] = {"x", "time", "y"};
    risq_column *columns[3];
    risq_frame *events;
    const uint8_t *valid = (const uint8_t[]){values != NULL, values != NULL};
    const int32_t steps[4] = {0, 1};
    CHECK_OK(stored == RISQ_TEXT
                 ? risq_column_create_text(caller, values, 2, &columns[0])
                 : risq_column_create(caller, stored, values ? values : steps, valid, 2, columns));
    CHECK_OK(risq_column_create(caller, RISQ_DATE, steps, NULL, 2, &columns[1]));
    CHECK_OK(risq_column_create(caller, RISQ_INT32, steps, NULL, 2, &columns[2]));
    TRY(frame_create(context, 2, RISQ_HOST, &events));
    for (int i = 0; i < 3; i++) {
        TRY(keep(context, columns[i]));
        TRY(frame_add(context, events, names[i], columns[i]));
    }
    void *model;
    risq_scorer *scorers[2];
    risq_bytes *bytes;
    TRY(small_model(context, caller, "1", &model));
    risq_scorer_options job = {sizeof job,
                               &(risq_named_text){"f", feature},
                               1,
                               .label = "y",
                               .time = "time",
                               .model_kind = "boost",
                               .model_options = model};
    CHECK_OK(fit_scorer(context, caller, &job, events, &scorers[0], NULL));
    CHECK_OK(risq_scorer_to_bytes(caller, scorers[0], &bytes));
    TRY(keep(context, bytes));
    CHECK_OK(risq_scorer_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes),
                                    &scorers[1]));
    TRY(keep(context, scorers[1]));
    for (int i = 0; i < 2; i++) {
        int64_t last = scorers[i]->input_count - 1;
        CHECK(strcmp(scorers[i]->inputs[last].name, "x") == 0);
        CHECK(scorers[i]->input_types[last] == expected);
        CHECK(last == 0 || scorers[i]->input_types[0] == RISQ_TIME_NS);
    }
    return RISQ_OK;
}

static risq_status inputs_are_typed_by_their_uses_and_values(risq_context *context,
                                                             risq_context *caller)
{
    const int64_t exact = INT64_C(1) << 53;
    const char *key = "count(by=x, over=1d)";
    const struct {
        const char *feature;
        const void *values;
        risq_type stored, expected;
    } cases[] = {
        {"x", (int64_t[]){-exact, exact}, RISQ_INT64, RISQ_FLOAT64},
        {"x", (int64_t[]){0, exact + 1}, RISQ_INT64, RISQ_INT64},
        {"x", (int64_t[]){-exact - 1, 0}, RISQ_INT64, RISQ_INT64},
        {"x", (int64_t[]){INT64_MIN, INT64_MAX}, RISQ_INT64, RISQ_INT64},
        {"x", NULL, RISQ_INT64, RISQ_FLOAT64},
        {"x", (uint64_t[]){0, exact}, RISQ_UINT64, RISQ_FLOAT64},
        {"x", (uint64_t[]){0, INT64_MAX}, RISQ_UINT64, RISQ_INT64},
        {"x", (uint64_t[]){UINT64_MAX, UINT64_MAX}, RISQ_UINT64, RISQ_UINT64},
        {"x", (const char *[]){"a", "b"}, RISQ_TEXT, RISQ_TEXT},
        {"x", (int32_t[]){1, 2}, RISQ_DATE, RISQ_TIME_US},
        {"hour(x)", (int64_t[]){1, 2}, RISQ_TIME_NS, RISQ_TIME_NS},
        {"is_null(x)", (int64_t[]){1, 2}, RISQ_TIME_NS, RISQ_BOOL},
        {key, (int64_t[]){0, INT64_MAX}, RISQ_INT64, RISQ_TEXT},
        {key, (double[]){1, the_nan()}, RISQ_FLOAT64, RISQ_TEXT},
        {key, (double[]){1, 1.5}, RISQ_FLOAT64, RISQ_FLOAT64},
        {key, (int64_t[]){1, 2}, RISQ_TIME_MS, RISQ_TIME_US},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        TRY(locate(context,
                   check_type(context, caller, cases[i].feature, cases[i].stored, cases[i].values,
                              cases[i].expected),
                   "case %d", i));
    return RISQ_OK;
}

static bool reads_as(const char *text, __int128 expected)
{
    __int128 found;
    return parse_instant_exactly(text, (int64_t)strlen(text), &found) && found == expected;
}

static risq_status times_are_read_as_json_producers_write_them(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    const char *midnights[] = {"2025-01-01",
                               "2025-01-01 00:00",
                               "2025-01-01t00:00:00z",
                               "2025-01-01T00:00:00.000000000Z",
                               "2025-01-01T05:30:00+05:30",
                               "2025-01-01T05:30:00+0530",
                               "2024-12-31T19:00:00-05"};
    const char *wrong[] = {"",
                           "2025-02-29",
                           "2025-01-01T",
                           "2025-01-01T24:00",
                           "2025-01-01T00:00:00.",
                           "2025-01-01T00:00:00.0000000000",
                           "2025-01-01T00:00:00+1",
                           "2025-01-01T00:00:00+01:",
                           "2025-01-01T00:00:00Zz"};
    for (int i = 0; i < COUNT_OF(midnights); i++)
        CHECK(reads_as(midnights[i], START));
    for (int i = 0; i < COUNT_OF(wrong); i++)
        CHECK(!parse_instant_exactly(wrong[i], (int64_t)strlen(wrong[i]), &(__int128){0}));
    CHECK(reads_as("1969-12-31T23:59:59.999999999Z", -1));
    CHECK(reads_as("9999-12-31 23:59:59.5", (__int128)253402300799 * SECOND + SECOND / 2));
    CHECK(!parse_instant("2025-01-01 00:00:00.0000001", 27, &(int64_t){0}));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(one_row_gets_a_batchs_prediction_and_reasons),
        TEST(inputs_are_typed_by_their_uses_and_values),
        TEST(times_are_read_as_json_producers_write_them),
    };
    return run_tests(tests, COUNT_OF(tests));
}
