/* The ops of pricing. */
#ifndef OPTIONS_OPS_H
#define OPTIONS_OPS_H

#include "core/backend.h"
#include "core/reduction.h"
#include "options/estimate_math.h"
#include "options/exercise_math.h"

RISQ_BEGIN

typedef enum pricing_method { METHOD_AUTO, METHOD_ANALYTIC, METHOD_MONTE_CARLO } pricing_method;

/* Those that are not wanted are NULL. */
typedef struct figure_columns {
    double *values[FIGURE_COUNT];
} figure_columns;

PORTABLE void write_figures(const figure_columns *columns, int64_t row, const valuation *value)
{
    UNROLL
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (columns->values[i])
            columns->values[i][row] = value->figure[i] + 0.0; /* never -0 */
}

/* The lanes of these reductions are maxima. */
enum { LANE_FLAW, LANE_SIMULATED, LANE_DOUBT };

/* Checks each row, and values those that need no paths. */
typedef struct value_book_args {
    book_view book;
    pricing_method method;
    int32_t steps;
    figure_columns figures;
    uint64_t *result;
    int64_t count;
} value_book_args;

PORTABLE bool needs_paths(const contract *option, pricing_method method)
{
    return option->maturity > 0 && !option->is_knocked_out &&
           (method == METHOD_MONTE_CARLO || !has_formula(option));
}

/* Beyond this deviation of the log-price, much of the mean lies in paths too rare to be drawn. */
#define MOST_TRUSTED_DEVIATION 2.5

PORTABLE void value_book_row(const value_book_args *args, int64_t row, uint64_t *lanes)
{
    row_reader reader = {.book = &args->book, .row = row};
    contract option = read_contract(&reader);
    if (needs_paths(&option, args->method)) {
        demand(&reader, args->method != METHOD_ANALYTIC, FLAW_NO_FORMULA, TERM_KIND);
        demand(&reader, steps_for(&option, args->steps) <= RISQ_MOST_STEPS, FLAW_STEPS,
               TERM_MATURITY);
        lanes[LANE_SIMULATED] = 1;
        if (vol_of(&option) * sqrt(option.maturity) > MOST_TRUSTED_DEVIATION)
            note_faulty_row(&lanes[LANE_DOUBT], row);
    } else if (!reader.flaw) {
        bool is_over = option.maturity == 0 || option.is_knocked_out;
        valuation value = is_over ? settle(&option) : black_scholes(&option);
        write_figures(&args->figures, row, &value);
    }
    if (reader.flaw)
        lanes[LANE_FLAW] = fold_max(lanes[LANE_FLAW], flaw_code(&reader));
}

typedef struct imply_vols_args {
    book_view book;
    double *vols;
    uint64_t *result;
    int64_t count;
} imply_vols_args;

PORTABLE void imply_vols_row(const imply_vols_args *args, int64_t row, uint64_t *lanes)
{
    row_reader reader = {.book = &args->book, .row = row};
    contract option = {.kind = KIND_VANILLA};
    read_kind(&reader, &option);
    bool is_plain = option.kind <= KIND_HESTON && option.style == STYLE_EUROPEAN;
    demand(&reader, is_plain, FLAW_NO_INVERSE, TERM_PRICE);
    option.underlying.spot = read_term(&reader, TERM_SPOT, LEAST_AMOUNT, MOST_AMOUNT);
    option.underlying.dividend = read_term_or(&reader, TERM_DIVIDEND, -MOST_RATE, MOST_RATE, 0);
    read_payoff(&reader, &option);
    double price = peek_term(&reader, TERM_PRICE);
    double vol = args->vols[row] = reader.flaw ? the_nan() : implied_vol(&option, price);
    if (reader.flaw)
        lanes[LANE_FLAW] = fold_max(lanes[LANE_FLAW], flaw_code(&reader));
    if (is_nan(vol) && !is_nan(price))
        note_faulty_row(&lanes[LANE_DOUBT], row);
}

/* What the host needs in order to batch a row. */
typedef struct run_shape {
    uint8_t walker, runs;
    uint16_t assets; /* 0 for one that is not a basket */
    int32_t dates, steps, factors;
} run_shape;

typedef struct shape_runs_args {
    book_view book;
    pricing_method method;
    int32_t steps;
    bool has_greeks;
    run_shape *shapes;
    int64_t count;
} shape_runs_args;

PORTABLE void shape_runs_row(const shape_runs_args *args, int64_t row)
{
    row_reader reader = {.book = &args->book, .row = row};
    contract option = read_contract(&reader);
    run_shape shape = {.walker = WALKER_NONE};
    if (needs_paths(&option, args->method)) {
        timetable times = timetable_of(&option, args->steps);
        shape.walker = (uint8_t)walker_of(&option);
        shape.runs = (uint8_t)count_runs(&option, args->has_greeks);
        shape.assets = (uint16_t)(option.basket ? option.basket->size : 0);
        shape.dates = times.dates;
        shape.steps = times.steps;
        shape.factors = times.factors;
    }
    args->shapes[row] = shape;
}

/* `runs_each` runs for each of some rows. The sizes are those of one run's part, or one row's. */
typedef struct plan_runs_args {
    book_view book;
    const int32_t *rows;
    int32_t steps, runs_each;
    bool is_double;
    run *runs;
    double *constants;
    float *policies, *histories; /* may be NULL */
    int64_t constants_size, policy_size, history_size;
    int64_t count;
} plan_runs_args;

PORTABLE void plan_runs_row(const plan_runs_args *args, int64_t row)
{
    int64_t place = row / args->runs_each;
    int32_t number = (int32_t)(row % args->runs_each);
    row_reader reader = {.book = &args->book, .row = args->rows[place]};
    contract option = read_contract(&reader);
    run made = plan_run(&option, args->steps, number, args->is_double,
                        args->constants + row * args->constants_size);
    made.is_used = number < count_runs(&option, true);
    made.policy = args->policies ? args->policies + place * args->policy_size : NULL;
    made.history = args->histories ? args->histories + place * args->history_size : NULL;
    args->runs[row] = made;
}

/* Walks the items from `first` on, and writes `width` sums for each. Training writes the runs'
 * histories instead. With a workspace, at most `workers` work at once, in `space_size` reals each.
 */
typedef struct walk_paths_args {
    const run *runs;
    enum walker walker;
    sampling draws;
    int32_t width;
    double *sums;
    void *workspace;
    int64_t space_size, workers;
    int64_t first, count;
} walk_paths_args;

enum { FOLDED_PARTS = 32 };

/* For each group, adds every FOLDED_PARTS of its parts into one, in a fixed order. */
typedef struct fold_parts_args {
    const double *parts;
    double *folded;
    int32_t part_count, folded_count, width;
    int64_t count;
} fold_parts_args;

PORTABLE void fold_parts_row(const fold_parts_args *args, int64_t row)
{
    int64_t place = row / args->width, group = place / args->folded_count;
    int32_t first = (int32_t)(place % args->folded_count) * FOLDED_PARTS;
    int32_t count = MIN(args->part_count - first, (int32_t)FOLDED_PARTS);
    const double *parts =
        args->parts + (group * args->part_count + first) * args->width + row % args->width;
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += parts[i * args->width];
    args->folded[row] = sum;
}

/* For `count` of the runs' shares from `first` on, at the date that is `back` before its last. */
typedef struct regress_waiting_args {
    const run *runs;
    int32_t back, paths, basis;
    float *outcomes; /* for each run: the paths' payoffs when they stop, and then their controls */

    double *equations;
    int64_t first, count;
} regress_waiting_args;

/* For each run: solves that date, unless it is the last, and scales the one before. */
typedef struct fit_policy_args {
    const run *runs;
    int32_t back, basis;
    const double *equations;
    int64_t count;
} fit_policy_args;

PORTABLE void fit_policy_row(const fit_policy_args *args, int64_t row)
{
    const run *of = &args->runs[row];
    int32_t date = of->times.dates - 1 - args->back, size = count_equations(args->basis);
    if (date >= 0 && args->back > 0)
        solve_policy(args->equations + row * size, args->basis,
                     of->policy + (int64_t)date * POLICY_SIZE);
    if (date > 0)
        scale_policy(of, date - 1, of->policy + (int64_t)(date - 1) * POLICY_SIZE);
}

typedef struct estimate_values_args {
    run_sums all;
    const int32_t *rows;
    int32_t runs_each;
    bool uses_control;
    figure_columns figures;
    int64_t count;
} estimate_values_args;

PORTABLE void estimate_values_row(const estimate_values_args *args, int64_t row)
{
    run_sums own = args->all;
    own.runs += row * args->runs_each;
    own.sums += row * args->runs_each * own.replicates * own.width;
    valuation value = estimate_value(&own, args->uses_control, args->figures.values[FIGURE_DELTA]);
    write_figures(&args->figures, args->rows[row], &value);
}

#define PRICING_OPS(OP) \
    OP(value_book)      \
    OP(imply_vols)      \
    OP(shape_runs)      \
    OP(plan_runs)       \
    OP(walk_paths)      \
    OP(fold_parts)      \
    OP(regress_waiting) \
    OP(fit_policy)      \
    OP(estimate_values)
DECLARE_OPS(pricing, PRICING_OPS)

RISQ_END

#endif
