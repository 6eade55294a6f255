#include "features/live/live.h"

#include "features/live/design.h"
#include "features/live/repair.h"

enum { HISTORY_PIECE = 1 << 16 };

/* A thorough sweep looks at no more than this many keys for each row that has left the log. */
enum { SWEPT_KEYS_A_ROW = 64 };

static void free_live(void *self)
{
    live_features *live = self;
    index_free(&live->index);
    log_free(&live->log);
    release(live->mirror.records);
}

risq_status live_create(risq_context *context, const risq_features *features,
                        const live_field *inputs, const char *id, const bool *are_categories,
                        live_features **created)
{
    live_features *live;
    TRY(NEW_OBJECT(context, live));
    live->base.finalize = free_live;
    live->design = (live_design){features, .are_categories = are_categories};
    live->times.latest = live->times.floor = NO_TIME;
    live->keeps_rows = context->requested == DEVICE_ANY_CARD || context->requested > RISQ_HOST;
    if (live->keeps_rows) { /* a card that cannot be had is better known now than at the first table
                             */
        TRY(use_device(context, MAX(context->requested, 0)));
        TRY(use_device(context, RISQ_HOST));
    }
    log_start(&live->log, &live->design.fields, 0);
    scope_mark mark = scope_open(context);
    risq_status status = complete_design(context, inputs, id, &live->design);
    if (status == RISQ_OK)
        status = index_start(context, &live->design, &live->log, &live->index);
    scope_hand_to(context, mark, live);
    *created = live;
    return status;
}

static bool has_windows(const live_features *live)
{
    return live->index.plan.stage_count > 0;
}

bool live_can_use_card(const live_features *live)
{
    return !live->index.plan.is_unbounded || (live->keeps_rows && live->log.first == 0);
}

int64_t live_bytes(const live_features *live)
{
    return live->log.memory.bytes + live->index.memory.bytes +
           text_pool_bytes(live->design.fields.texts);
}

/* The index settles rows only up to where it has read, unless none are kept or folded: then a row
 * beyond every window need never be read at all. */
static void let_go(live_features *live)
{
    live_index *index = &live->index;
    bool is_unbounded = index->plan.is_unbounded;
    index_mend(index);
    if (!is_unbounded || index->end == live->log.end)
        index_advance(index, live->times.floor);
    if (!is_unbounded || !live_can_use_card(live))
        log_drop_before(&live->log, horizon_of(index->floor, index->plan.memory));
}

static risq_status prepare_within(risq_context *context, live_features *live, int64_t most_bytes)
{
    if (live->index.is_spoiled || live->index.end < live->log.end) {
        TRY(index_catch_up(context, &live->index, most_bytes));
        let_go(live);
    }
    TRY(log_index_ids(context, &live->log));
    return index_sweep(context, &live->index, false);
}

risq_status live_prepare(risq_context *context, live_features *live)
{
    return prepare_within(context, live, INT64_MAX);
}

static risq_status fail_at_limit(risq_context *context, const live_features *live)
{
    const double mebibyte = 1 << 20;
    return FAIL(context, RISQ_OUT_OF_MEMORY,
                "the live state has reached its memory_limit of %.1f MiB, with %lld keys and %lld "
                "events held. Raise the limit, send fewer events at once, or %s.",
                (double)live->memory_limit / mebibyte, (long long)index_keys(&live->index),
                (long long)(live->log.end - live->log.first),
                live->index.plan.is_unbounded
                    ? "give windows a duration: over=all and numbers of rows keep every key"
                    : "shorten the windows or the lateness");
}

/* Else a burst that reached the limit would stop time, and nothing would ever leave. */
static bool makes_own_room(const live_features *live, const arrivals *batch)
{
    const event_log *log = &live->log;
    if (live->index.plan.is_unbounded || log->end - log->first < batch->count)
        return false;
    timing after = timing_after(live->times, arrival(batch, batch->count - 1)[TIME_FIELD]);
    return log_record(log, log->first + batch->count - 1)[TIME_FIELD] <
           horizon_of(after.floor, live->index.plan.memory);
}

/* The usual sweep moves only with events, so it would never reach the idle keys that keep them out.
 */
static risq_status check_room(risq_context *context, live_features *live, const arrivals *batch)
{
    int64_t room =
        live->memory_limit - batch->count * live->design.fields.logged * (int64_t)sizeof(int64_t);
    if (live_bytes(live) <= room || makes_own_room(live, batch))
        return RISQ_OK;
    if (live->log.first - live->swept_from > index_keys(&live->index) / SWEPT_KEYS_A_ROW) {
        TRY(index_sweep(context, &live->index, true));
        live->swept_from = live->log.first;
    }
    return live_bytes(live) <= room ? RISQ_OK : fail_at_limit(context, live);
}

static risq_status admit(risq_context *context, live_features *live, const arrivals *batch)
{
    if (!has_windows(live) || batch->count == 0)
        return RISQ_OK;
    TRY(timing_admit(context, &live->times, batch));
    TRY(check_room(context, live, batch));
    return log_append(context, &live->log, batch, 0, batch->count);
}

/* Taking a row back out of the index costs as much as building it, so look at them all first. */
static risq_status check_all(risq_context *context, live_features *live, const arrivals *batch)
{
    for (int64_t i = 0; i < batch->count && has_windows(live); i++)
        TRY(locate_arrival(context, index_check(context, &live->index, arrival(batch, i)), batch,
                           i));
    return RISQ_OK;
}

static risq_status peek_at(risq_context *context, live_features *live, const arrivals *batch,
                           int64_t record, int64_t *features)
{
    int64_t width = live->design.features->count;
    risq_status status =
        index_peek(context, &live->index, arrival(batch, record), batch->width, features != NULL);
    TRY(locate_arrival(context, status, batch, record));
    if (features)
        memcpy(features + record * width, live->index.row.features,
               (size_t)width * sizeof *features);
    return RISQ_OK;
}

risq_status live_offer(risq_context *context, live_features *live, const arrivals *batch,
                       int64_t *features)
{
    TRY(live_prepare(context, live));
    if (batch->count > 1)
        TRY(check_all(context, live, batch));
    TRY(admit(context, live, batch));
    /* Stopping half way costs a rebuilding of the index, so a call may go a quarter over. */
    int64_t allowed = MAX(live_bytes(live), live->memory_limit);
    for (int64_t i = 0; i < batch->count; i++) {
        if (live_bytes(live) - allowed > live->memory_limit / 4)
            return fail_at_limit(context, live);
        if (i % HISTORY_PIECE == HISTORY_PIECE - 1)
            TRY(report_progress(context, "events", i, batch->count));
        TRY(peek_at(context, live, batch, i, features));
        if (has_windows(live))
            TRY(index_take(context, &live->index));
    }
    return RISQ_OK;
}

risq_status live_offer_to_card(risq_context *context, live_features *live, card_job job,
                               const risq_frame **features)
{
    if (!live_can_use_card(live))
        return FAIL(context, RISQ_INVALID,
                    "a card needs every event that a window with over=all or a number of rows can "
                    "reach, and this state was made to keep only totals. Start it with device "
                    "\"cuda\", or score with \"cpu\" or \"auto\".");
    TRY(admit(context, live, job.batch));
    return compute_on_card(context, &live->design, &live->log, &live->mirror, job, features);
}

static void keep(live_features *live, const arrivals *batch, int64_t first, int64_t count)
{
    live->kept += count;
    if (has_windows(live) && count > 0) {
        live->times = timing_after(live->times, arrival(batch, first + count - 1)[TIME_FIELD]);
        let_go(live);
    }
}

risq_status live_conclude(live_features *live, const arrivals *batch, risq_status status)
{
    if (status == RISQ_OK) {
        keep(live, batch, 0, batch->count);
    } else if (has_windows(live)) {
        live->index.is_spoiled |= live->index.end > live->kept;
        log_truncate(&live->log, live->kept);
        index_mend(&live->index);
    }
    return status;
}

risq_status live_peek(risq_context *context, live_features *live, const arrivals *batch,
                      int64_t *features)
{
    TRY(live_prepare(context, live));
    if (has_windows(live))
        TRY(timing_admit(context, &live->times, batch));
    for (int64_t i = 0; i < batch->count; i++)
        TRY(peek_at(context, live, batch, i, features));
    return RISQ_OK;
}

/* In pieces, so that what no window reaches goes as it comes. */
risq_status live_warm(risq_context *context, live_features *live, const risq_frame *history)
{
    arrivals *batch;
    if (!has_windows(live) || history->rows == 0) {
        live->kept += history->rows;
        return RISQ_OK;
    }
    TRY(read_table(context, &live->design.fields, history, live->design.fields.logged, true,
                   &batch));
    TRY(check_all(context, live, batch));
    for (int64_t first = 0; first < batch->count; first += HISTORY_PIECE) {
        int64_t count = MIN(HISTORY_PIECE, batch->count - first);
        TRY(report_progress(context, "history", first, batch->count));
        TRY(log_append(context, &live->log, batch, first, count));
        keep(live, batch, first, count);
        if (live->index.plan.is_unbounded || first + count == batch->count)
            TRY(prepare_within(context, live, live->memory_limit));
        if (live_bytes(live) > live->memory_limit)
            return fail_at_limit(context, live);
    }
    warn_if_ahead(context, &live->times);
    const field_list *list = &live->design.fields;
    if (list->id != NO_FIELD && !frame_find(history, list->fields[list->id].name))
        warn(context, "the history has no column \"%.200s\", so no report can reach its events",
             list->fields[list->id].name);
    return RISQ_OK;
}

/* -1 if no window can see the event any more. */
static int64_t reported_row(const live_features *live, const arrivals *reports, int64_t report)
{
    int64_t row = log_find_id(&live->log, arrival(reports, report)[live->design.fields.id]);
    int64_t horizon = horizon_of(live->times.floor, live->index.plan.memory);
    return row >= 0 && log_record(&live->log, row)[TIME_FIELD] >= horizon ? row : -1;
}

/* Counts in `done` the reports that are in the log. */
static risq_status apply_reports(risq_context *context, live_features *live,
                                 const arrivals *reports, const int64_t *rows, int64_t *done)
{
    while (*done < reports->count) {
        int64_t report = (*done)++, row = rows[report];
        if (row < 0)
            continue;
        log_exchange(&live->log, row, reports, report);
        TRY(locate_arrival(context, index_check(context, &live->index, log_record(&live->log, row)),
                           reports, report));
    }
    return repair_after_reports(context, &live->index, rows, reports->count);
}

risq_status live_report(risq_context *context, live_features *live, const arrivals *reports,
                        bool *were_held)
{
    int64_t *rows, done = 0;
    index_mend(&live->index);
    TRY(log_index_ids(context, &live->log));
    TRY(HOST_SCRATCH(context, rows, reports->count));
    for (int64_t i = 0; i < reports->count; i++)
        rows[i] = live->design.fields.id == NO_FIELD ? -1 : reported_row(live, reports, i);
    risq_status status = apply_reports(context, live, reports, rows, &done);
    while (status != RISQ_OK && done-- > 0)
        if (rows[done] >= 0)
            log_exchange(&live->log, rows[done], reports, done);
    for (int64_t i = 0; i < reports->count && were_held && status == RISQ_OK; i++)
        were_held[i] = rows[i] >= 0;
    return status;
}
