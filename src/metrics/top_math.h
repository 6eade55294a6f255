/* Precision in each day's top k. A candidate is a row or, with cards, a card on one day. All days
 * share one ranking, by day and then by score. */
#ifndef METRICS_TOP_MATH_H
#define METRICS_TOP_MATH_H

#include "metrics/curve_math.h"

typedef struct date_times_args {
    column_view times;
    int64_t ticks_a_day;
    int32_t *dates;
    int64_t count;
} date_times_args;

PORTABLE void date_times_row(const date_times_args *args, int64_t row)
{
    int64_t ticks = view_integer(&args->times, row);
    args->dates[row] = (int32_t)(ticks / args->ticks_a_day - (ticks % args->ticks_a_day < 0));
}

typedef struct flag_weighed_args {
    targets_view targets;
    int32_t *flags;
    int64_t count;
} flag_weighed_args;

PORTABLE void flag_weighed_row(const flag_weighed_args *args, int64_t row)
{
    args->flags[row] = target_weight(&args->targets, row) > 0;
}

/* All start as zeros. */
typedef struct candidates {
    uint64_t *scores;  /* as ordered_bits */
    uint64_t *weights; /* fixed */
    int32_t *labels;
    int32_t *days;
    int32_t *cards;
} candidates;

typedef struct pool_candidates_args {
    targets_view targets;
    column_view scores;
    const int32_t *rows; /* those of positive weight; the next three are by row */
    const int32_t *days;
    const int32_t *cards;
    const int32_t *owners; /* the candidates; NULL, as `cards` is, if each row is one */
    candidates pooled;
    int64_t count;
} pool_candidates_args;

PORTABLE void pool_candidates_row(const pool_candidates_args *args, int64_t item)
{
    int32_t row = args->rows[item];
    int64_t owner = args->owners ? args->owners[row] : item;
    atomic_max64(&args->pooled.scores[owner], ordered_bits(view_real(&args->scores, row)));
    atomic_max64(&args->pooled.weights[owner], fixed_weight(&args->targets, row));
    /* The rows of one candidate write the same values. */
    if (view_real(&args->targets.labels, row) == 1)
        args->pooled.labels[owner] = 1;
    args->pooled.days[owner] = args->days[row];
    args->pooled.cards[owner] = args->cards ? args->cards[row] : 0;
}

typedef struct daily_ranking {
    candidates pooled;
    const int32_t *order;
    ranking ranked;
    int32_t *day_starts; /* places, and the end */
    double *caught;      /* the part of each card that is; NULL if none is left out */
    ranking_cut *cuts;   /* by day, with places from the day's start */
} daily_ranking;

typedef struct mark_days_args {
    daily_ranking daily;
    int64_t count;
} mark_days_args;

PORTABLE void mark_days_row(const mark_days_args *args, int64_t place)
{
    const daily_ranking *daily = &args->daily;
    int32_t day = daily->pooled.days[daily->order[place]];
    daily->ranked.keys[place] = ~daily->pooled.scores[daily->order[place]];
    if (place == 0)
        daily->day_starts[0] = 0;
    if (place + 1 == args->count || daily->pooled.days[daily->order[place + 1]] != day)
        daily->day_starts[day + 1] = (int32_t)place + 1;
}

typedef struct weigh_candidates_args {
    daily_ranking daily;
    int64_t first; /* place */
    int64_t count;
} weigh_candidates_args;

PORTABLE void weigh_candidates_row(const weigh_candidates_args *args, int64_t item)
{
    const daily_ranking *daily = &args->daily;
    int32_t one = daily->order[args->first + item];
    uint64_t weight = daily->pooled.weights[one];
    if (daily->caught)
        weight = (uint64_t)((double)weight * (1 - daily->caught[daily->pooled.cards[one]]));
    put_class_weight(&daily->ranked, args->first + item, daily->pooled.labels[one], weight);
}

typedef struct cut_days_args {
    daily_ranking daily;
    double weight; /* of k places */
    int64_t first; /* day */
    int64_t count;
} cut_days_args;

PORTABLE void cut_days_row(const cut_days_args *args, int64_t item)
{
    const int32_t *start = args->daily.day_starts + args->first + item;
    ranking day = args->daily.ranked;
    day.keys += start[0];
    day.count = start[1] - start[0];
    for (int label = 0; label < 2; label++)
        day.before[label] += (int64_t)start[0] * WEIGHT_LIMBS;
    args->daily.cuts[args->first + item] = cut_ranking(&day, args->weight);
}

typedef struct catch_cards_args {
    daily_ranking daily;
    int64_t day;
    int64_t count; /* its candidates */
} catch_cards_args;

PORTABLE void catch_cards_row(const catch_cards_args *args, int64_t place)
{
    const daily_ranking *daily = &args->daily;
    const ranking_cut *cut = &daily->cuts[args->day];
    int32_t one = daily->order[daily->day_starts[args->day] + place];
    double *caught = &daily->caught[daily->pooled.cards[one]];
    if (daily->pooled.labels[one] && place < cut->end)
        *caught = place < cut->begin ? 1 : 1 - (1 - *caught) * (1 - cut->share);
}

#endif
