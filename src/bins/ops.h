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

#define BINS_OPS(OP)    \
    OP(draw_bin_sample) \
    OP(read_bin_sample) OP(flag_distinct_values) OP(propose_cuts) OP(fill_bin_page)
DECLARE_OPS(bins, BINS_OPS)

RISQ_END

#endif
