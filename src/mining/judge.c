#include "mining/judge.h"

#include "factors/run.h"

risq_status check_symbols(risq_context *context, const risq_panel *panel, int64_t least)
{
    long long symbols = panel->info.symbols;
    if (symbols > RISQ_MOST_COMPARED_SYMBOLS)
        return FAIL(context, RISQ_INVALID, "there are %lld symbols, and the most is %d", symbols,
                    RISQ_MOST_COMPARED_SYMBOLS);
    if (symbols < least)
        return FAIL(context, RISQ_INVALID,
                    "factors are judged across the symbols of each bar, and there are only %lld. "
                    "min_symbols is %lld.",
                    symbols, (long long)least);
    return RISQ_OK;
}

static risq_status rank_bars(risq_context *context, factor_bars *read)
{
    int64_t cells = read->times * read->symbols, first = read->first * read->symbols;
    int64_t ranked = read->bars * read->symbols;
    cross_sections_args args = {.task_count = read->factors,
                                .function = SECTION_RANK,
                                .sections = {.count = (int32_t)read->bars,
                                             .longest = read->symbols,
                                             .cells = (int32_t)ranked}};
    factor_task *tasks;
    float *ranks, *spare;
    TRY(SCRATCH(context, ranks, read->factors * cells));
    read->cells.ranks = ranks;
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, spare, read->factors * ranked));
    TRY(HOST_SCRATCH(context, tasks, read->factors));
    for (int64_t i = 0; i < read->factors; i++)
        tasks[i] = (factor_task){.x = read->cells.values + i * cells + first,
                                 .out = ranks + i * cells + first,
                                 .spare = spare + i * ranked};
    TRY(UPLOAD(context, args.tasks, tasks, read->factors));
    TRY(run_sections(context, &args));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status rank_returns(risq_context *context, const risq_panel *panel, const double *prices,
                         int64_t delay, int64_t horizon, int64_t end, int64_t spare,
                         ranked_cells *returns)
{
    int64_t symbols = panel->info.symbols, bars = end + spare;
    float *values;
    if (bars * symbols > MOST_ROWS)
        return FAIL(context, RISQ_INVALID, "the panel and its decay have over 2^31 cells");
    TRY(SCRATCH(context, values, bars * symbols));
    TRY(RUN(context, mining, look_ahead, .prices = prices, .cells = end * symbols,
            .start = delay * symbols, .end = (delay + horizon) * symbols, .returns = values,
            .count = bars * symbols));
    factor_bars read = {{values, NULL}, 1, bars, 0, bars, (int32_t)symbols, 0};
    TRY(rank_bars(context, &read));
    *returns = read.cells;
    return RISQ_OK;
}

int64_t factors_at_once(const risq_context *context, const risq_panel *panel, int64_t series)
{
    const int64_t floats = context->device == RISQ_HOST ? 1 << 23 : 1 << 27;
    return MAX(floats / (panel->cells + series * panel->info.times), 1);
}

risq_status rank_batch(risq_context *context, const risq_panel *panel, const factor_batch *batch,
                       int64_t first, int64_t end, int64_t least, factor_bars *ranked)
{
    *ranked = (factor_bars){
        {batch->values, NULL},        batch->count,  panel->info.times, first, end - first,
        (int32_t)panel->info.symbols, (int32_t)least};
    TRY(RUN(context, mining, drop_infinities, .values = batch->values,
            .count = batch->count * panel->cells));
    return rank_bars(context, ranked);
}

risq_status plan_teams(risq_context *context, const factor_bars *own, team_job *job)
{
    const int32_t most_words = 1 << 24;
    *job = (team_job){own->factors * own->bars, own->symbols, 2 * own->symbols + 2, NULL, 0};
    job->teams =
        MAX(context->on.threads, MIN(2 * context->on.multiprocessors, most_words / job->room_size));
    return SCRATCH(context, job->rooms, (int64_t)job->teams * job->room_size);
}
