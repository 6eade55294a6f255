/* The ops behind bins.h. */
#ifndef BINS_OPS_H
#define BINS_OPS_H

#include "bins/cut_math.h"
#include "bins/page.h"
#include "column/sparse_math.h"
#include "core/backend.h"

RISQ_BEGIN

typedef struct fill_bin_page_args {
    const column_view *views;
    const int32_t *rows; /* the views' row for each of the page's; NULL for the same */
    bin_layout layout;
    const float *edges;
    bin_page page;
    int64_t first; /* of the page's rows to fill */
    int64_t count;
} fill_bin_page_args;

/* The search for a bin starts at MISSING_BIN with all the feature's bins as its span, and takes
 * this step until the span is 1. NaN is below no edge and above none, so it stays where it began.
 */
PORTABLE int narrow_bin(const float *edges, int bin, int span, float value)
{
    return bin + (edges[bin + span / 2] <= value ? span / 2 : 0);
}

typedef struct flag_weighted_rows_args {
    column_view weights;
    int32_t *flags;
    int64_t count;
} flag_weighted_rows_args;

PORTABLE void flag_weighted_rows_row(const flag_weighted_rows_args *args, int64_t row)
{
    args->flags[row] = view_is_true(&args->weights, row);
}

PORTABLE int find_bin(const bin_layout *layout, const float *edges, int feature, float value)
{
    int bin = MISSING_BIN;
    for (int span = feature_bins(layout, feature); span > 1; span -= span / 2)
        bin = narrow_bin(edges + layout->offsets[feature], bin, span, value);
    return bin;
}

typedef struct find_absent_bins_args {
    bin_layout layout;
    const float *edges;
    float absent;
    uint16_t *bins;
    int64_t count;
} find_absent_bins_args;

PORTABLE void find_absent_bins_row(const find_absent_bins_args *args, int64_t feature)
{
    args->bins[feature] =
        (uint16_t)find_bin(&args->layout, args->edges, (int)feature, args->absent);
}

typedef struct bin_entries_args {
    sparse_view rows;
    bin_layout layout;
    const float *edges;
    binned_entry *entries;
    int64_t count;
} bin_entries_args;

PORTABLE void bin_entries_row(const bin_entries_args *args, int64_t entry)
{
    int32_t feature = args->rows.features[entry];
    float value = (float)view_real(&args->rows.values, entry);
    args->entries[entry].feature = (uint16_t)feature;
    args->entries[entry].bin = (uint16_t)find_bin(&args->layout, args->edges, feature, value);
}

typedef struct list_row_spans_args {
    const int32_t *starts;
    const int32_t *rows; /* NULL for all */
    entry_span *spans;
    int64_t count;
} list_row_spans_args;

PORTABLE void list_row_spans_row(const list_row_spans_args *args, int64_t row)
{
    int64_t from = args->rows ? args->rows[row] : row;
    args->spans[row].begin = args->starts[from];
    args->spans[row].end = args->starts[from + 1];
}

/* Copies rows of any page to a dense one. An item is a group of features of one row. */
typedef struct take_binned_rows_args {
    bin_page source;
    const int32_t *rows; /* NULL for all */
    bin_page page;
    int32_t features;
    int64_t count;
} take_binned_rows_args;

PORTABLE void store_bin(bool wide, void *bins, int64_t at, int bin)
{
    if (wide)
        ((uint16_t *)bins)[at] = (uint16_t)bin;
    else
        ((uint8_t *)bins)[at] = (uint8_t)bin;
}

PORTABLE void take_binned_rows_row(const take_binned_rows_args *args, int64_t item)
{
    const bin_page *page = &args->page;
    int64_t row = item % page->rows;
    int64_t from = args->rows ? args->rows[row] : row;
    int first = (int)(item / page->rows) * FEATURE_GROUP;
    for (int feature = first; feature < first + FEATURE_GROUP; feature++) {
        int bin = MISSING_BIN;
        if (feature < args->features) {
            bin = page_bin(&args->source, feature, from);
            store_bin(page->wide, page->by_feature, feature * page->rows + row, bin);
        }
        store_bin(page->wide, page->by_row, row * page->row_stride + feature, bin);
    }
}

/* Copies the first `words` of each row: to its own place, or to place `numbers[row] - 1` unless
 * that is -1. Places from `head_rows` on are in `tail`. */
typedef struct place_binned_rows_args {
    const uint64_t *source;
    int64_t source_words;
    int64_t words;
    const int32_t *numbers;
    uint64_t *head;
    int64_t head_rows;
    uint64_t *tail;
    int64_t count;
} place_binned_rows_args;

PORTABLE void place_binned_rows_row(const place_binned_rows_args *args, int64_t row)
{
    int64_t place = args->numbers ? args->numbers[row] - 1 : row;
    if (place < 0)
        return;
    uint64_t *target = place < args->head_rows
                           ? args->head + place * args->words
                           : args->tail + (place - args->head_rows) * args->words;
    for (int64_t word = 0; word < args->words; word++)
        target[word] = args->source[row * args->source_words + word];
}

// clang-format off
#define BINS_OPS(OP) \
    OP(draw_bin_sample) OP(read_bin_sample) OP(read_sampled_entries) OP(add_absent_zeros) \
    OP(find_feature_runs) OP(flag_distinct_values) OP(place_quantiles) OP(share_spare_bins) \
    OP(propose_cuts) OP(fill_bin_page) OP(flag_weighted_rows) OP(find_absent_bins) OP(bin_entries) \
    OP(list_row_spans) OP(take_binned_rows) OP(copy_drawn_rows) OP(place_binned_rows)
// clang-format on
DECLARE_OPS(bins, BINS_OPS)

RISQ_END

#endif
