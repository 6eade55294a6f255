/* The ops of joins.
 *
 * Each key of either frame is read as a 64-bit word, such that keys match if their words are equal.
 * The right rows with the same words have a leader: whichever of them reached the table first.
 * Which one that is never shows in a result. */
#ifndef FRAME_JOIN_OPS_H
#define FRAME_JOIN_OPS_H

#include "column/view.h"
#include "core/backend.h"
#include "core/reduction.h"
#include "primitives/bisect.h"
#include "primitives/ops.h"

RISQ_BEGIN

enum { NO_MATCH = -1 };

typedef struct text_word {
    uint64_t word;
    bool can_match;
} text_word;

typedef struct key_reader {
    column_view view;
    const text_word *texts; /* by code; NULL to take the codes themselves */
    /* An integer outside these, taken as signed, has no equal in the other frame's type. */
    int64_t least;
    int64_t most;
    int64_t factor; /* to the finer unit of time */
    bool as_real;
} key_reader;

/* False if the row can match nothing. Words are signed, so that small numbers are neighbours. */
PORTABLE bool read_key(const key_reader *key, int64_t row, uint64_t *word)
{
    if (key->as_real) {
        double value = view_real(&key->view, row);
        *word = ordered_bits(value);
        return !is_nan(value);
    }
    int64_t value = view_integer(&key->view, row);
    *word = (uint64_t)value * (uint64_t)key->factor;
    if (!view_is_valid(&key->view, row))
        return false;
    if (!key->texts)
        return value >= key->least && value <= key->most;
    *word = key->texts[value].word;
    return key->texts[value].can_match;
}

/* "Not" is the complement, which makes a maximum find the least. The sign bits are flipped. */
enum { WORDS_MOST, WORDS_NOT_LEAST };

/* Writes the right rows' words, and makes each row that can match its own leader. */
typedef struct read_right_keys_args {
    const key_reader *keys;
    int64_t key_count;
    uint64_t *words; /* [row][key] */
    int32_t *leaders;
    uint64_t *result; /* of the first key */
    int64_t count;
} read_right_keys_args;

PORTABLE void read_right_keys_row(const read_right_keys_args *args, int64_t row, uint64_t *lanes)
{
    uint64_t *words = args->words + row * args->key_count;
    bool can_match = true;
    for (int64_t i = 0; i < args->key_count; i++)
        can_match &= read_key(&args->keys[i], row, &words[i]);
    args->leaders[row] = can_match ? (int32_t)row : NO_MATCH;
    if (can_match && args->key_count > 0) {
        lanes[WORDS_MOST] = MAX(lanes[WORDS_MOST], words[0] ^ SIGN_BIT);
        lanes[WORDS_NOT_LEAST] = MAX(lanes[WORDS_NOT_LEAST], ~(words[0] ^ SIGN_BIT));
    }
}

/* A dense table has a slot for every word of its one key. Any other is addressed by hash, with
 * linear probing, and is at most a quarter full. */
typedef struct leader_table {
    int32_t *slots; /* a leader, or NO_MATCH */
    uint64_t last_slot;
    bool is_dense;
    uint64_t least; /* the word of a dense table's first slot */
    const uint64_t *words;
    int64_t key_count;
} leader_table;

/* Two rounds, so that words which differ only in their high bits, as floats do, are spread too. */
PORTABLE uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash ^= word;
    UNROLL
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

/* What the slot held before: NO_MATCH if `row` now has it. It looks first, so that the rows of a
 * common key do not queue. */
PORTABLE int32_t claim_slot(int32_t *slot, int32_t row)
{
    int32_t held = atomic_load32(slot);
    if (held != NO_MATCH)
        return held;
    return atomic_replace32(slot, NO_MATCH, row);
}

/* Lane 0: how many rows have another row as their leader. */
typedef struct elect_leaders_args {
    leader_table table;
    int32_t *leaders;
    uint64_t *result;
    int64_t count;
} elect_leaders_args;

PORTABLE void elect_leaders_row(const elect_leaders_args *args, int64_t row, uint64_t *lanes)
{
    const leader_table *table = &args->table;
    const uint64_t *words = table->words + row * table->key_count;
    if (args->leaders[row] == NO_MATCH)
        return;
    uint64_t slot = 0;
    for (int64_t i = 0; i < table->key_count; i++)
        slot = table->is_dense ? words[i] - table->least : hash_word(slot, words[i]);
    for (;; slot++) {
        slot &= table->is_dense ? UINT64_MAX : table->last_slot;
        int32_t held = claim_slot(&table->slots[slot], (int32_t)row);
        if (held == NO_MATCH)
            return;
        bool is_equal = true;
        for (int64_t i = 0; i < table->key_count; i++)
            is_equal &= table->words[held * table->key_count + i] == words[i];
        if (is_equal) {
            args->leaders[row] = held;
            lanes[0]++;
            return;
        }
    }
}

/* Lane 0: how many left rows have a leader. */
typedef struct find_leaders_args {
    leader_table table;
    key_reader first_key;
    const key_reader *keys;
    int32_t *leaders;
    uint64_t *result;
    int64_t count;
} find_leaders_args;

/* Where a left row's search starts. */
typedef struct probe {
    uint64_t slot;
    uint64_t word; /* of the first key */
    bool can_match;
} probe;

PORTABLE probe start_probe(const find_leaders_args *args, int64_t row)
{
    const leader_table *table = &args->table;
    probe start = {0, 0, true};
    if (table->key_count == 0)
        return start;
    start.can_match = read_key(&args->first_key, row, &start.word);
    if (table->is_dense) {
        start.can_match &= start.word - table->least <= table->last_slot;
        start.slot = start.can_match ? start.word - table->least : 0;
        return start;
    }
    start.slot = hash_word(0, start.word);
    for (int64_t i = 1; i < table->key_count; i++) {
        uint64_t word;
        start.can_match &= read_key(&args->keys[i], row, &word);
        start.slot = hash_word(start.slot, word);
    }
    start.slot &= table->last_slot;
    return start;
}

PORTABLE int32_t finish_probe(const find_leaders_args *args, int64_t row, probe start)
{
    const leader_table *table = &args->table;
    if (!start.can_match)
        return NO_MATCH;
    if (table->is_dense)
        return table->slots[start.slot];
    for (uint64_t slot = start.slot, word;; slot = (slot + 1) & table->last_slot) {
        int32_t held = table->slots[slot];
        if (held == NO_MATCH)
            return NO_MATCH;
        const uint64_t *words = table->words + held * table->key_count;
        bool is_equal = words[0] == start.word;
        for (int64_t i = 1; is_equal && i < table->key_count; i++)
            is_equal = read_key(&args->keys[i], row, &word) && word == words[i];
        if (is_equal)
            return held;
    }
}

/* The places of a leader's rows, among the right rows sorted by leader. */
typedef struct match_run {
    int32_t begin;
    int32_t end;
} match_run;

typedef struct bound_runs_args {
    const int32_t *leaders;
    const int32_t *order;
    match_run *runs; /* by leader */
    int64_t count;
} bound_runs_args;

PORTABLE void bound_runs_row(const bound_runs_args *args, int64_t place)
{
    int32_t leader = args->leaders[args->order[place]];
    int32_t before = place > 0 ? args->leaders[args->order[place - 1]] : NO_MATCH;
    if (leader != before && leader != NO_MATCH)
        args->runs[leader].begin = (int32_t)place;
    if (leader != before && before != NO_MATCH)
        args->runs[before].end = (int32_t)place;
    if (place == args->count - 1 && leader != NO_MATCH)
        args->runs[leader].end = (int32_t)args->count;
}

/* A bit for each left row that has a leader, and the number of them in each word. */
typedef struct mark_matched_args {
    const int32_t *leaders;
    uint32_t *marks;
    int32_t *tallies;
    int64_t rows;
    int64_t count; /* words */
} mark_matched_args;

PORTABLE void mark_matched_row(const mark_matched_args *args, int64_t word)
{
    const int32_t *leaders = args->leaders + word * MARKS_IN_WORD;
    int count = (int)MIN(args->rows - word * MARKS_IN_WORD, MARKS_IN_WORD);
    uint32_t marks = 0;
    for (int i = 0; i < count; i++)
        marks |= (uint32_t)(leaders[i] != NO_MATCH) << i;
    args->marks[word] = marks;
    args->tallies[word] = count_set_bits(marks);
}

/* Writes how many result rows each left row gives. Lane 0: their sum. */
typedef struct count_matches_args {
    const int32_t *leaders;
    const match_run *runs;
    bool keeps_unmatched;
    int32_t *counts;
    uint64_t *result;
    int64_t count;
} count_matches_args;

PORTABLE void count_matches_row(const count_matches_args *args, int64_t row, uint64_t *lanes)
{
    int32_t leader = args->leaders[row];
    int32_t count = args->keeps_unmatched;
    if (leader != NO_MATCH)
        count = args->runs[leader].end - args->runs[leader].begin;
    args->counts[row] = count;
    lanes[0] += (uint64_t)count;
}

/* Finds the left row of every PAIR_STEP-th result row, which leaves the others a short search. */
enum { PAIR_STEP = 32 };

typedef struct sample_pairs_args {
    const int32_t *offsets; /* of each left row's result rows */
    int32_t last_row;
    int32_t *samples;
    int64_t count;
} sample_pairs_args;

PORTABLE void sample_pairs_row(const sample_pairs_args *args, int64_t sample)
{
    args->samples[sample] = run_of_item(args->offsets, 0, args->last_row, sample * PAIR_STEP);
}

typedef struct list_pairs_args {
    const int32_t *offsets;
    const int32_t *samples;
    const int32_t *leaders;
    const match_run *runs;
    const int32_t *order;
    int32_t *left_rows;
    int32_t *right_rows;
    int64_t count;
} list_pairs_args;

PORTABLE void list_pairs_row(const list_pairs_args *args, int64_t pair)
{
    const int32_t *around = &args->samples[pair / PAIR_STEP];
    int32_t row = run_of_item(args->offsets, around[0], around[1], pair);
    int32_t leader = args->leaders[row];
    args->left_rows[pair] = row;
    args->right_rows[pair] =
        leader == NO_MATCH ? NO_MATCH
                           : args->order[args->runs[leader].begin + pair - args->offsets[row]];
}

typedef struct drop_unplaced_args {
    column_view on;
    int32_t *leaders;
    int64_t count;
} drop_unplaced_args;

PORTABLE void drop_unplaced_row(const drop_unplaced_args *args, int64_t row)
{
    if (view_is_missing(&args->on, row))
        args->leaders[row] = NO_MATCH;
}

/* An as-of join's `on` column. */
typedef struct axis {
    column_view view;
    int64_t factor; /* a time's nanoseconds a tick; 1 for an integer; 0 to read it as a real */
} axis;

/* Orders as the values do, across both frames. */
PORTABLE __int128 position_on(const axis *on, int64_t row)
{
    if (on->factor == 0)
        return ordered_bits(view_real(&on->view, row));
    int64_t value = view_integer(&on->view, row);
    if (on->view.type == RISQ_UINT64)
        return (uint64_t)value;
    return (__int128)value * on->factor;
}

typedef struct find_nearest_args {
    __int128 tolerance;    /* between positions; negative for none */
    double real_tolerance; /* in its place, between reals */
    axis left;
    axis right; /* by place */
    bool is_forward;
    bool allows_equal;
    const match_run *runs;
    const int32_t *order;
    int32_t *matches; /* each left row's leader, and then its right row */
    int64_t count;
} find_nearest_args;

PORTABLE bool is_within_tolerance(const find_nearest_args *args, int64_t row, int64_t place)
{
    if (args->tolerance < 0)
        return true;
    __int128 gap = position_on(&args->left, row) - position_on(&args->right, place);
    if (gap == 0 || args->left.factor != 0)
        return MAX(gap, -gap) <= args->tolerance;
    return fabs(view_real(&args->left.view, row) - view_real(&args->right.view, place)) <=
           args->real_tolerance;
}

PORTABLE void find_nearest_row(const find_nearest_args *args, int64_t row)
{
    int32_t leader = args->matches[row];
    args->matches[row] = NO_MATCH;
    if (leader == NO_MATCH || view_is_missing(&args->left.view, row))
        return;
    match_run run = args->runs[leader];
    /* The first place at or past the limit: the match if forward, else the place after it. */
    __int128 limit = position_on(&args->left, row) + (args->is_forward != args->allows_equal);
    int32_t low = run.begin;
    for (int32_t high = run.end; low < high;) {
        int32_t middle = low + (high - low) / 2;
        bool is_before = position_on(&args->right, middle) < limit;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    int32_t place = args->is_forward ? low : low - 1;
    if (place >= run.begin && place < run.end && is_within_tolerance(args, row, place))
        args->matches[row] = args->order[place];
}

// clang-format off
#define JOIN_OPS(OP) \
    OP(read_right_keys) OP(elect_leaders) OP(find_leaders) OP(bound_runs) OP(mark_matched) \
    OP(count_matches) OP(sample_pairs) OP(list_pairs) OP(drop_unplaced) OP(find_nearest)
// clang-format on
DECLARE_OPS(join, JOIN_OPS)

RISQ_END

#endif
