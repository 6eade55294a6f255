/* Placing the rows that ask among the rows that are read, for of= and from=.
 *
 * Both are sorted together as *entries*: first every row that is read, under its `by`, and then
 * every row that asks, under its `of`. The sorted entries are then parted into places and
 * positions.
 */
#ifndef FEATURES_MERGE_H
#define FEATURES_MERGE_H

#include "features/bounds.h"

/* In one table each row is two entries. It asks just before it can be read. */
typedef struct pair_entries_args {
    const int32_t *by_time; /* may be NULL */
    int32_t *order;
    int64_t count; /* of rows */
} pair_entries_args;

PORTABLE void pair_entries_row(const pair_entries_args *args, int64_t at)
{
    int32_t row = args->by_time ? args->by_time[at] : (int32_t)at;
    args->order[2 * at] = (int32_t)args->count + row;
    args->order[2 * at + 1] = row;
}

typedef struct flag_read_entries_args {
    const int32_t *order;
    int64_t positions;
    int32_t *flags;
    int64_t count;
} flag_read_entries_args;

PORTABLE void flag_read_entries_row(const flag_read_entries_args *args, int64_t at)
{
    args->flags[at] = args->order[at] < args->positions;
}

typedef struct part_entries_args {
    column_view time; /* by entry */
    const int32_t *order;
    key_runs runs;
    const uint8_t *missing; /* may be NULL */
    const int32_t *read_before;
    int64_t positions;
    bool is_one_table;
    placing layout;
    int64_t count;
} part_entries_args;

PORTABLE void part_entries_row(const part_entries_args *args, int64_t at)
{
    const placing *layout = &args->layout;
    int32_t entry = args->order[at];
    int32_t position = args->read_before[at];
    int32_t place = (int32_t)at - position;
    int64_t time = view_integer(&args->time, entry);
    if (entry < args->positions) {
        layout->read_rows[position] = entry;
        layout->read_times[position] = time;
        layout->first_askers[position] = MAX(place - 1, 0);
        return;
    }
    int32_t row = entry - (int32_t)args->positions;
    int32_t run = run_of(args->runs, at);
    layout->rows[place] = row;
    layout->times[place] = time;
    layout->key_starts[place] = args->read_before[args->runs.starts[run]];
    layout->missing_key[place] = args->missing && args->missing[at];
    layout->positions[place] = position;
    layout->has_self[place] = args->is_one_table && at + 1 < args->count &&
                              args->order[at + 1] == row && run_of(args->runs, at + 1) == run;
    layout->places[row] = place;
}

#endif
