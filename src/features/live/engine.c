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
                          const live_field *inputs, const char *id, const bool *are_categories,
                          live_engine **created)
{
    live_engine *engine;
    TRY(NEW_OBJECT(context, engine));
    engine->base.finalize = free_engine;
    engine->design = (live_design){features, .are_categories = are_categories};
    engine->times.latest = engine->times.floor = NO_TIME;
    engine->keeps_rows = asks_for_card(context);
    /* A card that cannot be had is better known now than at the first table. */
    if (engine->keeps_rows) {
        TRY(use_device(context, MAX(context->requested, 0)));
        TRY(use_device(context, RISQ_HOST));
    }
    log_start(&engine->log, &engine->design.fields, 0);
    scope_mark mark = scope_open(context);
    risq_status status = complete_design(context, inputs, id, &engine->design);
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
    TRY(timing_admit(context, &engine->times, batch, true));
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
    if (has_windows(engine) && count > 0) {
        engine->times = timing_after(engine->times, arrival(batch, first + count - 1)[TIME_FIELD]);
        let_go(engine);
    }
}

risq_status engine_conclude(live_engine *engine, const arrivals *batch, risq_status status)
{
    if (status == RISQ_OK) {
        keep(engine, batch, 0, batch->count);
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

/* In pieces, so that what no window reaches goes as it comes. */
risq_status engine_warm(risq_context *context, live_engine *engine, const risq_frame *history)
{
    arrivals *batch;
    if (!has_windows(engine) || history->rows == 0) {
        engine->kept += history->rows;
        return RISQ_OK;
    }
    TRY(read_table(context, &engine->design.fields, history, engine->design.fields.logged, true,
                   &batch));
    TRY(check_all(context, engine, batch));
    for (int64_t first = 0; first < batch->count; first += HISTORY_PIECE) {
        int64_t count = MIN(HISTORY_PIECE, batch->count - first);
        TRY(report_progress(context, "history", first, batch->count));
        TRY(log_append(context, &engine->log, batch, first, count));
        keep(engine, batch, first, count);
        if (engine->index.plan.is_unbounded || first + count == batch->count)
            TRY(prepare_within(context, engine, engine->memory_limit));
        if (engine_bytes(engine) > engine->memory_limit)
            return fail_at_limit(context, engine);
    }
    warn_if_ahead(context, &engine->times);
    const field_list *list = &engine->design.fields;
    if (list->id != NO_FIELD && !frame_find(history, list->fields[list->id].name))
        warn(context, "the history has no column \"%.200s\", so no report can reach its events",
             list->fields[list->id].name);
    return RISQ_OK;
}
