/* Binned rows as ops see them. */
#ifndef BINS_PAGE_H
#define BINS_PAGE_H

#include "core/portable.h"

enum {
    MISSING_BIN = 0, /* of every feature; its values' bins follow, in ascending order */
    MOST_BINS = 1024,
    MOST_NARROW_BINS = 256, /* what fits in a byte */
    FEATURE_GROUP = 32,     /* rows are padded to a multiple of this many features */
    LEAN_GROUP = 8          /* or those of a lean page, of this many */
};

/* Where each feature's bins lie among those of all features. The same for every page. */
typedef struct bin_layout {
    const int32_t *offsets;     /* features + 1 */
    const uint8_t *is_category; /* for each feature; NULL if none is. Category c has bin c + 1. */
    int32_t features;
    int32_t total_bins;
    int32_t most_bins; /* of one feature */
    int32_t most_category_bins;
} bin_layout;

typedef struct __attribute__((aligned(4))) binned_entry {
    uint16_t feature;
    uint16_t bin;
} binned_entry;

typedef struct __attribute__((aligned(8))) entry_span {
    int32_t begin;
    int32_t end;
} entry_span;

/* The bins of sparse rows. Pages of different rows can share the entries. */
typedef struct sparse_bins {
    const entry_span *spans;     /* each row's entries; NULL in a dense page */
    const binned_entry *entries; /* within a row, by feature */
    const uint16_t *absent;      /* each feature's bin in a row that lacks it */
} sparse_bins;

/* A run of rows. Dense ones are kept twice: counting reads whole rows, and following a split reads
 * one feature. Lean ones have only the first array (see lean.h), and sparse ones neither. */
typedef struct bin_page {
    void *by_row;     /* [row][row_stride]; the padding is MISSING_BIN */
    void *by_feature; /* [feature][row] */
    int64_t rows;
    int32_t row_stride;
    bool wide; /* a bin has 16 bits, not 8 */
    bool is_lean;
    sparse_bins sparse;
    const struct lean_bins *lean; /* on the host; only if the page must be read by visit_page */
} bin_page;

PORTABLE int feature_bins(const bin_layout *layout, int feature)
{
    return layout->offsets[feature + 1] - layout->offsets[feature];
}

/* The first of a row's entries whose feature is not below this one, or their end. */
PORTABLE int32_t first_entry_from(const sparse_bins *sparse, entry_span entries, int feature)
{
    while (entries.begin < entries.end) {
        int32_t middle = entries.begin + (entries.end - entries.begin) / 2;
        bool is_below = sparse->entries[middle].feature < feature;
        entries.begin = is_below ? middle + 1 : entries.begin;
        entries.end = is_below ? entries.end : middle;
    }
    return entries.begin;
}

PORTABLE int sparse_bin(const sparse_bins *sparse, int feature, int64_t row)
{
    entry_span entries = sparse->spans[row];
    int32_t at = first_entry_from(sparse, entries, feature);
    bool is_stored = at < entries.end && sparse->entries[at].feature == feature;
    return is_stored ? sparse->entries[at].bin : sparse->absent[feature];
}

PORTABLE int dense_bin(const bin_page *page, int feature, int64_t row)
{
    const void *bins = page->is_lean ? page->by_row : page->by_feature;
    int64_t at = page->is_lean ? row * page->row_stride + feature : feature * page->rows + row;
    return page->wide ? ((const uint16_t *)bins)[at] : ((const uint8_t *)bins)[at];
}

PORTABLE int page_bin(const bin_page *page, int feature, int64_t row)
{
    return page->sparse.spans ? sparse_bin(&page->sparse, feature, row)
                              : dense_bin(page, feature, row);
}

#endif
