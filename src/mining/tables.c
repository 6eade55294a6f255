/* The tables of an evaluation. */
#include "frame/call.h"
#include "mining/evaluation.h"
#include "mining/ops.h"

/* Adds the items of `source` at the places that `by` gives; for NULL, the places themselves. */
static risq_status add_by_labels(risq_context *context, risq_frame *table, const char *name,
                                 const risq_column *source, place_by_labels_args by)
{
    risq_column *places;
    TRY(column_allocate(context, RISQ_INT32, table->rows, &places));
    const risq_column *added = places;
    by.places = places->values->memory;
    by.count = table->rows;
    TRY(RUN_WITH(context, mining, place_by_labels, &by));
    if (source)
        TRY(column_take(context, source, by.places, table->rows, &added));
    return frame_add(context, table, name, added);
}

static risq_status add_label(risq_context *context, risq_frame *table, const char *name,
                             const risq_column *labels, int64_t run)
{
    return add_by_labels(context, table, name, labels,
                         (place_by_labels_args){.digits = {{run, labels->rows, 1}}});
}

/* The last label, if it counts from 1. */
static risq_status add_ordinal(risq_context *context, risq_frame *table, const char *name,
                               int64_t size)
{
    return add_by_labels(context, table, name, NULL,
                         (place_by_labels_args){.digits = {{1, size, 1}}, .offset = 1});
}

/* With `run` rows for each factor and horizon. */
static risq_status start_table(risq_context *context, const risq_evaluation *e, int64_t run,
                               risq_frame **table)
{
    TRY(frame_create(context, e->names->rows * e->horizons->rows * run, e->device, table));
    TRY(add_label(context, *table, "factor", e->names, e->horizons->rows * run));
    return add_label(context, *table, "horizon", e->horizons, run);
}

/* `run` of the quantiles' series, from `first` on. */
static risq_status add_quantile_means(risq_context *context, const risq_evaluation *e,
                                      risq_frame *table, const char *name, int64_t first,
                                      int64_t run)
{
    int64_t factors = e->names->rows, horizons = e->horizons->rows, parts = e->quantiles + 1;
    place_by_labels_args by = {
        {{1, run, 1}, {horizons * run, factors, parts}, {run, horizons, factors * parts}},
        .offset = first};
    TRY(add_by_labels(context, table, name, e->returns, by));
    by.digits[2].size = 0;
    return add_by_labels(context, table, "turnover", e->turnover, by);
}

static risq_status tabulate_summary(risq_context *context, const risq_evaluation *e,
                                    risq_frame **made)
{
    TRY(start_table(context, e, 1, made));
    risq_frame *table = *made;
    summarize_series_args ic = {
        .values = e->ic->view.values, .length = e->times->rows, .count = table->rows};
    summarize_series_args rank_ic = ic;
    rank_ic.values = e->rank_ic->view.values;
    rank_ic.horizons = e->horizons->view.values;
    rank_ic.horizon_count = e->horizons->rows;
    TRY(frame_add_new(context, table, "bars", RISQ_INT64, &rank_ic.counts));
    TRY(frame_add_new(context, table, "ic", RISQ_FLOAT64, &ic.means));
    TRY(frame_add_new(context, table, "ic_std", RISQ_FLOAT64, &ic.deviations));
    TRY(frame_add_new(context, table, "ic_ratio", RISQ_FLOAT64, &ic.ratios));
    TRY(frame_add_new(context, table, "rank_ic", RISQ_FLOAT64, &rank_ic.means));
    TRY(frame_add_new(context, table, "rank_ic_std", RISQ_FLOAT64, &rank_ic.deviations));
    TRY(frame_add_new(context, table, "rank_ic_ratio", RISQ_FLOAT64, &rank_ic.ratios));
    TRY(frame_add_new(context, table, "t_statistic", RISQ_FLOAT64, &rank_ic.t_statistics));
    TRY(RUN_WITH(context, mining, summarize_series, &ic));
    TRY(RUN_WITH(context, mining, summarize_series, &rank_ic));
    return add_quantile_means(context, e, table, "spread", e->quantiles, 1);
}

static risq_status tabulate_by_time(risq_context *context, const risq_evaluation *e,
                                    risq_frame **table)
{
    TRY(start_table(context, e, e->times->rows, table));
    TRY(add_label(context, *table, e->time, e->times, 1));
    TRY(frame_add(context, *table, "symbols", e->pairs));
    TRY(frame_add(context, *table, "ic", e->ic));
    return frame_add(context, *table, "rank_ic", e->rank_ic);
}

static risq_status tabulate_quantiles(risq_context *context, const risq_evaluation *e,
                                      risq_frame **table)
{
    TRY(start_table(context, e, e->quantiles, table));
    TRY(add_ordinal(context, *table, "quantile", e->quantiles));
    return add_quantile_means(context, e, *table, "mean_return", 0, e->quantiles);
}

static risq_status tabulate_decay(risq_context *context, const risq_evaluation *e,
                                  risq_frame **table)
{
    TRY(frame_create(context, e->decay->rows, e->device, table));
    TRY(add_label(context, *table, "factor", e->names, e->lags));
    TRY(add_ordinal(context, *table, "lag", e->lags));
    return frame_add(context, *table, "rank_ic", e->decay);
}

static risq_status give_table(risq_context *context, const risq_evaluation *evaluation,
                              risq_evaluation_part part, risq_frame **result)
{
    static risq_status (*const tabulate[])(risq_context *, const risq_evaluation *,
                                           risq_frame **) = {
        [RISQ_EVALUATION_SUMMARY] = tabulate_summary,
        [RISQ_EVALUATION_BY_TIME] = tabulate_by_time,
        [RISQ_EVALUATION_QUANTILES] = tabulate_quantiles,
        [RISQ_EVALUATION_DECAY] = tabulate_decay};
    risq_frame *table;
    REQUIRE(context, evaluation);
    if ((unsigned)part >= COUNT_OF(tabulate))
        return FAIL(context, RISQ_INVALID, "%d is not a risq_evaluation_part", (int)part);
    TRY(stay_on_device(context, evaluation->device));
    TRY(tabulate[part](context, evaluation, &table));
    return finish_frame_call(context, table, evaluation->home, result);
}

risq_status risq_evaluation_table(risq_context *context, const risq_evaluation *evaluation,
                                  risq_evaluation_part part, risq_frame **table)
{
    return PUBLIC_CALL(context, give_table(context, evaluation, part, table));
}
