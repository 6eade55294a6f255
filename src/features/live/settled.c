#include "features/live/settled.h"

#include "features/live/saved_totals.h"

static void write_track(word_writer *out, const ledger_state *state, track *rows)
{
    const live_ledger *ledger = state->kind.ledger;
    int32_t count = track_find(ledger, rows, (stamp){state->horizon, 0}) - rows->head;
    write_word(out, rows->folded);
    write_word(out, count);
    if (count > 0)
        write_words(out, entry_at(ledger, rows, rows->head), count * entry_words(ledger));
    for (int32_t view = 0; view < ledger->view_count; view++) {
        if (!ledger->views[view].is_all)
            continue;
        span was = *span_of(rows, view);
        track_slide(ledger, rows, view, (span){rows->head, rows->head});
        for (int32_t i = 0; i < ledger->total_count; i++)
            if (ledger->totals[i].view == view)
                write_total(out, ledger, rows, &ledger->totals[i]);
        track_slide(ledger, rows, view, was);
    }
}

static bool has_settled(const ledger_state *state)
{
    return state->kind.ledger->is_unbounded && state->kind.ledger->memory < FOREVER;
}

static void write_ledgers(word_writer *out, live_index *index)
{
    for (int32_t s = 0; s < index->plan.ledger_count; s++) {
        const ledger_state *state = &index->ledgers[s];
        if (!has_settled(state))
            continue;
        write_word(out, state->tracks.count);
        for (int64_t place = 0; place < state->tracks.capacity; place++) {
            const int64_t *key;
            track *rows = ledger_track_at(state, place, &key);
            if (rows) {
                track_settle(&state->kind, rows, state->horizon);
                write_words(out, key, state->kind.ledger->key_count);
                write_track(out, state, rows);
            }
        }
    }
}

risq_status put_settled(risq_context *context, live_index *index, archive *stored)
{
    word_writer counted = {0}, out = {0};
    write_ledgers(&counted, index);
    TRY(archive_reserve(context, stored, "settled", ARCHIVE_INT64, &out.words, counted.count));
    write_ledgers(&out, index);
    return RISQ_OK;
}

static risq_status read_entries(word_reader *in, ledger_state *state, track *rows, int64_t end_row)
{
    const live_ledger *ledger = state->kind.ledger;
    int64_t count;
    TRY(read_count(in, ledger->most_rows, &count));
    for (int64_t i = 0; i < count; i++) {
        stamp at;
        TRY(read_words(in, &at, sizeof at / sizeof(int64_t)));
        if (at.time >= state->horizon || at.row < 0 || at.row >= end_row)
            return fail_impossible(in);
        for (int32_t a = 0; a < ledger->argument_count; a++)
            TRY(read_typed(in, ledger->arguments[a].type, &state->arguments[a]));
        TRY(track_make_room(in->context, &state->kind, rows, 1));
        track_insert(&state->kind, rows, at, state->arguments);
    }
    return RISQ_OK;
}

static risq_status read_track(word_reader *in, ledger_state *state, int64_t end_row)
{
    const live_ledger *ledger = state->kind.ledger;
    track *rows;
    int64_t folded;
    for (int32_t i = 0; i < ledger->key_count; i++)
        TRY(read_key(in, ledger->keys[i].type, &state->key[i]));
    if (ledger_track(state, state->key))
        return fail_impossible(in);
    TRY(ledger_open(in->context, state, INT64_MIN, &rows));
    TRY(read_count(in, MIN(end_row, INT32_MAX - 1), &folded));
    rows->folded = (int32_t)folded;
    TRY(read_entries(in, state, rows, end_row));
    for (int32_t view = 0; view < ledger->view_count; view++)
        for (int32_t i = 0; i < ledger->total_count && ledger->views[view].is_all; i++)
            if (ledger->totals[i].view == view)
                TRY(read_total(in, &state->kind, rows, &ledger->totals[i]));
    return RISQ_OK;
}

risq_status get_settled(risq_context *context, const archive *stored, const saved_texts *texts,
                        live_index *index)
{
    word_reader in = {context, texts, .left = ANY_COUNT};
    TRY(archive_get(context, stored, "settled", ARCHIVE_INT64, &in.words, &in.left));
    for (int32_t s = 0; s < index->plan.ledger_count; s++) {
        ledger_state *state = &index->ledgers[s];
        int64_t keys = 0;
        if (has_settled(state))
            TRY(read_count(&in, in.left, &keys));
        TRY(table_make_room(context, &index->memory, &state->tracks, keys));
        while (keys-- > 0)
            TRY(read_track(&in, state, index->log->end));
    }
    return in.left == 0 ? RISQ_OK : fail_impossible(&in);
}
