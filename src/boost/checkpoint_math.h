/* The steps of checkpoints that are independent for each row. */
#ifndef BOOST_CHECKPOINT_MATH_H
#define BOOST_CHECKPOINT_MATH_H

#include "bins/page.h"
#include "boost/target_math.h"
#include "trees/feature_rules.h"

/* Sums a hash of each row's number among all workers' rows and of all that is learnt from it. */
typedef struct fingerprint_rows_args {
    bin_page run;
    int32_t features;
    int64_t first; /* of the run, among this worker's rows */
    int64_t worker_first;
    row_targets wanted;
    row_margins margins;
    int64_t count;
    uint64_t *result;
} fingerprint_rows_args;

PORTABLE void fingerprint_rows_row(const fingerprint_rows_args *args, int64_t place,
                                   uint64_t *lanes)
{
    int64_t row = args->first + place;
    uint64_t print = derived_key((uint64_t)(args->worker_first + row), 1);
    print = derived_key(print, bits_of(args->wanted.labels[row]));
    print = derived_key(print, bits_of(weight_of(&args->wanted, row)));
    for (int32_t output = 0; output < args->margins.outputs; output++)
        print = derived_key(print, bits_of(start_of(&args->margins, output, row)));
    for (int32_t feature = 0; feature < args->features; feature++)
        print = derived_key(print, (uint64_t)page_bin(&args->run, feature, place));
    lanes[0] += print;
}

/* Gives each cell a value that falls in its bin, which trees send the same way. */
typedef struct unbin_rows_args {
    bin_page run;
    bin_layout layout;
    const float *edges;
    int64_t first;
    float *values; /* [row][feature] */
    int64_t count; /* of cells */
} unbin_rows_args;

PORTABLE void unbin_rows_row(const unbin_rows_args *args, int64_t cell)
{
    const bin_layout *layout = &args->layout;
    int feature = (int)(cell % layout->features);
    int bin = page_bin(&args->run, feature, args->first + cell / layout->features);
    bool is_category = layout->is_category && layout->is_category[feature];
    float value = is_category ? (float)(bin - 1) : args->edges[layout->offsets[feature] + bin];
    args->values[cell] = bin == MISSING_BIN ? (float)the_nan() : value;
}

#endif
