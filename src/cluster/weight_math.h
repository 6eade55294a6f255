/* Weighted rows: exact totals over them, and drawing them. */
#ifndef CLUSTER_WEIGHT_MATH_H
#define CLUSTER_WEIGHT_MATH_H

#include "core/random.h"
#include "metrics/sum_math.h"

typedef struct weighted_rows {
    column_view given; /* with no values, all 1 */
    double unit;       /* a power of two, which no weight exceeds */
    int64_t rows;
    int64_t before, after; /* the rows of the other workers */
} weighted_rows;

PORTABLE int64_t rows_of_all(const weighted_rows *weights)
{
    return weights->before + weights->rows + weights->after;
}

/* From 0 to 1. */
PORTABLE double relative_weight(const weighted_rows *weights, int64_t row)
{
    return weights->given.values ? view_real(&weights->given, row) / weights->unit : 1;
}

/* Takes `largest` as high as lets one such term for each row add up in 62 bits. */
PORTABLE double summing_scale(const weighted_rows *weights, double largest)
{
    return fixed_scale(largest) * power_of_two(-bit_length((uint64_t)rows_of_all(weights)));
}

/* The first op finds the largest magnitude of a value times its relative weight, and in lane 1 the
 * complement of the least but for 0. */
typedef struct largest_product_args {
    weighted_rows weights;
    real_matrix values; /* with no values, all 1 */
    double scale;
    int64_t count;
    uint64_t *result;
} largest_product_args;

typedef largest_product_args sum_products_args;

PORTABLE double weighted_cell(const largest_product_args *args, int64_t cell)
{
    double value =
        args->values.values ? matrix_cell(&args->values, args->values.is_double, cell) : 1;
    return args->weights.given.values
               ? value * relative_weight(&args->weights, cell / args->values.width)
               : value;
}

PORTABLE void largest_product_row(const largest_product_args *args, int64_t cell, uint64_t *lanes)
{
    uint64_t size = bits_of(fabs(weighted_cell(args, cell)));
    lanes[0] = fold_max(lanes[0], size);
    lanes[1] = fold_max(lanes[1], size ? ~size : 0);
}

PORTABLE void sum_products_row(const sum_products_args *args, int64_t cell, uint64_t *lanes)
{
    add_to_lanes(lanes, (int64_t)(weighted_cell(args, cell) * args->scale));
}

/* Sorting by these keys draws rows by their weights, with no replacement (Efraimidis and Spirakis,
 * Inf. Process. Lett. 97, 2006). With `gaps`, it puts the largest first instead. */
typedef struct key_rows_args {
    weighted_rows weights;
    const double *gaps;
    uint64_t seed;
    random_purpose purpose;
    uint32_t round;
    uint64_t *keys;
    int32_t *rows;
    int64_t count;
} key_rows_args;

#define LAST_KEY UINT64_MAX /* of a row with no weight, or no gap */

PORTABLE void key_rows_row(const key_rows_args *args, int64_t row)
{
    double weight = relative_weight(&args->weights, row);
    uint64_t number = (uint64_t)(args->weights.before + row);
    uint32_t word = random_draw(args->seed, args->purpose, number, args->round).word[0];
    args->rows[row] = (int32_t)row;
    if (weight == 0)
        args->keys[row] = LAST_KEY;
    else
        args->keys[row] = args->gaps ? ~bits_of(args->gaps[row])
                                     : bits_of(-exact_log(random_unit(word)) / weight);
}

#endif
