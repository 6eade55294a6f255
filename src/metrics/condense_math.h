/* A short ranking for rows of equal weight, of which few are positive.
 *
 * Metrics of an order have a term only for each positive row, and see the others only through their
 * weight before it and tied with it. So a positive gets three entries: the negatives since the last
 * positive's tie, those in its own, and itself. One more entry has the negatives that are left.
 * Every sum that a term reads is then what it is in the whole ranking. */
#ifndef METRICS_CONDENSE_MATH_H
#define METRICS_CONDENSE_MATH_H

#include "metrics/order_math.h"

enum { ENTRIES_A_POSITIVE = 3 };

typedef struct flag_positive_keys_args {
    column_view scores;
    column_view labels;
    int32_t positive_label;
    uint64_t *keys;
    int32_t *flags;
    int64_t count;
    uint64_t *result; /* the positives */
} flag_positive_keys_args;

PORTABLE void flag_positive_keys_row(const flag_positive_keys_args *args, int64_t row,
                                     uint64_t *lanes)
{
    bool is_positive = view_real(&args->labels, row) == args->positive_label;
    args->keys[row] = descending_key(&args->scores, row);
    args->flags[row] = is_positive;
    lanes[0] += is_positive;
}

typedef struct condense_ranking_args {
    ranking whole; /* only its keys */
    const int32_t *positives_before;
    const int32_t *places; /* of the positives */
    targets_view targets;
    ranking condensed;
    int64_t count; /* one more than the positives */
} condense_ranking_args;

PORTABLE void put_entry(const condense_ranking_args *args, int64_t entry, uint64_t key,
                        bool positive, int64_t rows)
{
    unsigned __int128 weight = (unsigned __int128)fixed_weight(&args->targets, 0) * (uint64_t)rows;
    args->condensed.keys[entry] = key;
    put_class_weight(&args->condensed, entry, positive, (uint64_t)weight);
    args->condensed.before[positive][entry * WEIGHT_LIMBS + 1] = (uint64_t)(weight >> 64);
}

PORTABLE int64_t negatives_between(const condense_ranking_args *args, int64_t begin, int64_t end)
{
    return end - begin - (args->positives_before[end] - args->positives_before[begin]);
}

/* Keys need only be equal where scores are, so they are made from where a tie begins. */
PORTABLE void condense_ranking_row(const condense_ranking_args *args, int64_t positive)
{
    const ranking *whole = &args->whole;
    int64_t entry = ENTRIES_A_POSITIVE * positive;
    int64_t counted = positive ? last_tie(whole, args->places[positive - 1], 1) + 1 : 0;
    if (positive + 1 == args->count) {
        put_entry(args, entry, UINT64_MAX, false, negatives_between(args, counted, whole->count));
        return;
    }
    int64_t begin = last_tie(whole, args->places[positive], -1);
    int64_t end = last_tie(whole, args->places[positive], 1) + 1;
    bool opens_tie = counted <= begin;
    uint64_t tie = 2 * (uint64_t)begin + 1;
    put_entry(args, entry, tie - opens_tie, false,
              opens_tie ? negatives_between(args, counted, begin) : 0);
    put_entry(args, entry + 1, tie, false, opens_tie ? negatives_between(args, begin, end) : 0);
    put_entry(args, entry + 2, tie, true, 1);
}

#endif
