/* skew, cov, corr and slope: the prefix sums of sum_table.h, and those of the cubes, or of two
 * values' products, as well. A span's totals are widened to what the arithmetic takes. */
#ifndef FEATURES_PRODUCT_TABLE_H
#define FEATURES_PRODUCT_TABLE_H

#include "aggregate/pairs.h"
#include "aggregate/skew.h"
#include "features/sum_table.h"

typedef struct product_table {
    sum_table sides[2]; /* skew has only the first */
    uint64_t *products;
    int limbs;
} product_table;

PORTABLE void store_product(const product_table *table, int64_t at, const uint64_t *product,
                            int width)
{
    UNROLL
    for (int i = 0; i < width; i++)
        if (i < table->limbs)
            table->products[at * table->limbs + i] = product[i];
}

/* As span_total, into a constant `width` of at least `limbs`. */
PORTABLE void widened_total(uint64_t *total, int width, const uint64_t *before, span window,
                            int limbs, bool is_signed)
{
    uint64_t start[MOST_SCANNED_LIMBS];
    UNROLL
    for (int i = 0; i < width; i++) {
        start[i] = i < limbs ? before[(int64_t)window.start * limbs + i] : 0;
        total[i] = i < limbs ? before[(int64_t)window.end * limbs + i] : 0;
    }
    wide_subtract(total, total, start, width);
    UNROLL
    for (int i = 1; i < width; i++)
        if (i >= limbs)
            total[i] = is_signed && total[i - 1] >> 63 ? UINT64_MAX : 0;
}

PORTABLE void widened_moments(moments *total, const sum_table *table, span window)
{
    int limbs = table->format.limbs;
    span_tallies(total, table, window);
    widened_total(total->sum, WIDEST_SUM, table->sums, window, limbs, true);
    widened_total(total->squares, MOST_LIMBS, table->squares, window, square_limbs(limbs), false);
}

typedef struct lift_cubes_args {
    column_view values;
    product_table table;
    int64_t count;
} lift_cubes_args;

PORTABLE void lift_cubes_row(const lift_cubes_args *args, int64_t at)
{
    uint64_t cube[WIDEST_CUBES];
    lift_cube(fixed_of_row(&args->values, at), args->table.sides[0].format.shift, cube);
    store_product(&args->table, at, cube, WIDEST_CUBES);
}

typedef struct answer_skew_args {
    product_table table;
    const span *spans;
    double *answers;
    int64_t count;
} answer_skew_args;

PORTABLE void answer_skew_row(const answer_skew_args *args, int64_t place)
{
    const product_table *table = &args->table;
    span window = args->spans[place];
    skew_moments total;
    widened_moments(&total.low, &table->sides[0], window);
    widened_total(total.cubes, WIDEST_CUBES, table->products, window, table->limbs, true);
    args->answers[place] = finish_skew(&total, table->sides[0].format.shift);
}

typedef struct lift_products_args {
    column_view values[2];
    product_table table;
    int64_t count;
} lift_products_args;

PORTABLE void lift_products_row(const lift_products_args *args, int64_t at)
{
    const sum_table *sides = args->table.sides;
    fixed_value pair[2] = {fixed_of_row(&args->values[0], at), fixed_of_row(&args->values[1], at)};
    int shifts[2] = {sides[0].format.shift, sides[1].format.shift};
    uint64_t product[MOST_LIMBS];
    lift_product(pair, shifts, product);
    store_product(&args->table, at, product, MOST_LIMBS);
}

typedef struct answer_pair_args {
    window_function function;
    product_table table;
    const span *spans;
    double *answers;
    int64_t count;
} answer_pair_args;

PORTABLE void answer_pair_row(const answer_pair_args *args, int64_t place)
{
    const product_table *table = &args->table;
    span window = args->spans[place];
    int shifts[2] = {table->sides[0].format.shift, table->sides[1].format.shift};
    pair_moments total;
    widened_moments(&total.sides[0], &table->sides[0], window);
    widened_moments(&total.sides[1], &table->sides[1], window);
    widened_total(total.products, MOST_LIMBS, table->products, window, table->limbs, true);
    args->answers[place] = finish_pair(&total, args->function, shifts);
}

#endif
