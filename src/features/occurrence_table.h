/* is_new, from each value's occurrences in order: the last one before a span's end either lies in
 * the span, or none does. */
#ifndef FEATURES_OCCURRENCE_TABLE_H
#define FEATURES_OCCURRENCE_TABLE_H

#include "features/bounds.h"

/* The source's values, followed by each place's own, sorted stably. Where those are the same list,
 * it is there once, and `first_probe` is 0. */
typedef struct value_classes {
    int32_t *order;
    key_runs runs;
    const uint8_t *missing; /* may be NULL */
    int64_t first_probe;
    int64_t count;
} value_classes;

typedef struct occurrence_table {
    const int32_t *order;
    span *earlier; /* by place: the part of `order` with its value before it; -1 if it has none */
} occurrence_table;

typedef struct list_occurrences_args {
    value_classes classes;
    span *earlier;
    int64_t count;
} list_occurrences_args;

PORTABLE void list_occurrences_row(const list_occurrences_args *args, int64_t at)
{
    const value_classes *classes = &args->classes;
    int64_t place = classes->order[at] - classes->first_probe;
    bool is_missing = classes->missing && classes->missing[at];
    span earlier = {is_missing ? -1 : classes->runs.starts[run_of(classes->runs, at)], (int32_t)at};
    if (place >= 0)
        args->earlier[place] = earlier;
}

/* The first of the ascending order[first .. last) that is not below `bound`, or `last`. */
PORTABLE int64_t first_not_below(const int32_t *order, int64_t first, int64_t last, int32_t bound)
{
    return first_within(order, sizeof *order, first, last, INT32_MAX,
                        (uint64_t)(INT32_MAX - bound));
}

typedef struct answer_is_new_args {
    occurrence_table table;
    const span *spans;
    double *answers;
    int64_t count;
} answer_is_new_args;

PORTABLE void answer_is_new_row(const answer_is_new_args *args, int64_t place)
{
    const int32_t *order = args->table.order;
    span earlier = args->table.earlier[place];
    span window = args->spans[place];
    if (earlier.start < 0) {
        args->answers[place] = the_nan();
        return;
    }
    int64_t after = first_not_below(order, earlier.start, earlier.end, window.end);
    args->answers[place] = after == earlier.start || order[after - 1] < window.start;
}

#endif
