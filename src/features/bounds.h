/* Finding each row's window.
 *
 * A *place* is a row's position once the rows are sorted by key, time and input order. The
 * *source* is the places that `where` keeps. A window is a span of the source, and both of its
 * ends only ever move forward from one place to the next.
 *
 * Every place is a query, and a query need not be in the source: it only has to know how much of
 * the source lies before it. Rows that merely ask can therefore be sorted in among another table's.
 */
#ifndef FEATURES_BOUNDS_H
#define FEATURES_BOUNDS_H

#include "column/view.h"

typedef struct __attribute__((aligned(8))) span {
    int32_t start;
    int32_t end;
} span;

typedef struct gather_times_args {
    column_view time;
    const int32_t *order;
    int64_t *times;
    int32_t *places; /* the inverse of `order` */
    int64_t count;
} gather_times_args;

PORTABLE void gather_times_row(const gather_times_args *args, int64_t place)
{
    int32_t row = args->order[place];
    args->times[place] = view_integer(&args->time, row);
    args->places[row] = (int32_t)place;
}

typedef struct flag_matches_args {
    column_view condition;
    const int32_t *order;
    int32_t *flags;
    int64_t count;
} flag_matches_args;

PORTABLE void flag_matches_row(const flag_matches_args *args, int64_t place)
{
    args->flags[place] = view_is_true(&args->condition, args->order[place]);
}

/* `time` is not after `now`. */
PORTABLE bool is_older(int64_t time, int64_t now, uint64_t age)
{
    return (uint64_t)now - (uint64_t)time > age;
}

/* The first place in [first, last] from which no time is more than `age` before `now`. It gallops
 * back from `last`, so a short window costs little in a long history. */
PORTABLE int64_t first_within(const int64_t *times, int64_t first, int64_t last, int64_t now,
                              uint64_t age)
{
    for (int64_t step = 1; step <= last - first; step *= 2) {
        if (is_older(times[last - step], now, age)) {
            first = last - step + 1;
            break;
        }
        last -= step;
    }
    while (first < last) {
        int64_t middle = (first + last) / 2;
        if (is_older(times[middle], now, age))
            first = middle + 1;
        else
            last = middle;
    }
    return last;
}

/* A window_extent in the time column's ticks. Ages are inclusive, so that they can saturate. */
typedef struct reach {
    uint64_t oldest;      /* the greatest age in the window; UINT64_MAX for no limit */
    uint64_t most_recent; /* if `is_delayed`, the greatest age that is too recent */
    int64_t rows;         /* 0 for no limit */
    bool is_delayed;
    bool with_self;
} reach;

typedef struct find_spans_args {
    const int64_t *times;
    const int32_t *groups_before; /* by place: how many groups start before it */
    const int32_t *group_starts;
    const int32_t *kept_before; /* by place: its position in the source; NULL with no `where` */
    reach limits;
    span *spans;
    int64_t count;
} find_spans_args;

PORTABLE void find_spans_row(const find_spans_args *args, int64_t place)
{
    const reach *limits = &args->limits;
    int64_t now = args->times[place];
    int64_t start = args->group_starts[args->groups_before[place + 1] - 1];
    int64_t end = place + limits->with_self;
    if (limits->is_delayed)
        end = first_within(args->times, start, place, now, limits->most_recent);
    if (limits->oldest != UINT64_MAX)
        start = first_within(args->times, start, MIN(end, place), now, limits->oldest);
    if (args->kept_before) {
        start = args->kept_before[start];
        end = args->kept_before[end];
    }
    if (limits->rows)
        start = MAX(start, end - limits->rows);
    span found = {(int32_t)start, (int32_t)end};
    args->spans[place] = found;
}

#endif
