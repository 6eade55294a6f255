/* Windows that go by the order of the rows: changes, first, last, lag and since_last, each in O(1).
 * The three that pick a value answer with its input row, so that it may be of any type. */
#ifndef FEATURES_SEQUENCE_TABLE_H
#define FEATURES_SEQUENCE_TABLE_H

#include "aggregate/elapsed.h"
#include "expr/operation.h"
#include "features/bounds.h"
#include "frame/ops.h"

/* The source's values that are not missing. */
typedef struct sequence_table {
    const int32_t *present_before;
    const int32_t *present;
    int32_t *changes_before; /* how many of them differ from the one before */
} sequence_table;

typedef struct flag_changes_args {
    column_view values;
    sequence_table table;
    int64_t count;
} flag_changes_args;

PORTABLE void flag_changes_row(const flag_changes_args *args, int64_t at)
{
    const int32_t *present = args->table.present;
    args->table.changes_before[at] =
        at > 0 && key_code(&args->values, present[at]) != key_code(&args->values, present[at - 1]);
}

typedef struct answer_sequence_args {
    window_function function;
    int32_t steps;
    sequence_table table;
    placing layout;
    int64_t tick;             /* nanoseconds */
    const int32_t *rows;      /* of the source */
    const int32_t *positions; /* of the source; NULL with no `where` */
    const span *spans;
    double *answers;
    int64_t count;
} answer_sequence_args;

PORTABLE double sequence_value(const answer_sequence_args *args, int64_t place)
{
    const sequence_table *table = &args->table;
    span window = args->spans[place];
    if (args->function == WINDOW_LAG)
        return window.end - window.start < args->steps ? the_nan()
                                                       : args->rows[window.end - args->steps];
    if (args->function == WINDOW_SINCE_LAST) {
        if (window.start == window.end)
            return the_nan();
        int32_t last = args->positions ? args->positions[window.end - 1] : window.end - 1;
        return finish_since_last(args->layout.times[place], args->layout.read_times[last],
                                 args->tick);
    }
    int32_t first = table->present_before[window.start];
    int32_t end = table->present_before[window.end];
    if (args->function == WINDOW_CHANGES)
        return first == end ? 0 : table->changes_before[end] - table->changes_before[first + 1];
    if (first == end)
        return the_nan();
    return args->rows[table->present[args->function == WINDOW_FIRST ? first : end - 1]];
}

PORTABLE void answer_sequence_row(const answer_sequence_args *args, int64_t place)
{
    args->answers[place] = sequence_value(args, place);
}

#endif
