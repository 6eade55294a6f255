/* Quantiles and ranks of any span in O(log distinct values), from a wavelet matrix (Claude, Navarro
 * and Ordonez, 2015).
 *
 * Values become codes, their places among the distinct ones, with missing last. Each level holds
 * one bit of every code, the highest first, and passes the codes on with those of bit 0 moved to
 * the front. So a span's codes with one bit are again a span of the next level. A level takes two
 * bits a value, and so stays in cache. Short spans are read code by code. */
#ifndef FEATURES_ORDER_TABLE_H
#define FEATURES_ORDER_TABLE_H

#include "aggregate/order.h"
#include "features/occurrence_table.h"
#include "features/sum_table.h"

enum { WORD_CODES = 32, SHORT_TO_SELECT = 12, SHORT_TO_RANK = 48 };

typedef struct __attribute__((aligned(8))) level_word {
    uint32_t bits;
    int32_t ones_before;
} level_word;

typedef struct order_table {
    int32_t *codes; /* of value_classes' values, so place p's own is at first_probe + p */
    int64_t first_probe;
    double *values;    /* by code; NaN for missing */
    level_word *words; /* [bit][word] */
    int32_t *zeros;    /* by bit */
    int64_t word_count;
    int bits;
} order_table;

typedef struct code_values_args {
    column_view values;
    value_classes classes;
    order_table table;
    int64_t count;
} code_values_args;

PORTABLE void code_values_row(const code_values_args *args, int64_t at)
{
    int32_t entry = args->classes.order[at];
    int32_t code = run_of(args->classes.runs, at);
    args->table.codes[entry] = code;
    if (args->classes.runs.before[at] == code)
        args->table.values[code] = view_real(&args->values, entry) + 0.0; /* -0 becomes 0 */
}

typedef struct pack_level_args {
    const int32_t *codes;
    int64_t code_count;
    int bit;
    level_word *words;
    int32_t *ones; /* by word */
    int64_t count;
} pack_level_args;

PORTABLE void pack_level_row(const pack_level_args *args, int64_t word)
{
    const int32_t *codes = args->codes + word * WORD_CODES;
    int64_t count = MIN(args->code_count - word * WORD_CODES, (int64_t)WORD_CODES);
    uint32_t bits = 0;
    for (int i = 0; i < count; i++)
        bits |= (uint32_t)(codes[i] >> args->bit & 1) << i;
    args->words[word].bits = bits;
    args->ones[word] = count_set_bits(bits);
}

PORTABLE int32_t ones_in_word_before(uint32_t bits, int64_t at)
{
    return count_set_bits(bits & ((1U << at % WORD_CODES) - 1));
}

typedef struct split_level_args {
    const int32_t *codes;
    const int32_t *ones_before; /* by word */
    int64_t word_count;
    level_word *words;
    int32_t *zeros;
    int32_t *next_codes;
    int64_t count; /* one more than the codes */
} split_level_args;

PORTABLE void split_level_row(const split_level_args *args, int64_t at)
{
    int64_t word = at / WORD_CODES;
    int32_t zeros = (int32_t)(args->count - 1) - args->ones_before[args->word_count];
    uint32_t bits = args->words[word].bits;
    int32_t ones = args->ones_before[word] + ones_in_word_before(bits, at);
    if (at % WORD_CODES == 0)
        args->words[word].ones_before = ones;
    if (at + 1 == args->count)
        *args->zeros = zeros;
    else
        args->next_codes[bits >> at % WORD_CODES & 1 ? zeros + ones : at - ones] = args->codes[at];
}

/* What a span becomes in the next level, for codes with a 0 and with a 1 in this bit. */
PORTABLE void descend(const order_table *table, int bit, span window, span *zeros, span *ones)
{
    level_word first = table->words[bit * table->word_count + window.start / WORD_CODES];
    level_word last = table->words[bit * table->word_count + window.end / WORD_CODES];
    int32_t start = first.ones_before + ones_in_word_before(first.bits, window.start);
    int32_t end = last.ones_before + ones_in_word_before(last.bits, window.end);
    zeros->start = window.start - start;
    zeros->end = window.end - end;
    ones->start = table->zeros[bit] + start;
    ones->end = table->zeros[bit] + end;
}

typedef struct standing {
    int32_t below;
    int32_t equal;
} standing;

PORTABLE standing count_codes(const int32_t *codes, span window, int32_t code)
{
    standing found = {0, 0};
    for (int32_t at = window.start; at < window.end; at++) {
        found.below += codes[at] < code;
        found.equal += codes[at] == code;
    }
    return found;
}

PORTABLE standing stand_code(const order_table *table, span window, int32_t code)
{
    if (window.end - window.start <= SHORT_TO_RANK)
        return count_codes(table->codes, window, code);
    standing found = {0, 0};
    for (int bit = table->bits - 1; bit >= 0 && window.start < window.end; bit--) {
        span zeros, ones;
        descend(table, bit, window, &zeros, &ones);
        found.below += code >> bit & 1 ? zeros.end - zeros.start : 0;
        window = code >> bit & 1 ? ones : zeros;
    }
    found.equal = window.end - window.start;
    return found;
}

/* The code that has `below` others before it in the span's order. */
PORTABLE int32_t select_code(const order_table *table, span window, int32_t below)
{
    int32_t code = 0;
    if (window.end - window.start <= SHORT_TO_SELECT) {
        for (int32_t at = window.start; at < window.end; at++)
            if (count_codes(table->codes, window, table->codes[at]).below <= below)
                code = MAX(code, table->codes[at]);
        return code;
    }
    for (int bit = table->bits - 1; bit >= 0; bit--) {
        span zeros, ones;
        descend(table, bit, window, &zeros, &ones);
        bool is_one = below >= zeros.end - zeros.start;
        below -= is_one ? zeros.end - zeros.start : 0;
        code |= (int32_t)is_one << bit;
        window = is_one ? ones : zeros;
    }
    return code;
}

typedef struct answer_quantile_args {
    order_table table;
    sum_table sums; /* for the count */
    double level;
    const span *spans;
    double *answers;
    int64_t count;
} answer_quantile_args;

PORTABLE void answer_quantile_row(const answer_quantile_args *args, int64_t place)
{
    const order_table *table = &args->table;
    span window = args->spans[place];
    int32_t count = span_count(&args->sums, window);
    if (count == 0) {
        args->answers[place] = the_nan();
        return;
    }
    quantile_place at = place_quantile(args->level, count);
    double lower = table->values[select_code(table, window, (int32_t)at.below)];
    double upper =
        at.fraction > 0 ? table->values[select_code(table, window, (int32_t)at.below + 1)] : lower;
    args->answers[place] = finish_quantile(lower, upper, at.fraction);
}

typedef struct answer_rank_args {
    order_table table;
    sum_table sums; /* for the count */
    placing layout;
    const int32_t *kept_before; /* NULL with no `where` */
    const span *spans;
    double *answers;
    int64_t count;
} answer_rank_args;

PORTABLE bool is_in_own_window(const answer_rank_args *args, int64_t place)
{
    const int32_t *kept = args->kept_before;
    int64_t own = own_position(&args->layout, place);
    return reads_itself(&args->layout, place) && (!kept || kept[own + 1] > kept[own]) &&
           (kept ? kept[own] : own) < args->spans[place].end;
}

PORTABLE void answer_rank_row(const answer_rank_args *args, int64_t place)
{
    const order_table *table = &args->table;
    span window = args->spans[place];
    int32_t code = table->codes[table->first_probe + place];
    if (is_nan(table->values[code]) || span_count(&args->sums, window) == 0) {
        args->answers[place] = the_nan();
        return;
    }
    standing found = stand_code(table, window, code);
    args->answers[place] = finish_rank(found.below, found.equal - is_in_own_window(args, place));
}

#endif
