#include "features/live/settled.h"

risq_status restore_word(risq_context *context, const saved_texts *texts, int64_t saved,
                         risq_type type, int64_t *word)
{
    if (word_is_text(saved, type)) {
        int64_t slot = saved - FIRST_TEXT_WORD;
        if (slot >= texts->count || texts->words[slot] == NULL_WORD)
            return FAIL(context, RISQ_INVALID, "it refers to a text that it does not have");
        saved = texts->words[slot];
    }
    *word = saved;
    return RISQ_OK;
}

/* With no `words`, it only counts. */
typedef struct writer {
    int64_t *words;
    int64_t count;
} writer;

static void write_words(writer *out, const void *words, int64_t count)
{
    if (out->words)
        memcpy(out->words + out->count, words, (size_t)count * sizeof(int64_t));
    out->count += count;
}

static void write_word(writer *out, int64_t word)
{
    write_words(out, &word, 1);
}

/* Its view covers no entry, so it holds only what has been folded. */
static void write_total(writer *out, const live_ledger *ledger, track *rows,
                        const live_total *total)
{
    const void *state = total_of(ledger, rows, total);
    if (total->kind == TOTAL_LEAST || total->kind == TOTAL_GREATEST)
        write_words(out, &((const running_extreme *)state)->folded, 1);
    else
        write_words(out, state, total_words(total->kind));
    if (total->kind != TOTAL_DISTINCT)
        return;
    const word_table *values = set_of(ledger, rows, total->shared);
    for (int64_t place = 0; place < values->capacity; place++)
        if (table_at(values, place) && table_at(values, place)[total->column] > 0)
            write_word(out, table_at(values, place)[SET_VALUE]);
}

static void write_track(writer *out, const ledger_state *state, track *rows)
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

static void write_ledgers(writer *out, live_index *index)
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
    writer counted = {0}, out = {0};
    write_ledgers(&counted, index);
    TRY(archive_reserve(context, stored, "settled", ARCHIVE_INT64, &out.words, counted.count));
    write_ledgers(&out, index);
    return RISQ_OK;
}

typedef struct reader {
    risq_context *context;
    const saved_texts *texts;
    const int64_t *words;
    int64_t left;
} reader;

static risq_status fail_impossible(const reader *in)
{
    return FAIL(in->context, RISQ_INVALID, "the state of its keys is impossible");
}

static risq_status read_words(reader *in, void *words, int64_t count)
{
    if (in->left < count)
        return fail_impossible(in);
    memcpy(words, in->words, (size_t)count * sizeof(int64_t));
    in->words += count;
    in->left -= count;
    return RISQ_OK;
}

static risq_status read_count(reader *in, int64_t most, int64_t *count)
{
    TRY(read_words(in, count, 1));
    return *count >= 0 && *count <= most ? RISQ_OK : fail_impossible(in);
}

static risq_status read_typed(reader *in, risq_type type, int64_t *word)
{
    TRY(read_words(in, word, 1));
    return restore_word(in->context, in->texts, *word, type, word);
}

static risq_status read_key(reader *in, risq_type type, int64_t *key)
{
    TRY(read_typed(in, type, key));
    return *key == NULL_WORD ? fail_impossible(in) : RISQ_OK;
}

static risq_status read_values(reader *in, const track_kind *kind, track *rows,
                               const live_total *total, int64_t count)
{
    word_table *values = set_of(kind->ledger, rows, total->shared);
    TRY(table_make_room(in->context, kind->memory, values, MIN(count, in->left)));
    for (int64_t i = 0; i < count; i++) {
        int64_t key;
        TRY(read_key(in, kind->ledger->arguments[total->argument].type, &key));
        if (track_add_value(kind, rows, total->shared, key)[total->column]++ > 0)
            return fail_impossible(in);
    }
    return RISQ_OK;
}

static bool is_within(int32_t count, int32_t most)
{
    return count >= 0 && count <= most;
}

static risq_status read_total(reader *in, const track_kind *kind, track *rows,
                              const live_total *total)
{
    void *state = total_of(kind->ledger, rows, total);
    if (total->kind == TOTAL_COUNT || total->kind == TOTAL_DISTINCT) {
        TRY(read_count(in, rows->folded, state));
        return total->kind == TOTAL_COUNT ? RISQ_OK
                                          : read_values(in, kind, rows, total, *(int64_t *)state);
    }
    if (total->kind == TOTAL_MOMENTS) {
        const moments *sums = state;
        TRY(read_words(in, state, total_words(total->kind)));
        bool adds_up = is_within(sums->count, rows->folded) &&
                       is_within(sums->plus_infinities, sums->count) &&
                       is_within(sums->minus_infinities, sums->count);
        return adds_up ? RISQ_OK : fail_impossible(in);
    }
    running_extreme *running = state;
    TRY(read_words(in, &running->folded, 1));
    running->extreme = running->folded;
    return RISQ_OK;
}

static risq_status read_entries(reader *in, ledger_state *state, track *rows, int64_t end_row)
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

static risq_status read_track(reader *in, ledger_state *state, int64_t end_row)
{
    const live_ledger *ledger = state->kind.ledger;
    track *rows;
    int64_t folded;
    for (int32_t i = 0; i < ledger->key_count; i++)
        TRY(read_key(in, ledger->keys[i].type, &state->key[i]));
    if (ledger_track(state, state->key))
        return fail_impossible(in);
    TRY(ledger_open(in->context, state, INT64_MIN, &rows));
    TRY(read_count(in, INT32_MAX - 1, &folded));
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
    reader in = {context, texts, .left = ANY_COUNT};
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
