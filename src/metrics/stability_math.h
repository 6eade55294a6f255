/* The quantiles and the bins of many columns at once. Weights here are scaled so that the sum of a
 * column's fits 64 bits. */
#ifndef METRICS_STABILITY_MATH_H
#define METRICS_STABILITY_MATH_H

#include "metrics/target_math.h"
#include "primitives/tally.h"
#include "primitives/wide.h"

typedef struct binned_column {
    column_view view;
    const uint32_t *edges; /* of numbers, as ordered_float: one for each bin but the last two */
    const int32_t *bin_of_code; /* of text */
    int32_t bins;
    int32_t first_bin; /* among those of all columns */
} binned_column;

/* Neighbouring cells are neighbours in memory: along the rows of a matrix, else down the columns.
 */
typedef struct column_batch {
    const binned_column *columns;
    uint32_t width;
    uint32_t rows;
    bool is_row_major;
} column_batch;

typedef struct batch_cell {
    uint32_t column;
    uint32_t row;
} batch_cell;

/* A batch has fewer than 2^32 cells. */
PORTABLE batch_cell cell_of_batch(const column_batch *batch, int64_t item)
{
    uint32_t line = batch->is_row_major ? batch->width : batch->rows;
    uint32_t along = (uint32_t)item % line, across = (uint32_t)item / line;
    batch_cell cell = {batch->is_row_major ? along : across, batch->is_row_major ? across : along};
    return cell;
}

PORTABLE uint32_t number_key(const column_view *view, int64_t row)
{
    return ordered_float((float)view_real(view, row));
}

/* Keys that sort by column and then by value, with what is missing or has no weight last. */
typedef struct key_batch_args {
    column_batch batch;
    targets_view targets;
    uint64_t *keys;
    int32_t *rows;
    int64_t count;
} key_batch_args;

PORTABLE void key_batch_row(const key_batch_args *args, int64_t item)
{
    batch_cell cell = cell_of_batch(&args->batch, item);
    uint32_t key = target_weight(&args->targets, cell.row) > 0
                       ? number_key(&args->batch.columns[cell.column].view, cell.row)
                       : ORDERED_NAN;
    args->keys[item] = (uint64_t)cell.column << 32 | key;
    args->rows[item] = (int32_t)cell.row;
}

typedef struct weigh_sorted_args {
    targets_view targets;
    const int32_t *rows;
    uint64_t *weights;
    int64_t count;
} weigh_sorted_args;

PORTABLE void weigh_sorted_row(const weigh_sorted_args *args, int64_t place)
{
    args->weights[place] = fixed_weight(&args->targets, args->rows[place]);
}

/* Edge j of a column is its least value that has (j + 1) / bins of the weight at or below it. A
 * column with no values gets ORDERED_NAN. */
typedef struct pick_quantiles_args {
    const uint64_t *keys;
    const uint64_t *before; /* prefix sums of the weights, which may wrap; NULL for all 1 */
    int64_t rows;
    int32_t bins;
    uint32_t *edges; /* [column][bins - 1] */
    int64_t count;
} pick_quantiles_args;

PORTABLE uint64_t weight_of_first(const pick_quantiles_args *args, int64_t start, int64_t count)
{
    return args->before ? args->before[start + count] - args->before[start] : (uint64_t)count;
}

PORTABLE void pick_quantiles_row(const pick_quantiles_args *args, int64_t item)
{
    int64_t start = item / (args->bins - 1) * args->rows;
    int64_t low = 0, high = args->rows;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if ((uint32_t)args->keys[start + middle] == ORDERED_NAN)
            high = middle;
        else
            low = middle + 1;
    }
    uint128 wanted =
        (uint128)weight_of_first(args, start, high) * (uint64_t)(item % (args->bins - 1) + 1);
    for (low = 0; low < high;) {
        int64_t middle = (low + high) / 2;
        if ((uint128)weight_of_first(args, start, middle + 1) * (uint64_t)args->bins >= wanted)
            high = middle;
        else
            low = middle + 1;
    }
    args->edges[item] = (uint32_t)args->keys[start + low];
}

typedef struct weigh_bins_args {
    column_batch batch;
    targets_view targets;
    uint64_t *buckets; /* the bins of all columns */
    int64_t count;
} weigh_bins_args;

PORTABLE int32_t bin_of_row(const binned_column *column, int64_t row)
{
    if (view_is_missing(&column->view, row))
        return column->bins - 1;
    if (column->bin_of_code)
        return column->bin_of_code[view_integer(&column->view, row)];
    uint32_t key = number_key(&column->view, row);
    int32_t low = 0, high = column->bins - 2;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        bool is_above = key > column->edges[middle];
        low = is_above ? middle + 1 : low;
        high = is_above ? high : middle;
    }
    return low;
}

PORTABLE tally_entry weigh_bins_row(const weigh_bins_args *args, int64_t item)
{
    batch_cell cell = cell_of_batch(&args->batch, item);
    const binned_column *column = &args->batch.columns[cell.column];
    tally_entry entry = {column->first_bin + bin_of_row(column, cell.row),
                         args->targets.weights.values ? fixed_weight(&args->targets, cell.row) : 1};
    return entry;
}

#endif
