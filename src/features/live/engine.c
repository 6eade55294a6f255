#include "features/live/engine.h"

#include "features/live/design.h"
#include "features/live/memory_limit.h"

enum { HISTORY_PIECE = 1 << 16 };

static void free_engine(void *self)
{
    live_engine *engine = self;
    index_free(&engine->index);
    log_free(&engine->log);
    release(engine->mirror.records);
}

risq_status engine_create(risq_context *context, const risq_features *features,
                          const live_field *const *inputs, const char *id,
                          const bool *are_categories, live_engine **created)
{
    live_engine *engine;
    TRY(NEW_OBJECT(context, engine));
    engine->base.finalize = free_engine;
    engine->design = (live_design){.are_categories = are_categories};
    engine->times.latest = engine->times.floor = NO_TIME;
    engine->keeps_rows = asks_for_card(context);
    /* A card that cannot be had is better known now than at the first table. */
    if (engine->keeps_rows) {
        TRY(use_device(context, MAX(context->requested, 0)));
        TRY(use_device(context, RISQ_HOST));
    }
    log_start(&engine->log, &engine->design.fields, 0);
    scope_mark mark = scope_open(context);
    risq_status status = complete_design(context, features, inputs, id, &engine->design);
    if (status == RISQ_OK)
        status = index_start(context, &engine->design, &engine->log, &engine->index);
    scope_hand_to(context, mark, engine);
    *created = engine;
    return status;
}

static bool has_windows(const live_engine *engine)
{
    return engine->index.plan.stage_count > 0;
}

bool engine_can_use_card(const live_engine *engine)
{
    return !engine->index.plan.is_unbounded || (engine->keeps_rows && engine->log.first == 0);
}

/* The index settles rows only up to where it has read, unless none are kept or folded: then a row
 * beyond every window need never be read at all. */
static void let_go(live_engine *engine)
{
    live_index *index = &engine->index;
    bool is_unbounded = index->plan.is_unbounded;
    index_mend(index);
    if (!is_unbounded || index->end == engine->log.end)
        index_advance(index, engine->times.floor);
    if (!is_unbounded || !engine_can_use_card(engine))
        log_drop_before(&engine->log, horizon_of(index->floor, index->plan.memory));
}

static risq_status prepare_within(risq_context *context, live_engine *engine, int64_t most_bytes)
{
    if (engine->index.is_spoiled || engine->index.end < engine->log.end) {
        TRY(index_catch_up(context, &engine->index, most_bytes));
        let_go(engine);
    }
    TRY(log_index_ids(context, &engine->log));
    return index_sweep(context, &engine->index, false);
}

risq_status engine_prepare(risq_context *context, live_engine *engine)
{
    return prepare_within(context, engine, INT64_MAX);
}

static risq_status admit(risq_context *context, live_engine *engine, const arrivals *batch)
{
    if (!has_windows(engine) || batch->count == 0)
        return RISQ_OK;
    TRY(are_events(batch) ? timing_admit(context, &engine->times, batch, true)
                          : timing_admit_source(context, &engine->times, batch));
    TRY(check_room(context, engine, batch));
    return log_append(context, &engine->log, batch, 0, batch->count);
}

/* Taking a row back out of the index costs as much as building it, so look at them all first. */
static risq_status check_all(risq_context *context, live_engine *engine, const arrivals *batch)
{
    for (int64_t i = 0; i < batch->count && has_windows(engine); i++)
        TRY(locate_arrival(context, index_check(context, &engine->index, arrival(batch, i)), batch,
                           i));
    return RISQ_OK;
}

static risq_status peek_at(risq_context *context, live_engine *engine, const arrivals *batch,
                           int64_t record, int64_t *features)
{
    TRY(report_if_due(context));
    int64_t width = engine->design.features->count;
    risq_status status =
        index_peek(context, &engine->index, arrival(batch, record), batch->width, features != NULL);
    TRY(locate_arrival(context, status, batch, record));
    if (features)
        memcpy(features + record * width, engine->index.row.features,
               (size_t)width * sizeof *features);
    return RISQ_OK;
}

risq_status engine_offer(risq_context *context, live_engine *engine, const arrivals *batch,
                         int64_t *features)
{
    TRY(engine_prepare(context, engine));
    if (batch->count > 1)
        TRY(check_all(context, engine, batch));
    TRY(admit(context, engine, batch));
    /* Stopping half way costs a rebuilding of the index, so a call may go a quarter over. */
    int64_t allowed = MAX(engine_bytes(engine), engine->memory_limit);
    for (int64_t i = 0; i < batch->count; i++) {
        if (engine_bytes(engine) - allowed > engine->memory_limit / 4)
            return fail_at_limit(context, engine);
        if (i % HISTORY_PIECE == HISTORY_PIECE - 1)
            TRY(report_progress(context, "events", i, batch->count));
        TRY(peek_at(context, engine, batch, i, features));
        if (has_windows(engine))
            TRY(index_take(context, &engine->index));
    }
    return RISQ_OK;
}

risq_status engine_offer_to_card(risq_context *context, live_engine *engine, card_job job,
                                 const risq_frame **features)
{
    if (!engine_can_use_card(engine))
        return FAIL(context, RISQ_INVALID,
                    "a card needs every event that a window with over=all or a number of rows can "
                    "reach, and this state was made to keep only totals. Start it with device "
                    "\"cuda\", or score with \"cpu\" or \"auto\".");
    TRY(admit(context, engine, job.batch));
    return compute_on_card(context, &engine->design, &engine->log, &engine->mirror, job, features);
}

static void keep(live_engine *engine, const arrivals *batch, int64_t first, int64_t count)
{
    engine->kept += count;
    if (!are_events(batch))
        engine->source_rows += count;
    else if (has_windows(engine) && count > 0)
        engine->times = timing_after(engine->times, arrival(batch, first + count - 1)[TIME_FIELD]);
}

risq_status engine_conclude(live_engine *engine, const arrivals *batch, risq_status status)
{
    if (status == RISQ_OK) {
        keep(engine, batch, 0, batch->count);
        if (has_windows(engine) && batch->count > 0)
            let_go(engine);
    } else if (has_windows(engine)) {
        engine->index.is_spoiled |= engine->index.end > engine->kept;
        log_truncate(&engine->log, engine->kept);
        index_mend(&engine->index);
    }
    return status;
}

risq_status engine_peek(risq_context *context, live_engine *engine, const arrivals *batch,
                        int64_t *features)
{
    TRY(engine_prepare(context, engine));
    if (has_windows(engine))
        TRY(timing_admit(context, &engine->times, batch, false));
    for (int64_t i = 0; i < batch->count; i++)
        TRY(peek_at(context, engine, batch, i, features));
    return RISQ_OK;
}

risq_status engine_read_history(risq_context *context, live_engine *engine, int32_t table,
                                const risq_frame *history, arrivals **read)
{
    const field_list *list = &engine->design.tables[table];
    if (!has_windows(engine) || history->rows == 0)
        return arrivals_create(context, list, history->rows, list->logged, read);
    TRY(read_table(context, list, history, list->logged, true, read));
    if (table == EVENTS_TABLE && list->id != NO_FIELD &&
        !frame_find(history, list->fields[list->id].name))
        warn(context, "the history has no column \"%.200s\", so no report can reach its events",
             list->fields[list->id].name);
    return check_all(context, engine, *read);
}

/* The histories of all tables, on their way into the log in one order of time. */
typedef struct merge {
    arrivals *const *histories;
    int64_t *taken; /* of each */
    int32_t count;
} merge;

static duration next_time(const merge *m, int32_t table)
{
    const arrivals *history = m->histories[table];
    return history && m->taken[table] < history->count
               ? arrival(history, m->taken[table])[TIME_FIELD]
               : FOREVER;
}

/* Logs up to `*left` rows of the table that is next, for as long as it is. */
static risq_status log_next_run(risq_context *context, live_engine *engine, const merge *m,
                                int64_t *left)
{
    int32_t table = 0;
    duration until = FOREVER - 1;
    for (int32_t other = 1; other < m->count; other++) {
        until = MIN(until, MAX(next_time(m, table), next_time(m, other)));
        table = next_time(m, other) < next_time(m, table) ? other : table;
    }
    int64_t first = m->taken[table];
    for (; *left > 0 && next_time(m, table) <= until; --*left)
        m->taken[table]++;
    TRY(log_append(context, &engine->log, m->histories[table], first, m->taken[table] - first));
    keep(engine, m->histories[table], first, m->taken[table] - first);
    return RISQ_OK;
}

/* Up to the history's last event, a source's rows can move time on too, since that event will. */
static void pass_time(live_engine *engine, const arrivals *events)
{
    int64_t reached = log_record(&engine->log, engine->log.end - 1)[TIME_FIELD];
    if (events && events->count > 0)
        engine->times = timing_after(engine->times,
                                     MIN(reached, arrival(events, events->count - 1)[TIME_FIELD]));
    let_go(engine);
}

/* In pieces, so that what no window reaches goes as it comes. */
risq_status engine_warm(risq_context *context, live_engine *engine, arrivals *const *histories)
{
    merge m = {histories, .count = engine->design.table_count};
    int64_t rows = 0;
    for (int32_t table = 0; table < m.count; table++)
        rows += histories[table] ? histories[table]->count : 0;
    if (!has_windows(engine)) {
        engine->kept = rows;
        return RISQ_OK;
    }
    TRY(HOST_SCRATCH(context, m.taken, m.count));
    while (engine->kept < rows) {
        TRY(report_progress(context, "history", engine->kept, rows));
        for (int64_t left = MIN(HISTORY_PIECE, rows - engine->kept); left > 0;)
            TRY(log_next_run(context, engine, &m, &left));
        pass_time(engine, histories[EVENTS_TABLE]);
        if (engine->index.plan.is_unbounded || engine->kept == rows)
            TRY(prepare_within(context, engine, engine->memory_limit));
        if (engine_bytes(engine) > engine->memory_limit)
            return fail_at_limit(context, engine);
    }
    warn_if_ahead(context, &engine->times);
    return RISQ_OK;
}
