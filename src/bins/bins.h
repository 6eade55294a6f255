/* Turning features into small bin numbers. Values are read as float32. */
#ifndef BINS_BINS_H
#define BINS_BINS_H

#include "bins/page.h"
#include "column/frame.h"

/* Some rows of a frame on the current device. */
typedef struct feature_rows {
    const risq_frame *frame;
    const column_view *views; /* on the device, one a column */
    const int32_t *rows;      /* on the device, ascending; NULL for all */
    int64_t count;
} feature_rows;

/* A value's bin is the last whose edge is not above it. A feature's first two edges, those of
 * MISSING_BIN and of its lowest values, are minus infinity. All of it is in the scope. */
typedef struct bin_cuts {
    bin_layout layout;
    const float *edges; /* on the device, placed by the layout */
    const int32_t *host_offsets;
    const float *host_edges;
} bin_cuts;

/* All the frame's rows. */
risq_status feature_rows_of(risq_context *context, const risq_frame *frame, feature_rows *source);

/* Cuts each feature into at most `max_bin` bins (3 if that is 2), from a seeded sample of the
 * rows. Warns of a column whose distinct values are equal as float32. */
risq_status choose_cuts(risq_context *context, const feature_rows *source, int max_bin,
                        uint64_t seed, bin_cuts *cuts);

/* The page is in the scope. */
risq_status bin_rows(risq_context *context, const feature_rows *source, const bin_cuts *cuts,
                     bin_page *page);

static inline float bin_edge(const bin_cuts *cuts, int feature, int bin)
{
    return cuts->host_edges[cuts->host_offsets[feature] + bin];
}

#endif
