#include "check.h"
#include "risq/risq.h"

enum { METRIC_COUNT = RISQ_MAE + 1 };

typedef struct sample {
    int64_t rows;
    double *labels;
    double *scores;
    double *weights; /* or NULL */
} sample;

/* Leaves any message in `caller`. */
static risq_status measure(risq_context *caller, risq_metric metric, sample data, double *value)
{
    const double *arrays[] = {data.labels, data.scores, data.weights};
    risq_column *columns[3] = {0};
    for (int i = 0; i < 3 && arrays[i]; i++)
        TRY(risq_column_create(caller, RISQ_FLOAT64, arrays[i], NULL, data.rows, &columns[i]));
    risq_status status =
        risq_metric_compute(caller, metric, columns[0], columns[1], columns[2], value);
    for (int i = 0; i < 3; i++)
        risq_column_free(columns[i]);
    return status;
}

/* Scores take `levels` values. Weights span 10^6, and a tenth are 0. */
static risq_status draw_sample(risq_context *context, int64_t rows, int levels, bool weighted,
                               sample *data)
{
    uint64_t state = (uint64_t)(rows + levels);
    *data = (sample){.rows = rows};
    TRY(HOST_SCRATCH(context, data->labels, rows));
    TRY(HOST_SCRATCH(context, data->scores, rows));
    if (weighted)
        TRY(HOST_SCRATCH(context, data->weights, rows));
    for (int64_t i = 0; i < rows; i++) {
        data->scores[i] = ((double)(next_random(&state) % levels) + 0.5) / levels;
        double chance = levels % 2 ? data->scores[i] : 1 - data->scores[i];
        data->labels[i] = i < 2 ? (double)i : (double)(next_random(&state) % 2000) < 1000 * chance;
        if (weighted)
            data->weights[i] = i % 10 == 9 ? 0 : ldexp(0.1, (int)(next_random(&state) % 21));
    }
    return RISQ_OK;
}

static double weight_of(sample data, int64_t row)
{
    return data.weights ? data.weights[row] : 1;
}

/* Every pair of rows, straight from the definitions. */
static void brute_force(sample data, double *values)
{
    double total[2] = {0};
    for (int64_t i = 0; i < data.rows; i++)
        total[(int)data.labels[i]] += weight_of(data, i);
    memset(values, 0, METRIC_COUNT * sizeof *values);
    for (int64_t i = 0; i < data.rows; i++) {
        double score = data.scores[i], reached[2] = {0}, beaten = 0;
        for (int64_t j = 0; j < data.rows; j++) {
            reached[(int)data.labels[j]] += data.scores[j] >= score ? weight_of(data, j) : 0;
            if (data.labels[j] == 0 && data.scores[j] <= score)
                beaten += weight_of(data, j) * (data.scores[j] == score ? 0.5 : 1);
        }
        double weight = weight_of(data, i), share = weight / (total[0] + total[1]);
        if (data.labels[i] == 1 && weight > 0) {
            values[RISQ_AUC] += weight * beaten / (total[0] * total[1]);
            values[RISQ_AVERAGE_PRECISION] +=
                weight / total[1] * reached[1] / (reached[0] + reached[1]);
        }
        values[RISQ_KS] =
            fmax(values[RISQ_KS], fabs(reached[1] / total[1] - reached[0] / total[0]));
        values[RISQ_LOG_LOSS] -= share * log(data.labels[i] ? score : 1 - score);
        values[RISQ_RMSE] += share * pow(score - data.labels[i], 2);
        values[RISQ_MAE] += share * fabs(score - data.labels[i]);
    }
    values[RISQ_RMSE] = sqrt(values[RISQ_RMSE]);
}

static risq_status metrics_match_their_definitions(risq_context *context, risq_context *caller)
{
    const int levels[] = {1, 2, 7, 100, 1000001};
    for (int i = 0; i < 4 * COUNT_OF(levels); i++) {
        sample data;
        double expected[METRIC_COUNT], value;
        TRY(draw_sample(context, i & 1 ? 700 : 2, levels[i / 4], i & 2, &data));
        brute_force(data, expected);
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            CHECK_OK(measure(caller, metric, data, &value));
            CHECK(fabs(value - expected[metric]) < 1e-12);
            record_for_parity(&value, sizeof value);
        }
    }
    return RISQ_OK;
}

static double loss_by_definition(risq_metric metric, double label, double score)
{
    switch (metric) {
    case RISQ_ERROR_RATE:
        return (score > 0.5) != label;
    case RISQ_RMSLE:
        return pow(log((1 + score) / (1 + label)), 2);
    case RISQ_MAPE:
        return fabs(score / label - 1);
    case RISQ_POISSON_LOG_LOSS:
        return -log(pow(score, label) * exp(-score) / tgamma(label + 1));
    case RISQ_GAMMA_LOG_LOSS:
        return -log(exp(-label / score) / score);
    default:
        label += 1e-6;
        score += 1e-6;
        return 2 * (log(score / label) + (label - score) / score);
    }
}

/* At the smaller scale the gamma log loss is negative. */
static risq_status regression_losses_match_their_definitions(risq_context *context,
                                                             risq_context *caller)
{
    for (int run = 0; run < 2; run++) {
        sample data;
        TRY(draw_sample(context, 500, 7, true, &data));
        for (int metric = RISQ_ERROR_RATE; metric <= RISQ_GAMMA_DEVIANCE; metric++) {
            double value, sum = 0, total = 0;
            for (int64_t i = 0; i < data.rows; i++) {
                if (metric == RISQ_RMSLE) {
                    data.scores[i] *= run ? 0.01 : 30;
                    data.labels[i] = data.scores[i] * (0.3 + data.labels[i]);
                }
                sum += data.weights[i] * loss_by_definition(metric, data.labels[i], data.scores[i]);
                total += data.weights[i];
            }
            CHECK_OK(measure(caller, metric, data, &value));
            CHECK(fabs(value - pow(sum / total, metric == RISQ_RMSLE ? 0.5 : 1)) < 1e-12);
            CHECK((value < 0) == (run && metric == RISQ_GAMMA_LOG_LOSS));
            record_for_parity(&value, sizeof value);
        }
    }
    return RISQ_OK;
}

/* Cuts each step of tied scores into slivers that hold both classes in proportion. */
static risq_status the_area_under_precision_and_recall_is_their_integral(risq_context *context,
                                                                         risq_context *caller)
{
    enum { LEVELS = 7, SLIVERS = 20000 };
    sample data;
    double steps[LEVELS][2] = {{0}}, reached[2] = {0}, area = 0, value;
    TRY(draw_sample(context, 300, LEVELS, true, &data));
    for (int64_t i = 0; i < data.rows; i++)
        steps[(int)(data.scores[i] * LEVELS)][(int)data.labels[i]] += data.weights[i] / SLIVERS;
    for (int sliver = LEVELS * SLIVERS - 1; sliver >= 0; sliver--) {
        const double *step = steps[sliver / SLIVERS];
        double caught = reached[1] + step[1] / 2;
        area += step[1] * caught / (caught + reached[0] + step[0] / 2);
        reached[0] += step[0];
        reached[1] += step[1];
    }
    CHECK_OK(measure(caller, RISQ_PR_AUC, data, &value));
    CHECK(fabs(value - area / reached[1]) < 1e-8);
    record_for_parity(&value, sizeof value);
    return RISQ_OK;
}

static void reverse(double *values, int64_t count)
{
    for (int64_t i = 0; i < count / 2; i++) {
        double first = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = first;
    }
}

static risq_status row_order_changes_no_bit(risq_context *context, risq_context *caller)
{
    sample data;
    TRY(draw_sample(context, 30000, 51, true, &data));
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        double forward, backward;
        CHECK_OK(measure(caller, metric, data, &forward));
        reverse(data.labels, data.rows);
        reverse(data.scores, data.rows);
        reverse(data.weights, data.rows);
        CHECK_OK(measure(caller, metric, data, &backward));
        CHECK(forward == backward);
        CHECK(risq_context_usage(caller)->bytes_downloaded < 512);
        record_for_parity(&forward, sizeof forward);
    }
    return RISQ_OK;
}

static risq_status a_perfect_order_scores_exactly_one(risq_context *context, risq_context *caller)
{
    sample data = {6, (double[]){0, 1, 0, 1, 1, NAN},
                   (double[]){-INFINITY, 3, -0.0, 1, INFINITY, NAN},
                   (double[]){0.1, 1e300, 1e-300, 0.7, 1e299, 0}};
    double value;
    for (int metric = RISQ_AUC; metric <= RISQ_KS; metric++) {
        CHECK_OK(measure(caller, metric, data, &value));
        CHECK(value == 1);
    }
    return RISQ_OK;
}

static risq_status a_certain_mistake_costs_a_finite_loss(risq_context *context,
                                                         risq_context *caller)
{
    double value;
    CHECK_OK(measure(caller, RISQ_LOG_LOSS, (sample){1, &(double){1}, &(double){0}, NULL}, &value));
    CHECK(fabs(value - 52 * log(2)) < 1e-12);
    return RISQ_OK;
}

static risq_status bad_rows_are_named(risq_context *context, risq_context *caller)
{
    double good[] = {0, 1, 1}, odd[] = {0, 2, 3}, gap[] = {0, 1, NAN}, ones[] = {1, 1, 1};
    double negative[] = {1, -1, 1}, zeros[] = {0, 0, 0};
    const struct {
        risq_metric metric;
        sample data;
        const char *message;
    } cases[] = {
        {RISQ_AUC, {3, odd, good, NULL}, "labels must be 0 or 1, but row 2 has 2"},
        {RISQ_MAE, {3, gap, good, NULL}, "labels must not be missing, but row 3 is null"},
        {RISQ_KS, {3, good, gap, NULL}, "scores must be numbers, but row 3 is null"},
        {RISQ_LOG_LOSS, {3, good, odd, NULL}, "from 0 to 1, but row 2 has 2"},
        {RISQ_AUC, {3, good, good, negative}, "not negative, but row 2 has -1"},
        {RISQ_AUC, {3, good, good, zeros}, "a weight above zero"},
        {RISQ_AUC, {3, ones, good, NULL}, "all of one class"},
        {RISQ_AUC, {3, good, good, good}, "all of one class"},
        {RISQ_MAPE, {3, good, good, NULL}, "labels must not be 0, but row 1"},
        {RISQ_RMSLE, {3, good, negative, NULL}, "above -1, but row 2 has -1"},
        {RISQ_POISSON_LOG_LOSS, {3, negative, good, NULL}, "not be negative, but row 2"},
        {RISQ_RMSE, {0, good, good, NULL}, "no rows"},
        {RISQ_WEIGHTED_F1 + 1, {3, good, good, NULL}, "no metric"},
    };
    double value;
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(measure(caller, cases[i].metric, cases[i].data, &value), RISQ_INVALID,
                    cases[i].message);
    return RISQ_OK;
}

static risq_status an_average_weighs_its_values(risq_context *context, risq_context *caller)
{
    (void)caller;
    const double values[] = {0.5, 2, 8, NAN}, weights[] = {0, 3, 1, 0};
    CHECK(risq_metric_average(values, NULL, 3) == 3.5);
    CHECK(risq_metric_average(values + 1, NULL, 2) == 5);
    CHECK(risq_metric_average(values, weights, 3) == 3.5);
    CHECK(risq_metric_average(values, weights, 2) == 2);
    CHECK(isnan(risq_metric_average(values, weights, 1)));
    CHECK(isnan(risq_metric_average(values, weights, 4)));
    CHECK(isnan(risq_metric_average(NULL, NULL, 3)));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(metrics_match_their_definitions),
        TEST(regression_losses_match_their_definitions),
        TEST(the_area_under_precision_and_recall_is_their_integral),
        TEST(row_order_changes_no_bit),
        TEST(a_perfect_order_scores_exactly_one),
        TEST(a_certain_mistake_costs_a_finite_loss),
        TEST(bad_rows_are_named),
        TEST(an_average_weighs_its_values),
    };
    return run_tests(tests, COUNT_OF(tests));
}
