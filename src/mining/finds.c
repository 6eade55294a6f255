#include "core/f_distribution.h"
#include "mining/mine.h"

/* The chance that any find is confirmed in noise. */
static const double FALSE_CONFIRMATION = 0.01;

/* No honest factor has such a rank IC. */
static const double TELLTALE_IC = 0.5;

typedef struct verdict {
    double mean;
    double t_statistic;
    int64_t bars;
} verdict;

typedef struct find {
    const candidate *source;
    const char *text;
    const float *ranks;
    verdict searched;
    verdict later;
} find;

/* The rank correlation of one factor's bars from `first` up to `end` with `other`. */
static risq_status judge_bars(risq_context *context, const mine *m, factor_bars own,
                              const float *other, int64_t first, int64_t end, verdict *found)
{
    scope_mark mark = scope_open(context);
    summarize_series_args args = {.length = end - first, .horizon_count = 1, .count = 1};
    team_job team;
    double *series;
    verdict *there;
    own.first = first;
    own.bars = args.length;
    TRY(SCRATCH(context, series, args.length));
    TRY(SCRATCH(context, there, 1));
    TRY(UPLOAD(context, args.horizons, &m->options->horizon, 1));
    TRY(plan_teams(context, &own, &team));
    TRY(RUN(context, mining, compare_bars, .team = team, .own = own, .other.ranks = other,
            .pitch = args.length, .rank_ic = series));
    args.values = series;
    args.means = &there->mean;
    args.counts = &there->bars;
    args.t_statistics = &there->t_statistic;
    TRY(RUN_WITH(context, mining, summarize_series, &args));
    TRY(DOWNLOAD(context, found, there, 1));
    scope_close(context, mark);
    return RISQ_OK;
}

/* Adds the candidate to the finds unless it is like one of them, over all the searched bars. */
static risq_status consider(risq_context *context, const mine *m, const candidate *source,
                            const float *returns, find *finds, int64_t *count)
{
    scope_mark mark = scope_open(context);
    find *made = &finds[*count];
    factor_batch batch = {.count = 1};
    factor_bars own;
    int64_t bars = m->panel->info.times;
    TRY(spell_formula(context, &m->rules, &source->tree, source->is_negated, &made->text));
    TRY(compute_factor(context, m->panel, "a find", made->text, false, &batch.values));
    TRY(rank_batch(context, m->panel, &batch, 0, bars, m->options->min_symbols, &own));
    for (int64_t i = 0; i < *count; i++) {
        verdict likeness;
        TRY(judge_bars(context, m, own, finds[i].ranks, 0, m->searched, &likeness));
        if (fabs(likeness.mean) > m->options->max_correlation) {
            scope_close(context, mark);
            return RISQ_OK;
        }
    }
    made->source = source;
    made->ranks = own.cells.ranks;
    ++*count;
    TRY(judge_bars(context, m, own, returns, 0, m->searched, &made->searched));
    return judge_bars(context, m, own, returns, m->later, bars, &made->later);
}

/* By Student's t, with a degree of freedom for each stretch of bars that the variance weighs. A
 * rank IC of 1 in every bar has no t statistic. */
static bool is_confirmed(verdict later, int64_t horizon, int64_t finds)
{
    double freedom = (double)later.bars / (double)bartlett_width(horizon) - 1,
           t = later.t_statistic;
    if (later.bars < LEAST_HORIZONS * horizon)
        return false;
    return later.mean == 1 ||
           (t > 0 && f_upper_tail(t * t, 1, freedom) / 2 < FALSE_CONFIRMATION / (double)finds);
}

static risq_status tabulate(risq_context *context, int64_t horizon, const find *finds,
                            int64_t count, risq_frame **table)
{
    static const char *const names[] = {"fitness", "rank_ic", "t_statistic", "test_rank_ic",
                                        "test_t_statistic"};
    double *columns[COUNT_OF(names)];
    const char **texts;
    risq_column *formulas;
    int64_t *sizes;
    uint8_t *confirmed;
    TRY(use_device(context, RISQ_HOST));
    TRY(HOST_SCRATCH(context, texts, count));
    for (int64_t i = 0; i < count; i++)
        texts[i] = finds[i].text;
    TRY(column_of_texts(context, texts, count, &formulas));
    TRY(frame_create(context, count, RISQ_HOST, table));
    TRY(frame_add(context, *table, "formula", formulas));
    TRY(frame_add_new(context, *table, "size", RISQ_INT64, &sizes));
    for (int j = 0; j < COUNT_OF(names); j++)
        TRY(frame_add_new(context, *table, names[j], RISQ_FLOAT64, &columns[j]));
    TRY(frame_add_new(context, *table, "confirmed", RISQ_BOOL, &confirmed));
    for (int64_t i = 0; i < count; i++) {
        const find *each = &finds[i];
        const double figures[] = {each->source->fitness, each->searched.mean,
                                  each->searched.t_statistic, each->later.mean,
                                  each->later.t_statistic};
        for (int j = 0; j < COUNT_OF(names); j++)
            columns[j][i] = figures[j];
        sizes[i] = size_of(&each->source->tree);
        confirmed[i] = is_confirmed(each->later, horizon, count);
    }
    return RISQ_OK;
}

risq_status report_finds(risq_context *context, const mine *m, risq_frame **table)
{
    const risq_mining_options *options = m->options;
    ranked_cells returns;
    find *finds;
    int64_t count = 0;
    TRY(HOST_SCRATCH(context, finds, options->finds));
    TRY(rank_returns(context, m->panel, m->prices, options->delay, options->horizon,
                     m->panel->info.times, 0, &returns));
    for (int64_t i = 0; i < m->living.count && count < options->finds; i++) {
        TRY(check_cancelled(context));
        if (m->living.members[i]->place_in_niche == 0)
            TRY(consider(context, m, m->living.members[i], returns.ranks, finds, &count));
    }
    if (count == 0)
        return FAIL(context, RISQ_INVALID, "no formula has an IC, " NEEDS_OF_AN_IC,
                    (long long)options->min_symbols);
    if (finds[0].searched.mean > TELLTALE_IC)
        warn(context,
             "%.300s has a rank IC of %.2f. Does it read a column that was not known at its bar?",
             finds[0].text, finds[0].searched.mean);
    return tabulate(context, options->horizon, finds, count, table);
}
