#include "column/matrix.h"
#include "core/normal.h"
#include "scoring.h"
#include "workers.h"

enum { ROWS = 300, ASSETS = 5, LOANS = 1030, SCENARIOS = 3000 };

static risq_status make_matrix(risq_context *context, const double *cells, int64_t rows,
                               int64_t width, const risq_frame **frame)
{
    void *memory;
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, rows, width, frame, &memory));
    memcpy(memory, cells, (size_t)(rows * width) * sizeof *cells);
    return RISQ_OK;
}

static risq_status make_column(risq_context *context, risq_context *caller, risq_type type,
                               const void *values, int64_t rows, const risq_column **column)
{
    risq_column *made;
    CHECK_OK(risq_column_create(caller, type, values, NULL, rows, &made));
    *column = made;
    return keep(context, made);
}

static void draw_returns(double gaps, double returns[ROWS][ASSETS])
{
    uint64_t state = 3;
    for (int row = 0; row < ROWS; row++) {
        double common = next_uniform(&state);
        for (int i = 0; i < ASSETS; i++)
            returns[row][i] = next_uniform(&state) < gaps
                                  ? NAN
                                  : (common + next_uniform(&state) - 1) * (i + 1) / 50;
    }
}

static double cell_of(const risq_frame *frame, int64_t row, int64_t column)
{
    return view_real(&frame->columns[column]->view, row);
}

/* In two passes, over the rows that have both. */
static double pair_covariance(double returns[ROWS][ASSETS], int i, int j, int a, int b,
                              double decay)
{
    double weights[ROWS], total = 0, squares = 0, mean_a = 0, mean_b = 0, sum = 0;
    for (int row = 0; row < ROWS; row++) {
        weights[row] = isnan(returns[row][i] + returns[row][j]) ? 0 : pow(decay, ROWS - row);
        total += weights[row];
        squares += weights[row] * weights[row];
        mean_a += weights[row] ? weights[row] * returns[row][a] : 0;
        mean_b += weights[row] ? weights[row] * returns[row][b] : 0;
    }
    for (int row = 0; row < ROWS; row++)
        if (weights[row])
            sum += weights[row] * (returns[row][a] - mean_a / total) *
                   (returns[row][b] - mean_b / total);
    return sum / (total - squares / total);
}

static risq_status covariances_match_two_passes_over_each_pair(risq_context *context,
                                                               risq_context *caller)
{
    double returns[ROWS][ASSETS];
    for (int variant = 0; variant < 8; variant++) {
        risq_covariance_options options;
        const risq_frame *table;
        risq_frame *matrix;
        double decay = variant & 1 ? 0.94 : 1;
        draw_returns(variant & 2 ? 0.2 : 0, returns);
        TRY(make_matrix(context, returns[0], ROWS, ASSETS, &table));
        risq_covariance_defaults(&options, sizeof options);
        options.method = variant & 1 ? "ewma" : "sample";
        options.correlation = variant & 4;
        CHECK_OK(risq_covariance(caller, table, &options, NULL, &matrix));
        TRY(keep(context, matrix));
        for (int cell = 0; cell < ASSETS * ASSETS; cell++) {
            int i = cell / ASSETS, j = cell % ASSETS;
            double expected = pair_covariance(returns, i, j, i, j, decay);
            if (options.correlation)
                expected /= sqrt(pair_covariance(returns, i, j, i, i, decay) *
                                 pair_covariance(returns, i, j, j, j, decay));
            CHECK(fabs(cell_of(matrix, i, j) / expected - 1) < 1e-11);
            CHECK(cell_of(matrix, i, j) == cell_of(matrix, j, i));
        }
    }
    return RISQ_OK;
}

typedef struct outcome {
    risq_risk_info info;
    risq_frame *contributions;
    risq_column *losses;
} outcome;

/* Also checks that the contributions add up. */
static risq_status open_risk(risq_context *context, risq_context *caller, risq_risk *risk,
                             outcome *found)
{
    TRY(keep(context, risk));
    found->info = *risq_risk_describe(risk);
    CHECK_OK(risq_risk_contributions(caller, risk, &found->contributions));
    TRY(keep(context, found->contributions));
    CHECK_OK(risq_risk_losses(caller, risk, &found->losses));
    TRY(keep(context, found->losses));
    const double totals[] = {found->info.expected_loss, found->info.value_at_risk,
                             found->info.expected_shortfall};
    for (int column = 0; column < COUNT_OF(totals); column++) {
        double sum = 0;
        for (int64_t row = 0; row < found->contributions->rows; row++)
            sum += cell_of(found->contributions, row, column);
        CHECK(fabs(sum - totals[column]) < 1e-11 * found->info.expected_shortfall);
    }
    return RISQ_OK;
}

static risq_status market_methods_agree_and_add_up(risq_context *context, risq_context *caller)
{
    const double amounts[ASSETS] = {100, -40, 0, 70, 20};
    double returns[ROWS][ASSETS], variance = 0;
    risq_value_at_risk_options options;
    const risq_column *positions;
    outcome past, formula, simulated;
    risq_risk *risk;
    int beyond = 0;
    draw_returns(0, returns);
    risq_value_at_risk_defaults(&options, sizeof options);
    TRY(make_matrix(context, returns[0], ROWS, ASSETS, &options.returns));
    TRY(make_column(context, caller, RISQ_FLOAT64, amounts, ASSETS, &positions));
    CHECK_OK(risq_value_at_risk(caller, positions, &options, &risk));
    TRY(open_risk(context, caller, risk, &past));
    record_for_parity(&past.info.value_at_risk, 2 * sizeof(double));
    for (int row = 0; row < ROWS; row++) {
        double loss = 0;
        for (int i = 0; i < ASSETS; i++)
            loss -= amounts[i] * returns[row][i];
        beyond += loss > past.info.value_at_risk;
    }
    CHECK(beyond == ROWS / 100);

    options.method = "normal";
    CHECK_OK(risq_value_at_risk(caller, positions, &options, &risk));
    TRY(open_risk(context, caller, risk, &formula));
    for (int i = 0; i < ASSETS; i++)
        for (int j = 0; j < ASSETS; j++)
            variance += amounts[i] * amounts[j] * pair_covariance(returns, i, j, i, j, 1);
    CHECK(fabs(formula.info.value_at_risk / sqrt(variance) - 2.326347874) < 1e-9);
    CHECK(fabs(formula.info.expected_shortfall / sqrt(variance) - 2.665214220) < 1e-9);

    options.method = "monte_carlo";
    options.scenarios = 20000;
    CHECK_OK(risq_value_at_risk(caller, positions, &options, &risk));
    TRY(open_risk(context, caller, risk, &simulated));
    CHECK(fabs(simulated.info.value_at_risk - formula.info.value_at_risk) <
          3 * simulated.info.value_at_risk_stderr);
    for (int row = 0; row < 100; row++)
        record_for_parity(&(float){(float)view_real(&simulated.losses->view, row)}, sizeof(float));
    return RISQ_OK;
}

/* The model as it is written in books, in float64, on the engine's random words. A default that is
 * too close to call may go either way. */
static risq_status defaults_match_a_plain_loop(risq_context *context, risq_context *caller)
{
    const double between[] = {1, 0.6, 0.6, 1}, correlation = 0.3;
    double exposures[LOANS], probabilities[LOANS];
    int32_t sectors[LOANS];
    const risq_column *amounts, *chances;
    risq_credit_loss_options options;
    risq_risk *risk;
    outcome found;
    for (int loan = 0; loan < LOANS; loan++) {
        exposures[loan] = 1 + loan % 17;
        probabilities[loan] = loan == 1 ? 1 : loan % 11 * 0.01;
        sectors[loan] = loan % 3 == 0;
    }
    risq_credit_loss_defaults(&options, sizeof options);
    options.scenarios = SCENARIOS;
    options.level = 0.99;
    options.seed = 9;
    TRY(make_column(context, caller, RISQ_FLOAT64, exposures, LOANS, &amounts));
    TRY(make_column(context, caller, RISQ_FLOAT64, probabilities, LOANS, &chances));
    TRY(make_column(context, caller, RISQ_FLOAT64, &correlation, 1, &options.correlation));
    TRY(make_column(context, caller, RISQ_INT32, sectors, LOANS, &options.sectors));
    TRY(make_matrix(context, between, 2, 2, &options.sector_correlation));
    CHECK_OK(risq_credit_loss(caller, amounts, chances, &options, &risk));
    TRY(open_risk(context, caller, risk, &found));
    for (int scenario = 0; scenario < SCENARIOS; scenario += 37) {
        double common[4], own[4], loss = 0, doubt = 0;
        normal_draws_double(random_draw(9, RANDOM_CREDIT_FACTORS, (uint64_t)scenario, 0), common);
        common[1] = 0.6 * common[0] + 0.8 * common[1];
        for (uint32_t loan = 0; loan < LOANS; loan++) {
            normal_draws_double(
                random_draw(9, RANDOM_CREDIT_BORROWERS, (uint64_t)scenario, loan / 4), own);
            double margin = sqrt(correlation) * common[sectors[loan]] +
                            sqrt(1 - correlation) * own[loan % 4] -
                            normal_quantile(probabilities[loan]);
            loss += margin < 0 ? exposures[loan] : 0;
            doubt += fabs(margin) < 1e-5 ? exposures[loan] : 0;
        }
        CHECK(fabs(view_real(&found.losses->view, scenario) - loss) <= doubt);
    }
    CHECK(cell_of(found.contributions, 0, 2) == 0);
    CHECK(fabs(cell_of(found.contributions, 1, 2) - exposures[1]) < 1e-12);
    return RISQ_OK;
}

typedef struct shared_portfolio {
    const risq_column *amounts, *chances; /* no chances: market risk */
    risq_value_at_risk_options market;
    risq_credit_loss_options credit;
    risq_risk *risks[MOST_TEST_WORKERS];
} shared_portfolio;

static risq_status simulate_portfolio(risq_context *caller, int rank, void *state)
{
    shared_portfolio *job = state;
    return job->chances ? risq_credit_loss(caller, job->amounts, job->chances, &job->credit,
                                           &job->risks[rank])
                        : risq_value_at_risk(caller, job->amounts, &job->market, &job->risks[rank]);
}

static risq_status compare_workers(risq_context *context, risq_context *caller,
                                   shared_portfolio *job, int workers)
{
    outcome alone, spread;
    CHECK_OK(simulate_portfolio(caller, 0, job));
    TRY(open_risk(context, caller, job->risks[0], &alone));
    CHECK_OK(run_workers(caller, workers, simulate_portfolio, job));
    for (int rank = 0; rank < workers; rank++) {
        TRY(open_risk(context, caller, job->risks[rank], &spread));
        CHECK(spread.info.expected_shortfall == alone.info.expected_shortfall);
        for (int64_t i = 0; i < alone.losses->rows; i++)
            CHECK(view_real(&spread.losses->view, i) == view_real(&alone.losses->view, i));
        for (int i = 0; i < 3 * ASSETS; i++)
            CHECK(cell_of(spread.contributions, i / 3, i % 3) ==
                  cell_of(alone.contributions, i / 3, i % 3));
    }
    return RISQ_OK;
}

/* With 3 scenarios, one of 4 workers has none. */
static risq_status workers_give_the_bits_of_one_process(risq_context *context, risq_context *caller)
{
    const double amounts[ASSETS] = {100, 40, 0, 70, 20}, chance = 0.3;
    const struct {
        int workers, scenarios;
    } cases[] = {{1, 50}, {2, 1001}, {4, 1001}, {4, 3}};
    double returns[ROWS][ASSETS];
    shared_portfolio job = {0};
    draw_returns(0, returns);
    risq_value_at_risk_defaults(&job.market, sizeof job.market);
    risq_credit_loss_defaults(&job.credit, sizeof job.credit);
    job.market.method = "monte_carlo";
    job.market.degrees_of_freedom = 5;
    job.market.level = job.credit.level = 0.6;
    TRY(make_matrix(context, returns[0], ROWS, ASSETS, &job.market.returns));
    TRY(make_column(context, caller, RISQ_FLOAT64, amounts, ASSETS, &job.amounts));
    TRY(make_column(context, caller, RISQ_FLOAT64, &chance, 1, &job.credit.correlation));
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        job.chances = i % 2 ? job.credit.correlation : NULL;
        job.market.scenarios = job.credit.scenarios = cases[i / 2].scenarios;
        TRY(compare_workers(context, caller, &job, cases[i / 2].workers));
    }
    return RISQ_OK;
}

static risq_status failures_leave_nothing_behind(risq_context *context, risq_context *caller)
{
    const double impossible[] = {1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1},
                 shares[] = {0.1, 0.2, 0.3};
    risq_value_at_risk_options market;
    risq_credit_loss_options credit;
    risq_covariance_options shrunk;
    risq_frame *matrix = NULL, *repaired = NULL;
    risq_risk *simulated = NULL, *past = NULL, *loans = NULL;
    const risq_column *amounts;
    const risq_frame *table;
    TRY(make_matrix(context, impossible, 3, 3, &table));
    TRY(make_column(context, caller, RISQ_FLOAT64, shares, 3, &amounts));
    risq_covariance_defaults(&shrunk, sizeof shrunk);
    shrunk.method = "ledoit_wolf";
    SWEEP(matrix, risq_covariance(caller, table, &shrunk, NULL, &matrix));
    SWEEP(repaired, risq_covariance_repair(caller, table, &repaired));

    risq_value_at_risk_defaults(&market, sizeof market);
    market.returns = table;
    market.level = 0.5;
    SWEEP(past, risq_value_at_risk(caller, amounts, &market, &past));
    market.method = "monte_carlo";
    market.scenarios = 10;
    market.returns = NULL;
    market.covariance = table;
    CHECK_FAILS(risq_value_at_risk(caller, amounts, &market, &simulated), RISQ_INVALID,
                "risq_covariance_repair");
    CHECK_FAILS(risq_value_at_risk(caller, NULL, &market, &simulated), RISQ_INVALID, "positions");
    market.covariance = repaired;
    SWEEP(simulated, risq_value_at_risk(caller, amounts, &market, &simulated));

    CHECK_FAILS(risq_credit_loss(caller, amounts, amounts, NULL, &loans), RISQ_INVALID,
                "correlation must be given");
    risq_credit_loss_defaults(&credit, sizeof credit);
    credit.correlation = amounts;
    credit.level = 0.9;
    credit.scenarios = 10;
    SWEEP(loans, risq_credit_loss(caller, amounts, amounts, &credit, &loans));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(covariances_match_two_passes_over_each_pair),
        TEST(market_methods_agree_and_add_up),
        TEST(defaults_match_a_plain_loop),
        TEST(workers_give_the_bits_of_one_process),
        TEST(failures_leave_nothing_behind),
    };
    return run_tests(tests, COUNT_OF(tests));
}
