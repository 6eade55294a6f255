/* A task ranks one bar of one signal, by a radix sort of coarse keys in three passes. */
#include <stdlib.h>

#include "core/cpu.h"
#include "portfolio/backtest_ops.h"
#include "primitives/word_sort_cpu.h"

enum { COARSE_BITS = 3 * NARROW_DIGIT }; /* an odd number of passes ends in the spare array */

typedef struct signal_row {
    const real_matrix *signal;
    int64_t first; /* cell */
    const uint8_t *states;
} signal_row;

typedef struct __attribute__((may_alias)) exact_entry {
    double value;
    uint32_t symbol;
} exact_entry;

/* Each word has a key above its symbol. Returns their number. */
PORTABLE int32_t list_words(const signal_row *row, bool is_double, uint64_t *restrict words)
{
    int32_t count = 0;
    for (int32_t symbol = 0; symbol < row->signal->width; symbol++) {
        double value = matrix_cell(row->signal, is_double, row->first + symbol);
        words[symbol] = is_finite(value) & row->states[symbol] & IS_PRICED
                            ? (uint64_t)descending_key(value) << KEY_BITS | (uint32_t)symbol
                            : UINT64_MAX;
    }
    for (int32_t symbol = 0, width = row->signal->width; symbol < width; symbol++) {
        uint64_t word = words[count] = words[symbol];
        count += word != UINT64_MAX;
    }
    return count;
}

PORTABLE void coarsen_words(uint64_t *words, int32_t count)
{
    uint32_t least = UINT32_MAX, most = 0;
    for (int32_t i = 0; i < count; i++) {
        least = MIN(least, (uint32_t)(words[i] >> KEY_BITS));
        most = MAX(most, (uint32_t)(words[i] >> KEY_BITS));
    }
    int shift = coarsening(most - least, COARSE_BITS);
    for (int32_t i = 0; i < count; i++)
        words[i] = ((words[i] >> KEY_BITS) - least) >> shift << KEY_BITS | (uint32_t)words[i];
}

static int compare_entries(const void *first, const void *second)
{
    const exact_entry *a = first, *b = second;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->symbol < b->symbol ? -1 : 1;
}

static void order_run(const signal_row *row, uint64_t *words, int32_t count, exact_entry *entries)
{
    bool is_in_order = true;
    for (int32_t i = 0; i < count; i++) {
        uint32_t symbol = (uint32_t)words[i];
        entries[i] = (exact_entry){
            matrix_cell(row->signal, row->signal->is_double, row->first + symbol), symbol};
        is_in_order &= i == 0 || entries[i - 1].value >= entries[i].value;
    }
    if (is_in_order)
        return;
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    for (int32_t i = 0; i < count; i++)
        words[i] = entries[i].symbol;
}

VECTORIZED static void rank_rows(const void *untyped, int64_t begin, int64_t end, int thread)
{
    const rank_signals_args *args = untyped;
    const market_grid market = args->market;
    uint64_t *sorted = args->room + (int64_t)thread * RANKING_ROOM * market.pitch;
    uint64_t *words = sorted + market.pitch;
    for (int64_t item = begin; item < end; item++) {
        int64_t signal = item / market.bars, bar = item % market.bars;
        if (!has_orders(&market, &args->book, signal, bar))
            continue;
        const real_matrix values = args->book.signals[signal];
        signal_row row = {&values, bar * market.symbols, market.states + bar * market.pitch};
        int32_t count =
            values.is_double ? list_words(&row, true, words) : list_words(&row, false, words);
        coarsen_words(words, count);
        sort_by_digits(words, sorted, count, COARSE_BITS, NARROW_DIGIT);
        for (int32_t first = 0, last; first < count; first = last) {
            for (last = first + 1; last < count && !((sorted[first] ^ sorted[last]) >> KEY_BITS);)
                last++;
            if (last - first > 1)
                order_run(&row, sorted + first, last - first, (exact_entry *)words);
        }
        uint16_t *restrict ranks = args->book.ranks + item * market.pitch;
        for (int32_t symbol = 0; symbol < market.pitch; symbol++)
            ranks[symbol] = UNRANKED;
        for (int32_t rank = 0; rank < count; rank++)
            ranks[(uint32_t)sorted[rank]] = (uint16_t)rank;
        for (int32_t symbol = 0; symbol < market.pitch; symbol++)
            ranks[symbol] |= row.states[symbol] & IS_TRADABLE ? 0 : FROZEN;
        args->book.counts[item] = count;
    }
}

risq_status rank_signals_cpu(const executor *on, const rank_signals_args *args)
{
    int64_t rows = (int64_t)args->book.signal_count * args->market.bars;
    return cancellable_for(on, rows, even_grain(on, rows, 16), rank_rows, args);
}
