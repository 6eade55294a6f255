#include "mining/evaluation.h"

#include "core/options.h"
#include "frame/call.h"
#include "mining/judge.h"

enum { MOST_HORIZONS = 64, MOST_LAGS = 1000 };

static const risq_option evaluation_options[] = {
    TEXT_OPTION(risq_evaluation_options, price),
    INTEGER_OPTION(risq_evaluation_options, delay, 0, 0, INT32_MAX),
    INTEGER_OPTION(risq_evaluation_options, quantiles, 5, 2, RISQ_MOST_QUANTILES),
    INTEGER_OPTION(risq_evaluation_options, decay, 10, 0, MOST_LAGS),
    INTEGER_OPTION(risq_evaluation_options, min_symbols, 5, 2, RISQ_MOST_COMPARED_SYMBOLS),
};

static const risq_option_table evaluation_table = {
    sizeof(risq_evaluation_options), COUNT_OF(evaluation_options), evaluation_options};

void risq_evaluation_defaults(risq_evaluation_options *options, size_t size)
{
    risq_options_defaults(&evaluation_table, options, size);
}

typedef struct judging {
    const risq_panel *panel;
    risq_evaluation_options options;
    ranked_cells returns[MOST_HORIZONS];
    ranked_cells steps; /* returns over one bar */
    risq_evaluation *made;
} judging;

static risq_status settle_horizons(risq_context *context, const risq_panel *panel,
                                   risq_evaluation_options *options)
{
    static const int64_t usual[] = {1, 5, 20};
    TRY(check_list(context, "horizons", options->horizons, options->horizon_count));
    if (options->horizon_count == 0) {
        options->horizons = usual;
        options->horizon_count = COUNT_OF(usual);
    }
    if (options->horizon_count > MOST_HORIZONS)
        return FAIL(context, RISQ_INVALID, "there may be at most %d horizons", MOST_HORIZONS);
    for (int64_t i = 0; i < options->horizon_count; i++) {
        long long horizon = options->horizons[i];
        if (horizon < 1)
            return FAIL(context, RISQ_INVALID, "a horizon must be 1 bar or more, not %lld",
                        horizon);
        if (horizon >= panel->info.times - options->delay)
            return FAIL(context, RISQ_INVALID,
                        "there are %lld bars, which is too few for a horizon of %lld after a delay "
                        "of %lld. Give shorter horizons.",
                        (long long)panel->info.times, horizon, (long long)options->delay);
    }
    return RISQ_OK;
}

static double *reals_from(risq_column *column, int64_t row)
{
    return (double *)column->values->memory + row;
}

static risq_status average_series(risq_context *context, const double *series, int64_t count,
                                  int64_t bars, double *means)
{
    return RUN(context, mining, summarize_series, .values = series, .length = bars, .means = means,
               .count = count);
}

static risq_status judge_batch(risq_context *context, void *state, const factor_batch *batch)
{
    const judging *j = state;
    const risq_evaluation *made = j->made;
    int64_t bars = j->panel->info.times, horizons = made->horizons->rows,
            factors = made->names->rows;
    int64_t parts = made->quantiles + 1, lags = made->lags;
    compare_bars_args args = {.pitch = horizons * bars,
                              .returns.quantiles = (int32_t)made->quantiles};
    double *series;
    TRY(report_progress(context, "factors", batch->first, factors));
    TRY(rank_batch(context, j->panel, batch, 0, bars, j->options.min_symbols, &args.own));
    TRY(plan_teams(context, &args.own, &args.team));
    TRY(SCRATCH(context, series, batch->count * MAX(parts, lags) * bars));
    args.returns.values = series;
    for (int64_t h = 0; h < horizons; h++) {
        int64_t row = batch->first * args.pitch + h * bars;
        args.other = j->returns[h];
        args.ic = reals_from(made->ic, row);
        args.rank_ic = reals_from(made->rank_ic, row);
        args.pairs = (int32_t *)made->pairs->values->memory + row;
        TRY(RUN_WITH(context, mining, compare_bars, &args));
        TRY(average_series(context, series, batch->count * parts, bars,
                           reals_from(made->returns, (h * factors + batch->first) * parts)));
    }
    for (int64_t lag = 0; lag < lags; lag++)
        TRY(RUN(context, mining, compare_bars, .team = args.team, .own = args.own,
                .other.ranks = j->steps.ranks + lag * args.own.symbols, .pitch = lags * bars,
                .rank_ic = series + lag * bars));
    TRY(average_series(context, series, batch->count * lags, bars,
                       reals_from(made->decay, batch->first * lags)));
    args.team.room_size = 0;
    TRY(RUN(context, mining, count_newcomers, args.team, args.own, args.returns));
    return average_series(context, series, batch->count * parts, bars,
                          reals_from(made->turnover, batch->first * parts));
}

static risq_status make_labels(risq_context *context, const judging *j,
                               const factor_request *request)
{
    risq_evaluation *made = j->made;
    risq_column *names, *horizons;
    buffer *values;
    TRY(use_device(context, RISQ_HOST));
    TRY(column_of_texts(context, request->names, request->count, &names));
    TRY(use_device(context, made->device));
    TRY(column_move(context, names, made->device, &made->names));
    TRY(buffer_upload(context, j->options.horizons,
                      j->options.horizon_count * (int64_t)sizeof(int64_t), &values));
    TRY(column_wrap(context, RISQ_INT64, j->options.horizon_count, values, &horizons));
    made->horizons = horizons;
    made->times = j->panel->times;
    TRY(adopt(context, made, made->times));
    return owned_text(context, made, j->panel->info.time, &made->time);
}

static risq_status start_evaluation(risq_context *context, judging *j,
                                    const factor_request *request)
{
    const risq_evaluation_options *options = &j->options;
    int64_t series = request->count * options->horizon_count, rows = series * j->panel->info.times;
    if (rows > MOST_ROWS)
        return FAIL(
            context, RISQ_INVALID,
            "factors * horizons * bars is %lld, and must be under 2^31. Evaluate fewer at a time.",
            (long long)rows);
    TRY(NEW_OBJECT(context, j->made));
    risq_evaluation *made = j->made;
    scope_mark mark = scope_open(context);
    made->device = context->device;
    made->home = j->panel->home;
    made->quantiles = options->quantiles;
    made->lags = options->decay;
    TRY(make_labels(context, j, request));
    TRY(column_allocate(context, RISQ_INT32, rows, &made->pairs));
    TRY(column_allocate(context, RISQ_FLOAT64, rows, &made->ic));
    TRY(column_allocate(context, RISQ_FLOAT64, rows, &made->rank_ic));
    TRY(column_allocate(context, RISQ_FLOAT64, series * (made->quantiles + 1), &made->returns));
    TRY(column_allocate(context, RISQ_FLOAT64, request->count * (made->quantiles + 1),
                        &made->turnover));
    TRY(column_allocate(context, RISQ_FLOAT64, request->count * made->lags, &made->decay));
    scope_hand_to(context, mark, made);
    return RISQ_OK;
}

static risq_status warn_of_no_ic(risq_context *context, const judging *j,
                                 const factor_request *request)
{
    const risq_evaluation *made = j->made;
    int64_t horizons = made->horizons->rows, count = request->count * horizons;
    double *there, *means;
    TRY(SCRATCH(context, there, count));
    TRY(HOST_SCRATCH(context, means, count));
    TRY(average_series(context, made->rank_ic->view.values, count, made->times->rows, there));
    TRY(DOWNLOAD(context, means, there, count));
    int64_t first = 0;
    while (first < count && !is_nan(means[first]))
        first++;
    if (first < count)
        warn(context, "factor \"%.200s\" has no IC at horizon %lld, " NEEDS_OF_AN_IC,
             request->names[first / horizons], (long long)j->options.horizons[first % horizons],
             (long long)j->options.min_symbols);
    return RISQ_OK;
}

static risq_status rank_all_returns(risq_context *context, const double *prices, judging *j)
{
    const risq_evaluation_options *options = &j->options;
    int64_t bars = j->panel->info.times;
    if (options->decay > 0)
        TRY(rank_returns(context, j->panel, prices, options->delay, 1, bars, options->decay - 1,
                         &j->steps));
    for (int64_t h = 0; h < options->horizon_count; h++) {
        if (options->horizons[h] == 1 && options->decay > 0)
            j->returns[h] = j->steps;
        else
            TRY(rank_returns(context, j->panel, prices, options->delay, options->horizons[h], bars,
                             0, &j->returns[h]));
    }
    return RISQ_OK;
}

static risq_status evaluate(risq_context *context, const risq_panel *panel,
                            const risq_named_text *factors, int64_t count,
                            const risq_evaluation_options *given, risq_evaluation **result)
{
    judging j = {.panel = panel};
    const risq_evaluation_options *options = &j.options;
    factor_request request = {.consume = judge_batch, .state = &j};
    const void *checked;
    const double *prices;
    TRY(enter_panel(context, panel));
    TRY(options_copy(context, scope_owner(context), &evaluation_table, given, &checked));
    j.options = *(const risq_evaluation_options *)checked;
    TRY(settle_horizons(context, panel, &j.options));
    TRY(check_symbols(context, panel, options->min_symbols));
    TRY(list_factors(context, factors, count, &request));
    TRY(spread_prices(context, panel, price_column(options->price), &prices));
    TRY(start_evaluation(context, &j, &request));
    TRY(rank_all_returns(context, prices, &j));
    request.full_windows = options->full_windows;
    request.most_in_batch =
        factors_at_once(context, panel, MAX(options->quantiles + 1, options->decay));
    TRY(compute_factors(context, panel, &request));
    TRY(report_progress(context, "factors", count, count));
    TRY(warn_of_no_ic(context, &j, &request));
    return hand_over(context, j.made, result);
}

risq_status risq_evaluation_create(risq_context *context, const risq_panel *panel,
                                   const risq_named_text *factors, int64_t count,
                                   const risq_evaluation_options *options,
                                   risq_evaluation **evaluation)
{
    return PUBLIC_CALL(context, evaluate(context, panel, factors, count, options, evaluation));
}

void risq_evaluation_free(risq_evaluation *evaluation)
{
    release(evaluation);
}
