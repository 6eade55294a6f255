#include "check.h"
#include "column/frame.h"
#include "options/simulation.h"
#include "workers.h"

#define NONE ((double)NAN)

enum { ASIAN, AMERICAN, BARRIER, LOOKBACK, HESTON, BASKET, VANILLA, ROWS, FIXINGS = 7 };

static risq_status add_numbers(risq_context *context, risq_context *caller, risq_frame *table,
                               const char *name, const double *values)
{
    risq_column *column;
    CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, values, NULL, table->rows, &column));
    TRY(keep(context, column));
    return frame_add(context, table, name, column);
}

static risq_status add_texts(risq_context *context, risq_context *caller, risq_frame *table,
                             const char *name, const char *const *values)
{
    risq_column *column;
    CHECK_OK(risq_column_create_text(caller, values, table->rows, &column));
    TRY(keep(context, column));
    return frame_add(context, table, name, column);
}

#define NUMBERS(table, name, ...) \
    TRY(add_numbers(context, caller, table, name, (const double[ROWS]){__VA_ARGS__}))
#define TEXTS(table, name, ...) \
    TRY(add_texts(context, caller, table, name, (const char *const[ROWS]){__VA_ARGS__}))

/* A row for each way of walking. */
static risq_status make_book(risq_context *context, risq_context *caller, risq_frame **book,
                             risq_pricing_options *options)
{
    risq_frame *constants, *assets, *correlation;
    TRY(frame_create(context, ROWS, RISQ_HOST, book));
    TEXTS(*book, "kind", "asian_arithmetic", NULL, "barrier", "lookback_fixed", "heston", "basket");
    TEXTS(*book, "style", NULL, "american", NULL, NULL, "american");
    NUMBERS(*book, "fixings", FIXINGS, NONE, NONE, NONE, NONE, NONE, NONE);
    NUMBERS(*book, "v0", NONE, NONE, NONE, NONE, 0.04, NONE, NONE);
    TRY(frame_create(context, 1, RISQ_HOST, &constants));
    const struct {
        const char *name;
        double value;
    } shared[] = {{"spot", 36},  {"strike", 40},           {"rate", 0.06},
                  {"vol", 0.2},  {"maturity", 1},          {"rebate", 1},
                  {"kappa", 1},  {"theta", 0.04},          {"vol_of_vol", 0.6},
                  {"rho", -0.5}, {"exercises_per_year", 4}};
    for (int i = 0; i < COUNT_OF(shared); i++)

        NUMBERS(constants, shared[i].name, shared[i].value);
    NUMBERS(*book, "barrier", NONE, NONE, 44, NONE, NONE, NONE, NONE);
    TEXTS(constants, "type", "put");
    TEXTS(constants, "barrier_type", "up_out");
    TRY(frame_create(context, 2, RISQ_HOST, &assets));
    NUMBERS(assets, "spot", 30, 50);
    NUMBERS(assets, "vol", 0.2, 0.3);
    NUMBERS(assets, "weight", 0.5, 0.5);
    TRY(frame_create(context, 2, RISQ_HOST, &correlation));
    NUMBERS(correlation, "a", 1, 0.4);
    NUMBERS(correlation, "b", 0.4, 1);
    risq_pricing_defaults(options, sizeof *options);
    options->constants = constants;
    options->assets = assets;
    options->correlation = correlation;
    options->paths = 600;
    options->steps = 4;
    options->seed = 5;
    return RISQ_OK;
}

static risq_status price(risq_context *context, risq_context *caller, const risq_frame *book,
                         const risq_pricing_options *options, double figures[FIGURE_COUNT][ROWS])
{
    risq_frame *result;
    CHECK_OK(risq_book_price(caller, book, options, &result));
    TRY(keep(context, result));
    for (int i = 0; i < risq_frame_width(result); i++)
        CHECK_OK(risq_column_read(caller, risq_frame_column(result, i), figures[i]));
    return RISQ_OK;
}

static double asian_payoff(uint64_t seed, int64_t path)
{
    double spot = 36, sum = 0;
    for (int step = 0; step < FIXINGS; step++) {
        random_words words =
            random_draw(seed, RANDOM_PRICE_PATHS, (uint64_t)path, (uint32_t)step / 4);
        double radius = sqrt(-2 * log(random_unit(words.word[step & 2])));
        double angle = PI * (int32_t)words.word[(step & 2) + 1] * 0x1p-31;
        double normal = radius * (step % 2 ? sin(angle) : cos(angle));
        spot *= exp((0.06 - 0.02) / FIXINGS + 0.2 * normal / sqrt(FIXINGS));
        sum += spot;
    }
    return exp(-0.06) * fmax(40 - sum / FIXINGS, 0);
}

static risq_status path_i_has_the_same_numbers_however_many_paths_there_are(risq_context *context,
                                                                            risq_context *caller)
{
    const int64_t counts[] = {16, 17, 100, 1301};
    risq_pricing_options options;
    risq_frame *book;
    double figures[FIGURE_COUNT][ROWS] = {{0}};
    TRY(make_book(context, caller, &book, &options));
    options.antithetic = options.control_variate = options.greeks = false;
    for (int i = 0; i < 2 * COUNT_OF(counts); i++) {
        options.paths = counts[i / 2];
        double sum = 0, squares = 0, count = (double)options.paths, slack = i % 2 ? 1e-11 : 2e-5;
        options.dtype = i % 2 ? RISQ_FLOAT64 : RISQ_FLOAT32;
        TRY(price(context, caller, book, &options, figures));
        for (int64_t path = 0; path < options.paths; path++) {
            double payoff = asian_payoff(options.seed, path);
            sum += payoff;
            squares += payoff * payoff;
        }
        double error = sqrt((squares - sum * sum / count) / (count * (count - 1)));
        CHECK(fabs(figures[FIGURE_PRICE][ASIAN] - sum / count) < slack);
        CHECK(fabs(figures[FIGURE_STDERR][ASIAN] - error) < slack);
    }
    return RISQ_OK;
}

/* Rounding can tip a path's choice to exercise, so those rows agree less closely on a card. */
static risq_status every_backend_gives_the_figures_of_one_thread(risq_context *context,
                                                                 risq_context *caller)
{
    risq_pricing_options options;
    risq_context_options settings;
    risq_context *host;
    risq_frame *book;
    double found[4][FIGURE_COUNT][ROWS] = {{{0}}}, expected[4][FIGURE_COUNT][ROWS] = {{{0}}};
    TRY(make_book(context, caller, &book, &options));
    risq_context_defaults(&settings, sizeof settings);
    settings.device = "cpu";
    settings.threads = 1;
    CHECK(risq_context_create(&host) == RISQ_OK);
    risq_status status = risq_context_configure(host, &settings);
    options.method = "monte_carlo";
    for (int i = 0; i < 4 && status == RISQ_OK; i++) {
        options.sobol = i / 2;
        options.dtype = i % 2 ? RISQ_FLOAT64 : RISQ_FLOAT32;
        status = price(context, host, book, &options, expected[i]);
        if (status == RISQ_OK)
            status = price(context, caller, book, &options, found[i]);
    }
    risq_context_free(host);
    TRY(status);
    for (int i = 0; i < 4 * FIGURE_COUNT * ROWS; i++) {
        int row = i % ROWS, figure = i / ROWS % FIGURE_COUNT, way = i / ROWS / FIGURE_COUNT;
        double slack = row == AMERICAN || row == HESTON ? 0.05 : way % 2 ? 1e-8 : 1e-3;
        double value = expected[way][figure][row];
        slack *= context->on.multiprocessors ? 1 + fabs(value) : 0;
        CHECK(fabs(found[way][figure][row] - value) <= slack);
    }
    return RISQ_OK;
}

typedef struct shared_book {
    risq_frame *book;
    risq_pricing_options options;
    uint64_t seed_step; /* from one worker to the next */
    double figures[MOST_TEST_WORKERS][FIGURE_COUNT][ROWS];
} shared_book;

static risq_status price_with_others(risq_context *worker, int rank, void *state)
{
    shared_book *job = state;
    risq_pricing_options options = job->options;
    risq_frame *result;
    risq_status status = RISQ_OK;
    options.seed += job->seed_step * (uint64_t)rank;
    TRY(risq_book_price(worker, job->book, &options, &result));
    for (int i = 0; i < risq_frame_width(result) && status == RISQ_OK; i++)
        status = risq_column_read(worker, risq_frame_column(result, i), job->figures[rank][i]);
    risq_frame_free(result);
    return status;
}

/* With one piece of paths, some workers have none. With many, they divide each option's. */
static risq_status workers_give_the_bits_of_one_process(risq_context *context, risq_context *caller)
{
    const struct {
        int64_t workers, paths, training_paths;
        bool sobol, greeks;
    } cases[] = {{1, 600, 0, false, true},
                 {4, 100, 0, false, true},
                 {2, 1000, 0, true, true},
                 {3, 17000, 34000, false, false}};
    shared_book job = {0};
    TRY(make_book(context, caller, &job.book, &job.options));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double expected[FIGURE_COUNT][ROWS] = {{0}};
        job.options.paths = cases[i].paths;
        job.options.training_paths = cases[i].training_paths;
        job.options.sobol = cases[i].sobol;
        job.options.greeks = cases[i].greeks;
        memset(job.figures, 0, sizeof job.figures);
        TRY(price(context, caller, job.book, &job.options, expected));
        CHECK_OK(run_workers(caller, (int)cases[i].workers, price_with_others, &job));
        for (int at = 0; at < cases[i].workers * FIGURE_COUNT * ROWS; at++) {
            int row = at % ROWS, figure = at / ROWS % FIGURE_COUNT;
            CHECK(job.figures[at / ROWS / FIGURE_COUNT][figure][row] == expected[figure][row]);
        }
    }
    job.seed_step = 1;
    CHECK_FAILS(run_workers(caller, 2, price_with_others, &job), RISQ_INVALID, "seed");
    return RISQ_OK;
}

/* The put of Longstaff and Schwartz's first row, which they give as 3.844 if it is European. */
static risq_status the_formula_has_the_published_price_and_an_inverse(risq_context *context,
                                                                      risq_context *caller)
{
    risq_pricing_options options;
    risq_frame *book, *quotes, *result;
    double figures[FIGURE_COUNT][ROWS] = {{0}}, vols[2] = {0};
    TRY(make_book(context, caller, &book, &options));
    TRY(price(context, caller, book, &options, figures));
    CHECK(fabs(figures[FIGURE_PRICE][VANILLA] - 3.844) < 5e-4 &&
          figures[FIGURE_STDERR][VANILLA] == 0);
    TRY(frame_create(context, 2, RISQ_HOST, &quotes));
    NUMBERS(quotes, "price", figures[FIGURE_PRICE][VANILLA], 40);
    NUMBERS(quotes, "spot", 36, 36);
    NUMBERS(quotes, "strike", 40, 40);
    NUMBERS(quotes, "rate", 0.06, 0.06);
    NUMBERS(quotes, "maturity", 1, 1);
    CHECK_FAILS(risq_book_implied_volatility(caller, quotes, NULL, &result), RISQ_INVALID,
                "no column \"type\"");
    TEXTS(quotes, "type", "put", "put");
    CHECK_OK(risq_book_implied_volatility(caller, quotes, NULL, &result));
    TRY(keep(context, result));
    CHECK_OK(risq_column_read(caller, risq_frame_column(result, 0), vols));
    CHECK(fabs(vols[0] - 0.2) < 1e-13 && is_nan(vols[1]));
    NUMBERS(book, "dividend", 0, 0, -3);
    CHECK_FAILS(risq_book_price(caller, book, &options, &result), RISQ_INVALID,
                "\"dividend\", row 3: the value is -3");
    CHECK_FAILS(risq_book_price(caller, NULL, NULL, &result), RISQ_INVALID, "must not be NULL");
    return RISQ_OK;
}

static uint32_t sobol_point(const sobol_tables *tables, int dimension, uint32_t index)
{
    uint32_t point = 0;
    for (int bit = 0; index >> bit; bit++)
        point ^= index >> bit & 1 ? tables->directions[dimension][bit] : 0;
    return point;
}

static risq_status scrambled_sobol_points_fill_every_cell(risq_context *context,
                                                          risq_context *caller)
{
    enum { BITS = 12, SIDE_BITS = BITS / 2 };
    const sobol_tables *uploaded;
    sobol_tables *tables;
    (void)caller;
    TRY(HOST_SCRATCH(context, tables, 1));
    TRY(upload_sobol_tables(context, 1, &uploaded));
    TRY(DOWNLOAD(context, tables, uploaded, 1));
    record_for_parity(tables, sizeof *tables);
    /* As SciPy has them: coordinates of its point 1365, which it orders by Gray's code. */
    CHECK(reverse_word(sobol_point(tables, 5, 2047)) >> 21 == 1869);
    CHECK(reverse_word(sobol_point(tables, 63, 2047)) >> 21 == 855);
    for (int dimension = 0; dimension < SOBOL_DIMENSIONS; dimension++) {
        bool in_line[1 << BITS] = {0}, in_square[1 << BITS] = {0};
        for (uint32_t i = 0; i < 1 << BITS; i++) {
            uint32_t x =
                scramble_point(sobol_point(tables, dimension, i), tables->scrambles[3][dimension]);
            uint32_t y = scramble_point(sobol_point(tables, 0, i), tables->scrambles[3][0]);
            uint32_t cell = x >> (32 - SIDE_BITS) << SIDE_BITS | y >> (32 - SIDE_BITS);
            CHECK(!in_line[x >> (32 - BITS)] && (dimension != 1 || !in_square[cell]));
            in_line[x >> (32 - BITS)] = in_square[cell] = true;
        }
    }
    return RISQ_OK;
}

static risq_status the_quick_normal_functions_match_the_c_library(risq_context *context,
                                                                  risq_context *caller)
{
    uint64_t state = 1;
    (void)caller;
    for (int i = 0; i < 3200; i++) {
        uint32_t word =
            (uint32_t)(next_random(&state) >> (32 + i % 32)) ^ (i & 32 ? UINT32_MAX : 0);
        double x = normal_quantile_double(word), tiny = exp(-700 * next_uniform(&state));
        CHECK(fabs(normal_cdf(x) - random_unit(word)) < 1e-13 * random_unit(word));
        CHECK(fabs(normal_cdf(normal_quantile(tiny)) / tiny - 1) < 1e-11);
        CHECK(fabs(normal_quantile_float(word) - x) < 2e-6 * fabs(x));
        CHECK(fabs(normal_cdf_float((float)x) / normal_cdf(x) - 1) < 1e-5);
        CHECK(fabs(fast_exp_float((float)x) / exp(x) - 1) < 1e-6);
        CHECK(fabs(fast_log2_double(tiny) / log2(tiny) - 1) < 1e-15);
    }
    return RISQ_OK;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    risq_pricing_options options;
    risq_frame *book, *result;
    TRY(make_book(context, caller, &book, &options));
    options.paths = 16;
    options.greeks = false;
    if (is_first_backend(context))
        SWEEP(result, risq_book_price(caller, book, &options, &result));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(path_i_has_the_same_numbers_however_many_paths_there_are),
        TEST(every_backend_gives_the_figures_of_one_thread),
        TEST(workers_give_the_bits_of_one_process),
        TEST(the_formula_has_the_published_price_and_an_inverse),
        TEST(scrambled_sobol_points_fill_every_cell),
        TEST(the_quick_normal_functions_match_the_c_library),
        TEST(any_allocation_may_fail),
    };
    return run_tests(tests, COUNT_OF(tests));
}
