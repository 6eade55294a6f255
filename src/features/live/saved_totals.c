#include "features/live/saved_totals.h"

_Static_assert(sizeof(moments) == 10 * sizeof(int64_t) &&
                   sizeof(skew_moments) == 17 * sizeof(int64_t) &&
                   sizeof(pair_moments) == 25 * sizeof(int64_t),
               "snapshots hold sums as they lie in memory");

static void write_set(word_writer *out, const word_table *values, int32_t user)
{
    for (int64_t place = 0; place < values->capacity; place++)
        if (table_at(values, place) && table_at(values, place)[SET_COUNTS + user] > 0)
            write_word(out, table_at(values, place)[SET_VALUE]);
}

static void write_order(word_writer *out, const value_tree *values, int32_t user)
{
    int64_t size = values_size(values, user);
    write_word(out, size);
    for (int64_t done = 0; done < size;) {
        value_place place = values_select(values, user, done);
        write_word(out, word_of_real(real_of_ordered(place.value)));
        write_word(out, place.equal);
        done += place.equal;
    }
}

void write_total(word_writer *out, const live_ledger *ledger, track *rows, const live_total *total)
{
    const void *state = total_of(ledger, rows, total);
    if (is_extreme(total->kind))
        write_words(out, &((const running_extreme *)state)->folded, 1);
    else if (total->kind == TOTAL_ORDER)
        write_order(out, order_of(ledger, rows, total->shared), total->user);
    else
        write_words(out, state, total_words(total->kind));
    if (total->kind == TOTAL_DISTINCT)
        write_set(out, set_of(ledger, rows, total->shared), total->user);
}

static risq_status read_set(word_reader *in, const track_kind *kind, track *rows,
                            const live_total *total)
{
    int64_t *count = total_of(kind->ledger, rows, total);
    word_table *values = set_of(kind->ledger, rows, total->shared);
    TRY(read_count(in, rows->folded, count));
    TRY(table_make_room(in->context, kind->memory, values, MIN(*count, in->left)));
    for (int64_t i = 0; i < *count; i++) {
        int64_t key;
        TRY(read_key(in, kind->ledger->arguments[total->argument].type, &key));
        if (track_add_value(kind, rows, total->shared, key)[SET_COUNTS + total->user]++ > 0)
            return fail_impossible(in);
    }
    return RISQ_OK;
}

static risq_status read_order(word_reader *in, const track_kind *kind, track *rows,
                              const live_total *total)
{
    value_tree *values = order_of(kind->ledger, rows, total->shared);
    int64_t left, word, count;
    TRY(read_count(in, rows->folded, &left));
    for (; left > 0; left -= count) {
        TRY(read_words(in, &word, 1));
        TRY(read_count(in, left, &count));
        if (word_is_null(word, RISQ_FLOAT64) || count == 0)
            return fail_impossible(in);
        uint64_t value = order_of_word(word, RISQ_FLOAT64);
        TRY(values_make_room(in->context, kind->memory, values, 1));
        values_hold(values, value);
        values_count(values, total->user, value, (int32_t)count);
        values_drop(values, value);
    }
    return RISQ_OK;
}

static risq_status read_runs(word_reader *in, const track_kind *kind, track *rows,
                             const live_total *total)
{
    risq_type type = kind->ledger->arguments[total->argument].type;
    value_runs runs;
    TRY(read_count(in, rows->folded, &runs.count));
    TRY(read_typed(in, type, &runs.first));
    TRY(read_typed(in, type, &runs.last));
    if (runs.count == 0 ? runs.first != 0 || runs.last != 0
                        : word_is_null(runs.first, type) || word_is_null(runs.last, type))
        return fail_impossible(in);
    track_fold_runs(kind, rows, total, runs);
    return RISQ_OK;
}

static bool is_within(int32_t count, int32_t most)
{
    return count >= 0 && count <= most;
}

static bool adds_up(const moments *sums, int32_t rows)
{
    return is_within(sums->count, rows) && is_within(sums->plus_infinities, sums->count) &&
           is_within(sums->minus_infinities, sums->count);
}

/* Every kind of sums starts with moments. */
static risq_status read_sums(word_reader *in, total_kind kind, int32_t rows, void *state)
{
    const moments *sides = state;
    TRY(read_words(in, state, total_words(kind)));
    if (kind == TOTAL_PAIR && !(adds_up(&sides[1], rows) && sides[1].count == sides[0].count))
        return fail_impossible(in);
    return adds_up(&sides[0], rows) ? RISQ_OK : fail_impossible(in);
}

static risq_status read_extreme(word_reader *in, running_extreme *running)
{
    TRY(read_words(in, &running->folded, 1));
    running->extreme = running->folded;
    return RISQ_OK;
}

risq_status read_total(word_reader *in, const track_kind *kind, track *rows,
                       const live_total *total)
{
    void *state = total_of(kind->ledger, rows, total);
    switch (total->kind) {
    case TOTAL_COUNT:
        return read_count(in, rows->folded, state);
    case TOTAL_DISTINCT:
        return read_set(in, kind, rows, total);
    case TOTAL_ORDER:
        return read_order(in, kind, rows, total);
    case TOTAL_RUNS:
        return read_runs(in, kind, rows, total);
    default:
        return is_summed(total->kind) ? read_sums(in, total->kind, rows->folded, state)
                                      : read_extreme(in, state);
    }
}
