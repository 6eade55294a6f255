/* The public calls. */

#include "core/checks.h"
#include "core/names.h"
#include "frame/call.h"
#include "options/book.h"
#include "options/simulation.h"

#define FORMULA_SECONDS 120e-9
#define INVERSE_SECONDS 400e-9
#define NORMAL_SECONDS 3e-9
#define MOST_PATHS (INT64_C(1) << 36)

enum { LEAST_PATHS = 16, MOST_TRAINING_PATHS = 1 << 24 };

static const risq_pricing_options defaults = {.size = sizeof defaults,
                                              .method = "auto",
                                              .paths = 100000,
                                              .dtype = RISQ_FLOAT32,
                                              .antithetic = true,
                                              .control_variate = true,
                                              .greeks = true};

void risq_pricing_defaults(risq_pricing_options *options, size_t size)
{
    write_sized(options, size, &defaults, sizeof defaults);
}

/* The first that is not at its default, or NULL. */
static const char *simulation_setting(const risq_pricing_options *options)
{
#define RETURN_IF_SET(field)              \
    if (options->field != defaults.field) \
    return #field
    RETURN_IF_SET(paths);
    RETURN_IF_SET(seed);
    RETURN_IF_SET(steps);
    RETURN_IF_SET(training_paths);
    RETURN_IF_SET(dtype);
    RETURN_IF_SET(antithetic);
    RETURN_IF_SET(control_variate);
    RETURN_IF_SET(sobol);
    return NULL;
}

static risq_status check_settings(risq_context *context, const risq_pricing_options *options,
                                  pricing_method *method)
{
    const char *const methods[] = {"auto", "analytic", "monte_carlo", NULL};
    int chosen;
    TRY(check_between(context, "paths", options->paths, LEAST_PATHS, MOST_PATHS));
    TRY(check_between(context, "steps", options->steps, 0, RISQ_MOST_STEPS));
    TRY(check_between(context, "training_paths", options->training_paths, 0, MOST_TRAINING_PATHS));
    if (!type_is_real(options->dtype))
        return FAIL(context, RISQ_INVALID, "dtype must be float32 or float64");
    TRY(choose_among(context, "method", options->method, methods, &chosen));
    *method = (pricing_method)chosen;
    if (*method == METHOD_ANALYTIC && simulation_setting(options))
        return FAIL(context, RISQ_INVALID,
                    "%s is for simulations, and the method \"analytic\" runs none",
                    simulation_setting(options));
    return RISQ_OK;
}

/* On the current device: values the rows that need no paths, and refuses any flaw. */
static risq_status value_book(risq_context *context, const risq_frame *table, pricing_method method,
                              simulation *all, risq_frame **made, uint64_t lanes[REDUCTION_LANES])
{
    static const char *const figures[FIGURE_COUNT] = {"price", "stderr", "delta", "gamma",
                                                      "vega",  "theta",  "rho",   "dividend_rho"};
    const risq_pricing_options *options = all->options;
    open_book book;
    TRY(book_open(context, table, options->constants, ~TERM_BIT(TERM_PRICE), &book));
    TRY(open_baskets(context, options->assets, options->correlation, &book));
    if (!*made)
        warn_of_lookalikes(context, &book, table);
    all->book = book.view;
    TRY(frame_create(context, table->rows, context->device, made));
    for (int i = 0; i < (options->greeks ? FIGURE_COUNT : FIGURE_DELTA); i++)
        TRY(frame_add_new(context, *made, figures[i], RISQ_FLOAT64, &all->figures.values[i]));
    REDUCE(context, lanes, pricing, value_book, .book = book.view, .method = method,
           .steps = (int32_t)options->steps, .figures = all->figures, .count = table->rows);
    return lanes[LANE_FLAW] ? refuse_flaw(context, &book, table, lanes[LANE_FLAW]) : RISQ_OK;
}

static risq_status measure_book(risq_context *context, pricing_method method, int64_t rows,
                                simulation *all, run_shape **shapes)
{
    run_shape *measured;
    TRY(SCRATCH(context, measured, rows));
    TRY(HOST_SCRATCH(context, *shapes, rows));
    TRY(RUN(context, pricing, shape_runs, .book = all->book, .method = method,
            .steps = (int32_t)all->options->steps, .has_greeks = all->options->greeks,
            .shapes = measured, .count = rows));
    TRY(DOWNLOAD(context, *shapes, measured, rows));
    for (int64_t row = 0; row < rows; row++)
        all->work += work_of(&(*shapes)[row], all->options->paths);
    return RISQ_OK;
}

static risq_status require_same_job(risq_context *context, const simulation *all, int64_t rows)
{
    TRY(require_agreement(context, (uint64_t)rows, "the book's rows"));
    TRY(require_agreement(context, (uint64_t)all->options->paths, "paths"));
    return require_agreement(context, all->options->seed, "the seed");
}

/* What the paths will cost is known only once the book is read, so "auto" may then move it. */
static risq_status price(risq_context *context, const risq_frame *book,
                         const risq_pricing_options *given, risq_frame **result)
{
    risq_pricing_options options = defaults;
    simulation all = {.options = &options};
    pricing_method method;
    uint64_t lanes[REDUCTION_LANES];
    risq_frame *made = NULL;
    run_shape *shapes;
    REQUIRE(context, book);
    TRY(require_dense(context, book));
    TRY(read_sized(context, given, &options, sizeof options));
    TRY(check_settings(context, &options, &method));
    double seconds = FORMULA_SECONDS * (double)book->rows;
    TRY(choose_device(context, book->device, seconds));
    TRY(value_book(context, book, method, &all, &made, lanes));
    if (lanes[LANE_DOUBT])
        warn(context,
             "row %lld: its volatility times the root of its maturity is over %g. Paths miss much "
             "of such an asset's mean, so the error may be well beyond the standard error.",
             first_faulty_row(lanes[LANE_DOUBT]) + 1, MOST_TRUSTED_DEVIATION);
    if (lanes[LANE_SIMULATED]) {
        TRY(measure_book(context, method, book->rows, &all, &shapes));
        TRY(choose_device(context, book->device, seconds + NORMAL_SECONDS * all.work));
        if (context->device != made->device)
            TRY(value_book(context, book, method, &all, &made, lanes));
        TRY(join_workers(context));
        TRY(require_same_job(context, &all, book->rows));
        TRY(simulate_book(context, &all, shapes, book->rows));
    }
    return finish_frame_call(context, made, book->device, result);
}

risq_status risq_book_price(risq_context *context, const risq_frame *book,
                            const risq_pricing_options *options, risq_frame **result)
{
    return PUBLIC_CALL(context, price(context, book, options, result));
}

static risq_status imply(risq_context *context, const risq_frame *table,
                         const risq_frame *constants, risq_frame **result)
{
    const uint32_t unused =
        TERM_BIT(TERM_VOL) | TERM_BIT(TERM_WEIGHTS) | (TERM_BIT(TERM_RHO + 1) - TERM_BIT(TERM_V0));
    uint64_t lanes[REDUCTION_LANES];
    open_book book;
    risq_frame *made;
    const risq_column *prices;
    double *vols;
    TRY(check_frame(context, table));

    TRY(choose_device(context, table->device, INVERSE_SECONDS * (double)table->rows));
    TRY(book_open(context, table, constants, ~unused, &book));
    if (!book.columns[TERM_PRICE])
        TRY(frame_require(context, table, "price", &prices));
    warn_of_lookalikes(context, &book, table);
    TRY(frame_create(context, table->rows, context->device, &made));
    TRY(frame_add_new(context, made, "vol", RISQ_FLOAT64, &vols));
    REDUCE(context, lanes, pricing, imply_vols, .book = book.view, .vols = vols,
           .count = table->rows);
    if (lanes[LANE_FLAW])
        return refuse_flaw(context, &book, table, lanes[LANE_FLAW]);
    if (lanes[LANE_DOUBT])
        warn(
            context,
            "no volatility gives the price of row %lld, which has expired or is outside the bounds "
            "that arbitrage sets. It is null, as are any others like it.",
            first_faulty_row(lanes[LANE_DOUBT]) + 1);
    return finish_frame_call(context, made, table->device, result);
}

risq_status risq_book_implied_volatility(risq_context *context, const risq_frame *book,
                                         const risq_frame *constants, risq_frame **result)
{
    return PUBLIC_CALL(context, imply(context, book, constants, result));
}
