/* How a total lies in a track, and how values enter and leave it. The arithmetic is aggregate/'s.
 */
#ifndef FEATURES_LIVE_TOTALS_H
#define FEATURES_LIVE_TOTALS_H

#include "aggregate/extremes.h"
#include "aggregate/moments.h"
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
        return TOTAL_DISTINCT;
    default:
        return TOTAL_MOMENTS;
    }
}

static inline int32_t total_words(total_kind kind)
{
    if (kind == TOTAL_MOMENTS)
        return sizeof(moments) / sizeof(int64_t);
    return kind == TOTAL_LEAST || kind == TOTAL_GREATEST ? sizeof(running_extreme) / sizeof(int64_t)
                                                         : 1;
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

/* Adds a value that is not null to a total, or with `step` -1 removes it. `set` is for a distinct
 * count. */
PORTABLE void step_total(const live_total *total, void *state, const word_table *set, int64_t word,
                         risq_type type, int step)
{
    if (total->kind == TOTAL_COUNT) {
        *(int64_t *)state += step;
    } else if (total->kind == TOTAL_MOMENTS) {
        step_moments(state, fixed_of_word(word, type), total->has_squares, step);
    } else if (total->kind == TOTAL_DISTINCT) {
        int64_t key = word_as_key(word, type);
        int64_t *count = &table_find(set, &key)[total->column];
        *(int64_t *)state += (*count + step > 0) - (*count > 0);
        *count += step;
    } else {
        uint64_t *extreme = &((running_extreme *)state)->extreme;
        uint64_t lifted = lift_word(word, type, total->kind);
        if (step > 0)
            *extreme = combine_extremes(*extreme, lifted);
        else if (lifted == *extreme)
            *extreme = UNKNOWN_EXTREME;
    }
}

#endif
