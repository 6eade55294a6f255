/* Finding each row's window.
 *
 * Rows are sorted by key, time and input order. A *place* is where a row that asks then stands, and
 * a *position* is where a row that may be read does. Without of= and from= these are the same rows,
 * and the same numbers. The *source* is the positions that `where` keeps, numbered again. A window
 * is a span of the source, and both of its ends only ever move forward from one place to the next.
 */
#ifndef FEATURES_BOUNDS_H
#define FEATURES_BOUNDS_H

#include "column/view.h"

typedef struct __attribute__((aligned(8))) span {
    int32_t start;
    int32_t end;
} span;

typedef struct placing {
    /* By place. */
    int32_t *rows;
    int64_t *times;
    int32_t *key_starts;  /* the first position with its key */
    uint8_t *missing_key; /* NULL if no row lacks its key */
    /* Also by place, and NULL if places are positions: how many positions come before the row, and
     * whether the next is the row itself. */
    int32_t *positions;
    uint8_t *has_self;

    int32_t *places; /* by row */

    /* By position. */
    int32_t *read_rows;
    int64_t *read_times;
    int32_t *first_askers; /* a place before which none can see it; NULL if places are positions */
} placing;

PORTABLE int64_t own_position(const placing *layout, int64_t place)
{
    return layout->positions ? layout->positions[place] : place;
}

PORTABLE bool reads_itself(const placing *layout, int64_t place)
{
    return !layout->has_self || layout->has_self[place];
}

/* Sorted entries, cut into runs of equal keys. */
typedef struct key_runs {
    const int32_t *before; /* by entry: how many runs start before it */
    const int32_t *starts;
} key_runs;

PORTABLE int32_t run_of(key_runs runs, int64_t at)
{
    return runs.before[at + 1] - 1;
}

typedef struct place_rows_args {
    column_view time;
    key_runs runs;
    placing layout; /* which has its rows */
    int64_t count;
} place_rows_args;

PORTABLE void place_rows_row(const place_rows_args *args, int64_t place)
{
    const placing *layout = &args->layout;
    int32_t row = layout->rows[place];
    layout->times[place] = view_integer(&args->time, row);
    layout->key_starts[place] = args->runs.starts[run_of(args->runs, place)];
    layout->places[row] = (int32_t)place;
}

typedef struct flag_matches_args {
    column_view condition;
    const int32_t *order;
    int32_t *flags;
    int64_t count;
} flag_matches_args;

PORTABLE void flag_matches_row(const flag_matches_args *args, int64_t position)
{
    args->flags[position] = view_is_true(&args->condition, args->order[position]);
}

/* `time` is not after `now`. */
PORTABLE bool is_older(int64_t time, int64_t now, uint64_t age)
{
    return (uint64_t)now - (uint64_t)time > age;
}

/* The first place in [first, last] from which none of some ascending items, of `width` bytes, is
 * more than `age` below `now`. It gallops back from `last`, so a short window costs little in a
 * long history. */
PORTABLE int64_t first_within(const void *items, int width, int64_t first, int64_t last,
                              int64_t now, uint64_t age)
{
    for (int64_t step = 1; step <= last - first; step *= 2) {
        if (is_older((int64_t)load_item(items, last - step, width), now, age)) {
            first = last - step + 1;
            break;
        }
        last -= step;
    }
    while (first < last) {
        int64_t middle = (first + last) / 2;
        if (is_older((int64_t)load_item(items, middle, width), now, age))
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
    placing layout;
    const int32_t *kept_before; /* by position: its number in the source; NULL with no `where` */
    reach limits;
    span *spans;
    int64_t count;
} find_spans_args;

/* From positions to the source. */
PORTABLE span span_in_source(const find_spans_args *args, int64_t start, int64_t end)
{
    if (args->kept_before) {
        start = args->kept_before[start];
        end = args->kept_before[end];
    }
    if (args->limits.rows)
        start = MAX(start, end - args->limits.rows);
    span found = {(int32_t)start, (int32_t)end};
    return found;
}

/* Before `where` and a number of rows apply. */
PORTABLE span search_positions(const find_spans_args *args, int64_t place)
{
    const reach *limits = &args->limits;
    const placing *layout = &args->layout;
    int64_t now = layout->times[place];
    int64_t own = own_position(layout, place);
    int64_t start = layout->key_starts[place];
    int64_t end = own + (limits->with_self && reads_itself(layout, place));
    if (limits->is_delayed)
        end = first_within(layout->read_times, sizeof now, start, own, now, limits->most_recent);
    if (limits->oldest != UINT64_MAX)
        start =
            first_within(layout->read_times, sizeof now, start, MIN(end, own), now, limits->oldest);
    span found = {(int32_t)start, (int32_t)end};
    return found;
}

PORTABLE void find_spans_row(const find_spans_args *args, int64_t place)
{
    span found = search_positions(args, place);
    args->spans[place] = span_in_source(args, found.start, found.end);
}

#endif
