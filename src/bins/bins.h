/* Turning features into small bin numbers. Values are read as float32. */
#ifndef BINS_BINS_H
#define BINS_BINS_H

#include "bins/page.h"
#include "column/frame.h"

enum { SAMPLE_ROWS = 1 << 17 }; /* puts five rows in the outermost of 256 bins */

/* Some rows of a frame on the current device. */
typedef struct feature_rows {
    const risq_frame *frame;
    const column_view *views; /* on the device, one a column; NULL if the frame is sparse */
    const int32_t *rows;      /* on the device, ascending; NULL for all */
    int64_t count;
    bool is_sample; /* of more rows, which cuts must serve too */
} feature_rows;

/* A value's bin is the last whose edge is not above it. A feature's first two edges, those of
 * MISSING_BIN and of its lowest values, are minus infinity. All of it is in the scope. */
typedef struct bin_cuts {
    bin_layout layout;
    const float *edges; /* on the device, placed by the layout */
    const int32_t *host_offsets;
    const float *host_edges;
    const uint8_t *host_is_category; /* NULL if no feature is */
} bin_cuts;

risq_status feature_rows_of(risq_context *context, const risq_frame *frame, const int32_t *rows,
                            int64_t count, feature_rows *source);

/* Cuts each number into at most `max_bin` bins (3 if that is 2), from a sample of the rows whose
 * seed is fixed, and gives each category a bin. `category_counts` has 0 for a number, or is NULL.
 * Warns of a column whose distinct values are equal as float32. */
risq_status choose_cuts(risq_context *context, const feature_rows *source,
                        const int32_t *category_counts, int max_bin, bin_cuts *cuts);

/* Gives cuts the arrays that they have on a device anew, on the current one. */
risq_status upload_cuts(risq_context *context, bin_cuts *cuts);

/* Some rows of a page, as in feature_rows, in the scope. The result may share the source's memory.
 */
risq_status take_page_rows(risq_context *context, const bin_page *source, int32_t features,
                           const int32_t *rows, int64_t count, bin_page *page);

/* The page is in the scope. It is sparse if the frame is, unless that would save little. */
risq_status bin_rows(risq_context *context, const feature_rows *source, const bin_cuts *cuts,
                     bin_page *page);

/* A usual dense page, to be filled. */
risq_status allocate_page(risq_context *context, int32_t features, bool wide, int64_t rows,
                          bin_page *page);

/* Fills one with rows of any page that is whole on the device. `rows` is NULL for the first. */
risq_status copy_page_rows(risq_context *context, const bin_page *source, int32_t features,
                           const int32_t *rows, const bin_page *page);

static inline int32_t row_stride_of(int32_t features)
{
    return (int32_t)ceiling_division(features, FEATURE_GROUP) * FEATURE_GROUP;
}

static inline bool needs_wide_bins(const bin_cuts *cuts)
{
    return cuts->layout.most_bins > MOST_NARROW_BINS;
}

static inline float bin_edge(const bin_cuts *cuts, int feature, int bin)
{
    return cuts->host_edges[cuts->host_offsets[feature] + bin];
}

#endif
