/* Finishing windows, and putting their values back in input order.
 *
 * Windows are computed by place, and a row's place is anywhere in memory. Moving one value for each
 * random access would cost more than all the rest, so up to eight windows are written side by side
 * as one record, and each input row then fetches its whole record: a cache line. */
#ifndef FEATURES_RECORDS_H
#define FEATURES_RECORDS_H

#include "expr/operation.h"
#include "features/extreme_table.h"
#include "features/sum_table.h"

enum { RECORD_WINDOWS = 8 };

enum { FINISHED_IN_RECORDS = (1 << (WINDOW_DISTINCT + 1)) - 1 }; /* the functions up to that */

/* Records are whole pairs, which the GPU moves in one access. */
typedef struct __attribute__((aligned(16))) value_pair {
    double values[2];
} value_pair;

/* What one argument's windows are answered from. */
typedef struct argument_tables {
    sum_table sums;
    extreme_table least;
    extreme_table greatest;
} argument_tables;

typedef struct window_query {
    window_function function;
    const span *spans;
    argument_tables tables;
    const int32_t *distinct_before; /* the prefix sums of its marks */
    /* By place. A window whose arithmetic is long has an op of its own, which leaves its values
     * here, so that the common ones' kernel needs few registers. */
    const double *answers;
} window_query;

PORTABLE double moment_value(const sum_table *table, window_function function, span window,
                             int limbs)
{
    moments total;
    span_tallies(&total, table, window);
    span_total(total.sum, table->sums, window, limbs);
    if (needs_squares(function))
        span_total(total.squares, table->squares, window, square_limbs(limbs));
    return finish_moments(&total, function, table->format.shift, limbs);
}

/* `function` and `limbs` are the query's, apart so that they can be constants. */
PORTABLE double window_value(const window_query *query, window_function function, int limbs,
                             int64_t place)
{
    const argument_tables *tables = &query->tables;
    if (!IS_AMONG(function, FINISHED_IN_RECORDS))
        return query->answers[place];
    if (function == WINDOW_DISTINCT)
        return query->distinct_before[place + 1];
    span window = query->spans[place];
    if (function == WINDOW_COUNT)
        return span_count(&tables->sums, window);
    if (function == WINDOW_MIN || function == WINDOW_MAX) {
        bool is_min = function == WINDOW_MIN;
        return finish_extreme(span_extreme(is_min ? &tables->least : &tables->greatest, window),
                              is_min);
    }
    if (limbs == 1)
        return moment_value(&tables->sums, function, window, 1);
    if (limbs == 2)
        return moment_value(&tables->sums, function, window, 2);
    return moment_value(&tables->sums, function, window, 3);
}

PORTABLE int64_t record_pairs(int64_t windows)
{
    return (windows + 1) / 2;
}

typedef struct write_records_args {
    window_query queries[RECORD_WINDOWS];
    int windows;
    const uint8_t *missing_key; /* may be NULL */
    value_pair *records;
    int64_t count;
} write_records_args;

PORTABLE void write_records_row(const write_records_args *args, int64_t place)
{
    bool has_key = !args->missing_key || !args->missing_key[place];
    int64_t pairs = record_pairs(args->windows);
    value_pair pair = {{0, 0}};
    for (int i = 0; i < args->windows; i++) {
        const window_query *query = &args->queries[i];
        int limbs = query->tables.sums.format.limbs;
        pair.values[1] = has_key ? window_value(query, query->function, limbs, place) : the_nan();
        if (i % 2 == 0)
            pair.values[0] = pair.values[1];
        if (i % 2 == 1 || i + 1 == args->windows)
            args->records[place * pairs + i / 2] = pair;
    }
}

typedef struct spread_records_args {
    const value_pair *records;
    const int32_t *places;
    void *columns[RECORD_WINDOWS];
    risq_type types[RECORD_WINDOWS]; /* a float, or int32 for rows, with -1 for none */
    int windows;
    int64_t count;
} spread_records_args;

PORTABLE void store_window(void *column, risq_type type, int64_t row, double value)
{
    if (type == RISQ_FLOAT64)
        ((double *)column)[row] = value;
    else if (type == RISQ_FLOAT32)
        ((float *)column)[row] = narrow_real(value);
    else
        ((int32_t *)column)[row] = is_nan(value) ? -1 : (int32_t)value;
}

PORTABLE void spread_records_row(const spread_records_args *args, int64_t row)
{
    int64_t pairs = record_pairs(args->windows);
    const value_pair *record = args->records + args->places[row] * pairs;
    value_pair fetched[RECORD_WINDOWS / 2] = {{{0, 0}}};
    UNROLL
    for (int i = 0; i < RECORD_WINDOWS / 2; i++)
        if (i < pairs)
            fetched[i] = record[i];
    UNROLL
    for (int i = 0; i < RECORD_WINDOWS; i++)
        if (i < args->windows)
            store_window(args->columns[i], args->types[i], row, fetched[i / 2].values[i % 2]);
}

#endif
