/* Linear models through the public calls, against what their minima must satisfy. */
#include "check.h"
#include "column/frame.h"
#include "risq/linear.h"

enum { ROWS = 1300, WIDTH = 4, CLASSES = 3 };

typedef struct table {
    double cells[ROWS][WIDTH];
    double labels[ROWS][2]; /* a number, and a class */
    risq_examples examples;
    const risq_frame *both_labels;
} table;

static risq_status frame_of(risq_context *context, const double *cells, int64_t width,
                            const risq_frame **frame)
{
    void *memory;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, ROWS, width, frame, &memory));
    memcpy(memory, cells, (size_t)(ROWS * width) * sizeof *cells);
    return RISQ_OK;
}

/* The last column is twice the first. With `has_gaps`, the second is sometimes missing. */
static risq_status make_table(risq_context *context, int label, bool has_gaps, table **made)
{
    table *t;
    uint64_t state = 5;
    TRY(use_device(context, RISQ_HOST));
    TRY(HOST_SCRATCH(context, t, 1));
    for (int row = 0; row < ROWS; row++) {
        double *x = t->cells[row];
        for (int i = 0; i < WIDTH; i++)
            x[i] = i == WIDTH - 1 ? 2 * x[0] : 10 + next_uniform(&state);
        t->labels[row][0] = 5 * x[0] - x[1] + 3;
        t->labels[row][1] = floor(x[0] + x[2] + next_uniform(&state) - 20);
        x[1] = has_gaps && row % 9 == 0 ? the_nan() : x[1];
    }
    t->examples.size = sizeof t->examples;
    TRY(frame_of(context, &t->cells[0][0], WIDTH, &t->examples.features));
    TRY(frame_of(context, &t->labels[0][0], 2, &t->both_labels));
    t->examples.labels = t->both_labels->columns[label];
    *made = t;
    return RISQ_OK;
}

static risq_status collinear_columns_share_a_slope(risq_context *context, risq_context *caller)
{
    static const double shortest[WIDTH] = {1, -1, 0, 2};
    table *t;
    risq_model *model;
    risq_linear_description fit = {.size = sizeof fit};
    TRY(make_table(context, 0, false, &t));
    CHECK_OK(risq_linear_fit_many(caller, NULL, &t->examples, t->both_labels, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_linear_describe(caller, model, &fit));
    CHECK(risq_model_outputs(model) == 2 && fit.rank == WIDTH - 1);
    CHECK(fabs(fit.intercepts[0] - 3) < 1e-10);
    for (int i = 0; i < WIDTH; i++)
        CHECK(fabs(fit.coefficients[i] - shortest[i]) < 1e-11);
    return RISQ_OK;
}

static double value_of(const table *t, const risq_linear_description *fit, int row, int64_t term)
{
    double value = t->cells[row][fit->terms[term].feature];
    if (fit->terms[term].category == RISQ_TERM_MISSING)
        return is_nan(value);
    return is_nan(value) ? fit->means[term] : value;
}

static risq_status slopes_balance_the_penalty(risq_context *context, risq_context *caller)
{
    table *t;
    risq_model *model;
    risq_frame *shares;
    risq_logistic_options options;
    risq_linear_description fit = {.size = sizeof fit};
    TRY(make_table(context, 1, true, &t));
    risq_logistic_defaults(&options, sizeof options);
    options.num_class = CLASSES;
    CHECK_FAILS(risq_model_fit(caller, "logistic", &options, &t->examples, &model), RISQ_INVALID,
                "column \"x1\", row 1.");
    options.missing = RISQ_MISSING_INDICATOR;
    options.l1_ratio = 0.75;
    options.tol = 1e-9;
    CHECK_OK(risq_model_fit(caller, "logistic", &options, &t->examples, &model));
    TRY(keep(context, model));
    CHECK_OK(risq_linear_describe(caller, model, &fit));
    CHECK_OK(risq_model_evaluate(caller, model, t->examples.features, NULL, &shares));
    TRY(keep(context, shares));
    CHECK(fit.term_count == WIDTH + 1);
    for (int64_t i = 0; i < CLASSES * fit.term_count; i++) {
        int64_t class = i / fit.term_count;
        double coefficient = fit.coefficients[i], pull = -0.25 * coefficient;
        for (int row = 0; row < ROWS; row++)
            pull += ((t->labels[row][1] == (double)class) -
                     view_real(&shares->columns[class]->view, row)) *
                    value_of(t, &fit, row, i % fit.term_count);
        CHECK(coefficient ? fabs(pull - copysign(0.75, coefficient)) < 1e-5 : fabs(pull) <= 0.75);
    }
    return RISQ_OK;
}

static risq_status fit_and_reload(risq_context *caller, const table *t, int64_t method)
{
    risq_linear_options options;
    risq_model *model = NULL, *loaded = NULL;
    risq_bytes *bytes = NULL;
    risq_column *predictions = NULL;
    risq_linear_defaults(&options, sizeof options);
    options.method = MAX(method, 0);
    risq_status status = method < 0
                             ? risq_model_fit(caller, "logistic", NULL, &t->examples, &model)
                             : risq_model_fit(caller, "linear", &options, &t->examples, &model);
    if (status == RISQ_OK)
        status = risq_model_to_bytes(caller, model, &bytes);
    if (status == RISQ_OK)
        status =
            risq_model_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &loaded);
    if (status == RISQ_OK)
        status = risq_model_predict(caller, loaded, t->examples.features, &predictions);
    risq_column_free(predictions);
    risq_model_free(loaded);
    risq_bytes_free(bytes);
    risq_model_free(model);
    return status;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    static const int64_t methods[] = {RISQ_LEAST_SQUARES, RISQ_LASSO, -1};
    table *t;
    TRY(make_table(context, 1, false, &t));
    for (int row = 0; row < ROWS; row++)
        ((double *)t->examples.labels->view.values)[2 * (int64_t)row] = t->labels[row][1] > 1;
    for (int i = 0; i < COUNT_OF(methods); i++)
        SWEEP(NULL, fit_and_reload(caller, t, methods[i]));
    return RISQ_OK;
}

int main(void)
{
    static const test tests[] = {TEST(collinear_columns_share_a_slope),
                                 TEST(slopes_balance_the_penalty), TEST(any_allocation_may_fail)};
    return run_tests(tests, COUNT_OF(tests));
}
