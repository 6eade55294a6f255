/* The steps of deriving.h that are independent for each row. There is one output. */
#ifndef BOOST_DERIVING_MATH_H
#define BOOST_DERIVING_MATH_H

#include "boost/round_math.h"

typedef struct narrow_labels_args {
    const double *labels;
    uint8_t *bytes;
    int64_t count;
} narrow_labels_args;

PORTABLE void narrow_labels_row(const narrow_labels_args *args, int64_t row)
{
    args->bytes[row] = args->labels[row] == 1;
}

typedef struct row_slopes {
    loss_function loss;
    row_targets wanted;
    const uint8_t *byte_labels; /* stand in for the others; or NULL */
    row_margins margins;
} row_slopes;

PORTABLE gradient_pair pair_at(const row_slopes *slopes, int64_t row, double margin)
{
    double label = slopes->byte_labels ? slopes->byte_labels[row] : slopes->wanted.labels[row];
    return weighted_pair(derivatives_of(&slopes->loss, 0, label, margin),
                         weight_with_label(&slopes->wanted, row, label));
}

typedef struct advance_margins_args {
    row_slopes slopes;
    int64_t count;
    uint64_t *result;
} advance_margins_args;

PORTABLE void advance_margins_row(const advance_margins_args *args, int64_t row, uint64_t *lanes)
{
    gradient_pair unkept;
    put_pair(&unkept, pair_at(&args->slopes, row, advance_margin(&args->slopes.margins, 0, row)),
             lanes);
}

typedef struct derive_pairs_args {
    row_slopes slopes;
    int64_t first;
    gradient_pair *pairs;
    int64_t count;
} derive_pairs_args;

PORTABLE void derive_pairs_row(const derive_pairs_args *args, int64_t place)
{
    const row_margins *margins = &args->slopes.margins;
    int64_t row = args->first + place;
    args->pairs[place] =
        pair_at(&args->slopes, row, start_of(margins, 0, row) + margins->sums[row]);
}

#endif
