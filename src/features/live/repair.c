/* A row is *stale* if what a ledger holds for it may no longer be what it would compute. Stage by
 * stage, each stale row is computed again. Where a ledger changes and a later stage reads its
 * windows, the later rows of that key become stale too. Without windows of windows, only the
 * reported rows are ever stale. */
#include "features/live/repair.h"

#include <stdlib.h>

typedef struct repair {
    risq_context *context;
    live_index *index;
    stamp *stale;
    int64_t count;
} repair;

static risq_status add_stale(repair *r, stamp at)
{
    TRY(GROW_ARRAY(r->context, scope_owner(r->context), r->stale, r->count));
    r->stale[r->count++] = at;
    return RISQ_OK;
}

/* A pass goes in order of time, so the first change under a key lists all that the others would. */
static risq_status list_later_rows(repair *r, const live_ledger *changed, const int64_t *key,
                                   stamp at)
{
    if (!changed->is_read)
        return RISQ_OK;
    const live_ledger *roll = &r->index->plan.ledgers[changed->roll];
    track *rows = ledger_track(&r->index->ledgers[changed->roll], key);
    if (!rows || rows->pass == r->index->passes || at.time + roll->least_delay > INT64_MAX)
        return RISQ_OK;
    rows->pass = r->index->passes;
    stamp first = {(int64_t)(at.time + roll->least_delay), roll->least_delay ? 0 : at.row + 1};
    for (int32_t position = track_find(roll, rows, first); position < rows->end; position++)
        TRY(add_stale(r, entry_at(roll, rows, position)->at));
    return RISQ_OK;
}

static risq_status reconcile(repair *r, ledger_state *state, stamp at)
{
    const live_ledger *ledger = state->kind.ledger;
    track *rows;
    int32_t position = 0;
    const int64_t *old_key = ledger_locate(state, at, &rows, &position);
    bool belongs = state->has_key && state->is_kept;
    if (old_key && belongs && words_agree(old_key, state->key, ledger->key_count)) {
        if (words_agree(entry_at(ledger, rows, position)->arguments, state->arguments,
                        ledger->argument_count))
            return RISQ_OK;
        TRY(track_make_room(r->context, &state->kind, rows, 1));
        track_replace(&state->kind, rows, track_find(ledger, rows, at), state->arguments);
        return list_later_rows(r, ledger, state->key, at);
    }
    if (old_key) {
        track_erase(&state->kind, rows, position);
        TRY(list_later_rows(r, ledger, old_key, at));
    }
    TRY(ledger_insert(r->context, state, at));
    return belongs ? list_later_rows(r, ledger, state->key, at) : RISQ_OK;
}

static void sort_stale(repair *r)
{
    qsort(r->stale, (size_t)r->count, sizeof *r->stale, compare_stamps);
    int64_t count = 1;
    for (int64_t i = 1; i < r->count; i++)
        if (r->stale[i].row != r->stale[count - 1].row)
            r->stale[count++] = r->stale[i];
    r->count = count;
}

static risq_status run_pass(repair *r, int32_t stage)
{
    live_index *index = r->index;
    const event_log *log = index->log;
    sort_stale(r);
    index->passes++;
    for (int64_t i = 0, count = r->count; i < count; i++) {
        stamp at = r->stale[i];
        /* While the log is read again, a roll still lists the settled rows that are yet to come. */
        if (at.row < log->first || at.row >= index->end)
            continue;
        evaluator_load(&index->row, log_record(log, at.row), log->fields->logged);
        index_evaluate(index, at, stage);
        for (int32_t s = 0; s < index->plan.ledger_count; s++)
            if (index->plan.ledgers[s].stage == stage && at.time >= index->ledgers[s].horizon)
                TRY(reconcile(r, &index->ledgers[s], at));
    }
    return RISQ_OK;
}

static risq_status run_passes(repair *r, int32_t first_stage, scope_mark mark)
{
    for (int32_t stage = first_stage; stage < r->index->plan.stage_count && r->count > 0; stage++)
        TRY(run_pass(r, stage));
    scope_close(r->context, mark);
    return RISQ_OK;
}

risq_status repair_after_insert(risq_context *context, live_index *index, stamp at)
{
    scope_mark mark = scope_open(context);
    repair r = {.context = context, .index = index};
    index->passes++;
    for (int32_t s = 0; s < index->plan.ledger_count; s++) {
        const ledger_state *state = &index->ledgers[s];
        if (state->has_key && state->is_kept)
            TRY(list_later_rows(&r, state->kind.ledger, state->key, at));
    }
    return run_passes(&r, 1, mark);
}

risq_status repair_after_reports(risq_context *context, live_index *index, const int64_t *rows,
                                 int64_t count)
{
    scope_mark mark = scope_open(context);
    repair r = {.context = context, .index = index};
    for (int64_t i = 0; i < count; i++)
        if (rows[i] >= 0 && rows[i] < index->end)
            TRY(add_stale(&r, (stamp){log_record(index->log, rows[i])[TIME_FIELD], rows[i]}));
    index->is_spoiled = true;
    TRY(run_passes(&r, 0, mark));
    index->is_spoiled = false;
    return RISQ_OK;
}
