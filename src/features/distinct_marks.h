/* Distinct counts without sets.
 *
 * A value counts in a window if it is inside and its previous occurrence is not. Windows only move
 * forward, so those where that holds are consecutive: the value marks +1 at the first and -1 after
 * the last, and a prefix sum of the marks is every window's count. */
#ifndef FEATURES_DISTINCT_MARKS_H
#define FEATURES_DISTINCT_MARKS_H

#include "features/bounds.h"

enum { NEVER_BEFORE = -1, NEVER_COUNTS = INT32_MAX };

/* From the source grouped by value. An occurrence under another key may stand as the previous one:
 * it lies before any window of this key. */
typedef struct link_repeats_args {
    const int32_t *order;
    const int32_t *starts;
    const uint8_t *missing;
    int32_t *previous;
    int64_t count;
} link_repeats_args;

PORTABLE void link_repeats_row(const link_repeats_args *args, int64_t at)
{
    int32_t previous = args->starts[at] ? NEVER_BEFORE : args->order[at - 1];
    args->previous[args->order[at]] = args->missing && args->missing[at] ? NEVER_COUNTS : previous;
}

/* The first place from `first` on, or `last`, whose span ends (or starts) beyond `position`. */
PORTABLE int64_t first_beyond(const span *spans, bool by_end, int64_t first, int64_t last,
                              int64_t position)
{
    for (int64_t step = 1; step <= last - first; step *= 2) {
        const span *probe = &spans[first + step - 1];
        if ((by_end ? probe->end : probe->start) > position) {
            last = first + step - 1;
            break;
        }
        first += step;
    }
    while (first < last) {
        int64_t middle = (first + last) / 2;
        if ((by_end ? spans[middle].end : spans[middle].start) > position)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

typedef struct mark_distinct_args {
    const span *spans;
    const int32_t *previous;
    const int32_t *positions;    /* NULL with no `where` */
    const int32_t *first_askers; /* see placing */
    int32_t *marks;              /* by place, with one more at the end */
    int64_t places;
    int64_t count;
} mark_distinct_args;

PORTABLE void mark_distinct_row(const mark_distinct_args *args, int64_t at)
{
    int32_t previous = args->previous[at];
    if (previous == NEVER_COUNTS)
        return;
    int64_t position = args->positions ? args->positions[at] : at;
    int64_t first = args->first_askers ? args->first_askers[position] : position;
    int64_t enters = first_beyond(args->spans, true, first, args->places, at);
    int64_t counts = first_beyond(args->spans, false, enters, args->places, previous);
    int64_t leaves = first_beyond(args->spans, false, counts, args->places, at);
    if (counts < leaves) {
        atomic_add32(&args->marks[counts], 1);
        atomic_add32(&args->marks[leaves], -1);
    }
}

#endif
