/* The ops behind bins.h. */
#ifndef BINS_OPS_H
#define BINS_OPS_H

#include "bins/cut_math.h"
#include "bins/page.h"
#include "core/backend.h"

RISQ_BEGIN

typedef struct fill_bin_page_args {
    const column_view *views;
    const int32_t *rows; /* the views' row for each of the page's; NULL for the same */
    bin_layout layout;
    const float *edges;
    bin_page page;
} fill_bin_page_args;

/* The search for a bin starts at MISSING_BIN with all the feature's bins as its span, and takes
 * this step until the span is 1. NaN is below no edge and above none, so it stays where it began.
 */
PORTABLE int narrow_bin(const float *edges, int bin, int span, float value)
{
    return bin + (edges[bin + span / 2] <= value ? span / 2 : 0);
}

typedef struct flag_binned_rows_args {
    column_view weights;
    int32_t *flags;
    int64_t count;
} flag_binned_rows_args;

PORTABLE void flag_binned_rows_row(const flag_binned_rows_args *args, int64_t row)
{
    args->flags[row] = view_is_true(&args->weights, row);
}

typedef struct take_binned_rows_args {
    bin_page source;
    const int32_t *rows;
    bin_page page;
    int32_t features;
    int64_t count;
} take_binned_rows_args;

PORTABLE void take_binned_rows_row(const take_binned_rows_args *args, int64_t row)
{
    const bin_page *page = &args->page;
    int64_t words = ((int64_t)page->row_stride << page->wide) / 8;
    const uint64_t *from = (const uint64_t *)args->source.by_row + args->rows[row] * words;
    for (int64_t word = 0; word < words; word++)
        ((uint64_t *)page->by_row)[row * words + word] = from[word];
    for (int32_t feature = 0; feature < args->features; feature++) {
        int64_t at = feature * page->rows + row;
        if (page->wide)
            ((uint16_t *)page->by_feature)[at] = ((const uint16_t *)from)[feature];
        else
            ((uint8_t *)page->by_feature)[at] = ((const uint8_t *)from)[feature];
    }
}

// clang-format off
#define BINS_OPS(OP) \
    OP(draw_bin_sample) OP(read_bin_sample) OP(flag_distinct_values) OP(propose_cuts) \
    OP(fill_bin_page) OP(flag_binned_rows) OP(take_binned_rows)
// clang-format on
DECLARE_OPS(bins, BINS_OPS)

RISQ_END

#endif
