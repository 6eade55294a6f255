/* What the windows over one argument of a source are answered from. Everything is in the scope. */
#ifndef FEATURES_ARGUMENT_H
#define FEATURES_ARGUMENT_H

#include "features/records.h"
#include "features/sorted_tables.h"
#include "features/tables.h"

typedef struct argument {
    /* The caller's part. Columns are in input order, and NULL if no window has them. */
    const window_source *source;
    unsigned functions; /* bit f for each window_function f that will be asked */
    const risq_column *column;
    const risq_column *paired;
    const risq_column *probe;

    argument_tables tables;
    product_table products;
    sequence_table sequence;
    int32_t *previous; /* for distinct: see link_repeats */
    occurrence_table occurrences;
    order_table order;
} argument;

risq_status build_argument(risq_context *context, argument *built);

/* Does whatever one window needs before its record is written. */
risq_status prepare_query(risq_context *context, const argument *values, const window_shape *shape,
                          const span *spans, window_query *query);

#endif
