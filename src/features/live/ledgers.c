#include "features/live/ledgers.h"

#include "features/live/answers.h"

/* After a record's key. */
enum { TRACK_LATEST, TRACK_ADDRESS, TRACK_WIDTH };
enum { PLACED_ROW, PLACED_TIME, PLACED_KEY };

/* The latest time of a key that stays, once the sweep has settled all its rows. */
#define AT_REST INT64_MAX

risq_status ledger_start(risq_context *context, track_kind kind, ledger_state *state)
{
    int32_t width = MAX(kind.ledger->key_count, 1); /* with no `by`, the key is 0 */
    *state = (ledger_state){kind,
                            {.key_width = width, .width = width + TRACK_WIDTH},
                            {.key_width = 1, .width = PLACED_KEY + width},
                            .horizon = INT64_MIN};
    TRY(HOST_SCRATCH(context, state->key, width));
    state->asked = state->key;
    if (kind.ledger->asked)
        TRY(HOST_SCRATCH(context, state->asked, width));
    TRY(HOST_SCRATCH(context, state->arguments, kind.ledger->argument_count));
    return track_create(context, &kind, &state->empty);
}

static int64_t *value_of(const ledger_state *state, int64_t *record)
{
    return record + state->tracks.key_width;
}

static track *track_of(const ledger_state *state, int64_t *record)
{
    track *rows = NULL;
    if (record)
        memcpy(&rows, &value_of(state, record)[TRACK_ADDRESS], sizeof rows);
    return rows;
}

track *ledger_track(const ledger_state *state, const int64_t *key)
{
    return track_of(state, table_find(&state->tracks, key));
}

track *ledger_track_at(const ledger_state *state, int64_t place, const int64_t **key)
{
    int64_t *record = table_at(&state->tracks, place);
    *key = record;
    return track_of(state, record);
}

void ledger_free(ledger_state *state)
{
    const int64_t *key;
    for (int64_t place = 0; place < state->tracks.capacity; place++)
        if (table_at(&state->tracks, place))
            track_free(&state->kind, ledger_track_at(state, place, &key));
    if (state->empty)
        track_free(&state->kind, state->empty);
    table_free(state->kind.memory, &state->tracks);
    table_free(state->kind.memory, &state->placed);
}

/* False if any part is null. */
static bool read_key(const operand *parts, int32_t count, const int64_t *values, int64_t *key)
{
    bool is_whole = true;
    for (int32_t i = 0; i < count; i++) {
        key[i] = word_as_key(operand_word(&parts[i], values), parts[i].type);
        is_whole &= key[i] != NULL_WORD;
    }
    return is_whole;
}

void ledger_read(ledger_state *state, const int64_t *values)
{
    const live_ledger *ledger = state->kind.ledger;
    state->has_key = read_key(ledger->keys, ledger->key_count, values, state->key);
    state->has_asked = ledger->asked
                           ? read_key(ledger->asked, ledger->key_count, values, state->asked)
                           : state->has_key;
    for (int32_t i = 0; i < ledger->argument_count; i++)
        state->arguments[i] = operand_word(&ledger->arguments[i], values);
    state->is_kept = ledger->where.node == NO_OPERAND ||
                     fabs(word_as_real(values[ledger->where.node], ledger->where.type)) > 0;
}

static value_class class_of(const ledger_state *state, int32_t argument)
{
    return fixed_of_word(state->arguments[argument], state->kind.ledger->arguments[argument].type)
        .kind;
}

/* A pair leaves out a value whose other half is null. */
static int32_t find_window_summing(const ledger_state *state, int32_t argument)
{
    const live_ledger *ledger = state->kind.ledger;
    for (const live_window *window = ledger->windows;
         window < ledger->windows + ledger->window_count; window++) {
        const live_total *total = window->total == NO_TOTAL ? NULL : &ledger->totals[window->total];
        if (total && is_summed(total->kind) &&
            (total->argument == argument || total->second == argument) &&
            class_of(state, total->argument) != VALUE_MISSING &&
            class_of(state, total->second) != VALUE_MISSING)
            return window->node;
    }
    return NO_OPERAND;
}

int32_t ledger_find_too_large(const ledger_state *state)
{
    int32_t window = NO_OPERAND;
    for (int32_t i = 0;
         i < state->kind.ledger->argument_count && state->is_kept && window == NO_OPERAND; i++)
        if (class_of(state, i) == VALUE_TOO_LARGE)
            window = find_window_summing(state, i);
    return window;
}

void ledger_ask(ledger_state *state, stamp at, int64_t *values)
{
    const live_ledger *ledger = state->kind.ledger;
    bool asks_own_key = !ledger->asked || words_agree(state->key, state->asked, ledger->key_count);
    const int64_t *own = state->is_kept && asks_own_key ? state->arguments : NULL;
    track *rows = state->has_asked ? ledger_track(state, state->asked) : NULL;
    if (rows) {
        track_prefetch(ledger, rows, state->arguments);
        slide_views(ledger, rows, at, own);
    }
    if (values && state->has_asked)
        finish_windows(ledger, rows ? rows : state->empty, at.time, own, values);
    for (int32_t i = 0; i < ledger->window_count && values && !state->has_asked; i++)
        values[ledger->windows[i].node] = null_word(ledger->windows[i].type);
}

void ledger_slide_to_ends(const ledger_state *state)
{
    const live_ledger *ledger = state->kind.ledger;
    for (int64_t place = 0; place < state->tracks.capacity; place++) {
        track *rows = track_of(state, table_at(&state->tracks, place));
        if (rows && rows->end > rows->head)
            slide_views(ledger, rows, entry_at(ledger, rows, rows->end - 1)->at, NULL);
    }
}

static risq_status add_key(risq_context *context, ledger_state *state, int64_t **record)
{
    const live_ledger *ledger = state->kind.ledger;
    track *rows;
    TRY(table_make_room(context, state->kind.memory, &state->tracks, 1));
    TRY(track_create(context, &state->kind, &rows));
    *record = table_add(&state->tracks, state->key);
    value_of(state, *record)[TRACK_LATEST] = AT_REST;
    memcpy(&value_of(state, *record)[TRACK_ADDRESS], &rows, sizeof rows);
    for (int32_t i = 0; i < ledger->key_count; i++)
        hold_word(state->kind.texts, state->key[i], ledger->keys[i].type);
    return RISQ_OK;
}

static void remove_key(ledger_state *state, int64_t *record)
{
    const live_ledger *ledger = state->kind.ledger;
    track_free(&state->kind, track_of(state, record));
    for (int32_t i = 0; i < ledger->key_count; i++)
        drop_word(state->kind.texts, record[i], ledger->keys[i].type);
    table_remove(&state->tracks, record);
}

risq_status ledger_open(risq_context *context, ledger_state *state, int64_t time, track **rows)
{
    int64_t *record = table_find(&state->tracks, state->key);
    if (!record)
        TRY(add_key(context, state, &record));
    int64_t *latest = &value_of(state, record)[TRACK_LATEST];
    *latest = *latest == AT_REST ? time : MAX(*latest, time);
    *rows = track_of(state, record);
    track_prefetch(state->kind.ledger, *rows, state->arguments);
    track_settle(&state->kind, *rows, state->horizon);
    return track_make_room(context, &state->kind, *rows, 1);
}

risq_status ledger_insert(risq_context *context, ledger_state *state, stamp at)
{
    if (!state->has_key || !state->is_kept || at.time < state->horizon)
        return RISQ_OK;
    track *rows;
    TRY(ledger_open(context, state, at.time, &rows));
    if (state->kind.ledger->has_moving_keys) {
        TRY(table_make_room(context, state->kind.memory, &state->placed, 1));
        int64_t *record = table_add(&state->placed, &at.row);
        record[PLACED_TIME] = at.time;
        memcpy(record + PLACED_KEY, state->key, (size_t)state->tracks.key_width * sizeof *record);
    }
    track_insert(&state->kind, rows, at, state->arguments);
    return RISQ_OK;
}

const int64_t *ledger_locate(const ledger_state *state, stamp at, track **rows, int32_t *position)
{
    const live_ledger *ledger = state->kind.ledger;
    const int64_t *key = state->has_key ? state->key : NULL;
    if (ledger->has_moving_keys) {
        const int64_t *record = table_find(&state->placed, &at.row);
        key = record ? record + PLACED_KEY : NULL;
    }
    *rows = key ? ledger_track(state, key) : NULL;
    if (!*rows)
        return NULL;
    *position = track_find(ledger, *rows, at);
    return *position < (*rows)->end && entry_at(ledger, *rows, *position)->at.row == at.row ? key
                                                                                            : NULL;
}

static int64_t *record_at_hand(const word_table *table, int64_t *hand)
{
    *hand &= table->capacity - 1;
    return table_at(table, *hand);
}

/* After a removal the hand stays, since another record may have moved in. */
risq_status ledger_sweep(risq_context *context, ledger_state *state, int64_t places)
{
    for (int64_t left = MIN(places, state->placed.capacity); left > 0;) {
        int64_t *record = record_at_hand(&state->placed, &state->placed_hand);
        if (record && record[PLACED_TIME] < state->horizon)
            table_remove(&state->placed, record);
        else
            state->placed_hand++, left--;
    }
    for (int64_t left = MIN(places, state->tracks.capacity); left > 0;) {
        int64_t *record = record_at_hand(&state->tracks, &state->tracks_hand);
        if (!record || value_of(state, record)[TRACK_LATEST] >= state->horizon) {
            state->tracks_hand++, left--;
        } else if (!state->kind.ledger->is_unbounded) {
            remove_key(state, record);
        } else {
            track_settle(&state->kind, track_of(state, record), state->horizon);
            TRY(track_make_room(context, &state->kind, track_of(state, record), 0));
            value_of(state, record)[TRACK_LATEST] = AT_REST;
        }
    }
    TRY(table_trim(context, state->kind.memory, &state->placed));
    return table_trim(context, state->kind.memory, &state->tracks);
}

/* Returns whether anything is left that the log could not give back. */
static bool rewind_track(const ledger_state *state, track *rows)
{
    const live_ledger *ledger = state->kind.ledger;
    if (!ledger->is_unbounded)
        return false;
    while (rows->end > rows->head &&
           entry_at(ledger, rows, rows->end - 1)->at.time >= state->horizon)
        track_erase(&state->kind, rows, rows->end - 1);
    return rows->end > rows->head || rows->folded > 0;
}

void ledger_rewind(ledger_state *state)
{
    for (int64_t place = 0; place < state->tracks.capacity; place++) {
        int64_t *record;
        while ((record = table_at(&state->tracks, place)) &&
               !rewind_track(state, track_of(state, record)))
            remove_key(state, record);
        if (record)
            value_of(state, record)[TRACK_LATEST] = INT64_MIN;
    }
    table_free(state->kind.memory, &state->placed);
}
