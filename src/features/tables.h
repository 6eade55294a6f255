/* Building what windows over one argument are answered from. Everything is in the scope. */
#ifndef FEATURES_TABLES_H
#define FEATURES_TABLES_H

#include "features/partition.h"
#include "features/records.h"

/* Sets of window functions. */
enum {
    NEED_SQUARES = 1 << WINDOW_VAR | 1 << WINDOW_STD,
    NEED_SUMS = NEED_SQUARES | 1 << WINDOW_SUM | 1 << WINDOW_MEAN,
    NEED_SUM_TABLE = NEED_SUMS | 1 << WINDOW_COUNT
};

typedef struct argument {
    argument_tables tables;
    int32_t *previous; /* for distinct: see link_repeats */
} argument;

/* `functions` has bit f set for each window_function f that will be asked. `column` is in input
 * order, and NULL when rows are counted. */
risq_status argument_create(risq_context *context, const window_source *source,
                            const risq_column *column, unsigned functions, argument *built);

/* The prefix sums of the marks of distinct_marks.h. */
risq_status count_distinct(risq_context *context, const window_source *source,
                           const argument *values, const span *spans, const int32_t **before);

#endif
