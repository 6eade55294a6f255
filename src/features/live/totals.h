/* How a total lies in a track, and how words become the values that aggregate/ computes on. */
#ifndef FEATURES_LIVE_TOTALS_H
#define FEATURES_LIVE_TOTALS_H

#include "aggregate/extremes.h"
#include "aggregate/pairs.h"
#include "aggregate/skew.h"
#include "features/live/plan.h"
#include "features/live/words.h"

/* A record of a set: a value, how many of the track's rows have it, and how many in each view. */
enum { SET_VALUE, SET_ROWS, SET_COUNTS };

/* An extreme cannot be removed. When it leaves, the total is unknown until it is next asked for. */
typedef struct running_extreme {
    uint64_t extreme;
    uint64_t folded; /* of the settled rows */
} running_extreme;

#define UNKNOWN_EXTREME UINT64_MAX

/* The runs of equal values in some rows, once nulls are dropped. As a total, it is of the folded
 * rows alone, and holds its words. */
typedef struct value_runs {
    int64_t count; /* if it is 0, so are the words */
    int64_t first;
    int64_t last;
} value_runs;

static inline total_kind total_kind_of(window_function function)
{
    switch (function) {
    case WINDOW_COUNT:
        return TOTAL_COUNT;
    case WINDOW_MIN:
        return TOTAL_LEAST;
    case WINDOW_MAX:
        return TOTAL_GREATEST;
    case WINDOW_DISTINCT:
    case WINDOW_IS_NEW:
        return TOTAL_DISTINCT;
    case WINDOW_CHANGES:
    case WINDOW_FIRST:
    case WINDOW_LAST:
        return TOTAL_RUNS;
    case WINDOW_QUANTILE:
    case WINDOW_RANK:
        return TOTAL_ORDER;
    case WINDOW_SKEW:
        return TOTAL_SKEW;
    default:
        return IS_AMONG(function, PAIRED_WINDOWS) ? TOTAL_PAIR : TOTAL_MOMENTS;
    }
}

static inline bool is_extreme(total_kind kind)
{
    return kind == TOTAL_LEAST || kind == TOTAL_GREATEST;
}

static inline bool is_summed(total_kind kind)
{
    return kind == TOTAL_MOMENTS || kind == TOTAL_SKEW || kind == TOTAL_PAIR;
}

static inline int32_t total_words(total_kind kind)
{
    static const size_t sizes[] = {
        [TOTAL_COUNT] = sizeof(int64_t),
        [TOTAL_MOMENTS] = sizeof(moments),
        [TOTAL_LEAST] = sizeof(running_extreme),
        [TOTAL_GREATEST] = sizeof(running_extreme),
        [TOTAL_DISTINCT] = sizeof(int64_t),
        [TOTAL_RUNS] = sizeof(value_runs),
        [TOTAL_ORDER] = 0, /* its counts are all in its value_tree */
        [TOTAL_SKEW] = sizeof(skew_moments),
        [TOTAL_PAIR] = sizeof(pair_moments),
    };
    return (int32_t)(sizes[kind] / sizeof(int64_t));
}

PORTABLE fixed_value fixed_of_word(int64_t word, risq_type type)
{
    if (type == RISQ_FLOAT64 || word == NULL_WORD)
        return fixed_of_real(word_as_real(word, type));
    column_view view = view_of_word(&word, type);
    return fixed_of_row(&view, 0);
}

PORTABLE uint64_t lift_word(int64_t word, risq_type type, total_kind kind)
{
    return lift_extreme(word_as_real(word, type), kind == TOTAL_LEAST);
}

/* Of a word that is not null, for a value_tree. */
PORTABLE uint64_t order_of_word(int64_t word, risq_type type)
{
    return ordered_bits(word_as_real(word, type));
}

PORTABLE value_runs runs_of_word(int64_t word, risq_type type)
{
    return word_is_null(word, type) ? (value_runs){0} : (value_runs){1, word, word};
}

PORTABLE value_runs join_runs(value_runs earlier, value_runs later, risq_type type)
{
    if (earlier.count == 0 || later.count == 0)
        return earlier.count ? earlier : later;
    bool goes_on = word_as_key(earlier.last, type) == word_as_key(later.first, type);
    return (value_runs){earlier.count + later.count - goes_on, earlier.first, later.last};
}

/* Adds a row's arguments to the sums of a total that is_summed, or with `step` -1 removes them. */
PORTABLE void step_sums(const live_ledger *ledger, const live_total *total, void *state,
                        const int64_t *arguments, int step)
{
    fixed_value value =
        fixed_of_word(arguments[total->argument], ledger->arguments[total->argument].type);
    if (total->kind == TOTAL_MOMENTS)
        step_moments(state, value, total->has_squares, step);
    else if (total->kind == TOTAL_SKEW)
        step_skew(state, value, step);
    else
        step_pair(state, value,
                  fixed_of_word(arguments[total->second], ledger->arguments[total->second].type),
                  step);
}

#endif
