#include "bins/bins.h"

#include "bins/ops.h"
#include "column/sparse.h"
#include "primitives/primitives.h"

/* Dense rows are counted so much faster that they are used once this share of cells is stored. */
static const double DENSE_SHARE = 1.0 / 8;

risq_status feature_rows_of(risq_context *context, const risq_frame *frame, const int32_t *rows,
                            int64_t count, feature_rows *source)
{
    *source = (feature_rows){.frame = frame, .rows = rows, .count = count};
    return frame->sparse ? RISQ_OK
                         : upload_views(context, frame, NULL, frame->width, &source->views);
}

risq_status upload_cuts(risq_context *context, bin_cuts *cuts)
{
    bin_layout *layout = &cuts->layout;
    if (cuts->host_is_category)
        TRY(UPLOAD(context, layout->is_category, cuts->host_is_category, layout->features));
    TRY(UPLOAD(context, layout->offsets, cuts->host_offsets, layout->features + 1));
    return UPLOAD(context, cuts->edges, cuts->host_edges, layout->total_bins);
}

risq_status allocate_page(risq_context *context, int32_t features, bool wide, int64_t rows,
                          bin_page *page)
{
    *page = (bin_page){.rows = rows, .row_stride = row_stride_of(features), .wide = wide};
    size_t size = wide ? sizeof(uint16_t) : sizeof(uint8_t);
    TRY(scratch_allocate(context, rows * page->row_stride, size, &page->by_row));
    return scratch_allocate(context, rows * features, size, &page->by_feature);
}

risq_status copy_page_rows(risq_context *context, const bin_page *source, int32_t features,
                           const int32_t *rows, const bin_page *page)
{
    return RUN(context, bins, take_binned_rows, .source = *source, .rows = rows, .page = *page,
               .features = features, .count = page->rows * (page->row_stride / FEATURE_GROUP));
}

static risq_status copy_rows(risq_context *context, const bin_page *source, int32_t features,
                             const int32_t *rows, int64_t count, bin_page *page)
{
    TRY(allocate_page(context, features, source->wide, count, page));
    return copy_page_rows(context, source, features, rows, page);
}

risq_status take_page_rows(risq_context *context, const bin_page *source, int32_t features,
                           const int32_t *rows, int64_t count, bin_page *page)
{
    *page = *source;
    if (!rows)
        return RISQ_OK;
    if (source->lean)
        return FAIL(context, RISQ_INVALID,
                    "a class of weight 0 needs the bins to fit on the card. Leave its rows out, or "
                    "raise memory_limit.");
    if (!source->sparse.spans)
        return copy_rows(context, source, features, rows, count, page);
    entry_span *spans;
    TRY(SCRATCH(context, spans, count));
    page->sparse.spans = spans;
    page->rows = count;
    return GATHER(context, spans, source->sparse.spans, rows, count);
}

static risq_status bin_sparse_rows(risq_context *context, const feature_rows *source,
                                   const bin_cuts *cuts, bin_page *page)
{
    const risq_frame *frame = source->frame;
    sparse_view rows = sparse_view_of(frame->sparse);
    int64_t entry_count = frame->sparse->values->rows;
    entry_span *spans;
    binned_entry *entries;
    uint16_t *absent;
    TRY(SCRATCH(context, spans, source->count));
    TRY(SCRATCH(context, entries, entry_count));
    TRY(SCRATCH(context, absent, frame->width));
    TRY(RUN(context, bins, list_row_spans, .starts = rows.starts, .rows = source->rows,
            .spans = spans, .count = source->count));
    TRY(RUN(context, bins, bin_entries, .rows = rows, .layout = cuts->layout, .edges = cuts->edges,
            .entries = entries, .count = entry_count));
    TRY(RUN(context, bins, find_absent_bins, .layout = cuts->layout, .edges = cuts->edges,
            .absent = (float)frame->sparse->absent, .bins = absent, .count = frame->width));
    bin_page sparse = {.rows = source->count,
                       .row_stride = row_stride_of(cuts->layout.features),
                       .wide = needs_wide_bins(cuts),
                       .sparse = {spans, entries, absent}};
    *page = sparse;
    if ((double)entry_count < DENSE_SHARE * (double)frame->rows * (double)frame->width)
        return RISQ_OK;
    return copy_rows(context, &sparse, cuts->layout.features, NULL, sparse.rows, page);
}

/* Binned between two chances to cancel: about a tenth of a second. */
static const double CELLS_PER_THREAD = 1e7;
static const double CELLS_PER_CARD = 1e10;

risq_status bin_rows(risq_context *context, const feature_rows *source, const bin_cuts *cuts,
                     bin_page *page)
{
    if (source->frame->sparse)
        return bin_sparse_rows(context, source, cuts, page);
    TRY(allocate_page(context, cuts->layout.features, needs_wide_bins(cuts), source->count, page));
    double cells =
        context->device == RISQ_HOST ? CELLS_PER_THREAD * context->on.threads : CELLS_PER_CARD;
    int64_t stretch = (int64_t)(cells / cuts->layout.features);
    for (int64_t first = 0; first < page->rows; first += stretch) {
        TRY(check_cancelled(context));
        TRY(RUN(context, bins, fill_bin_page, .views = source->views, .rows = source->rows,
                .layout = cuts->layout, .edges = cuts->edges, .page = *page, .first = first,
                .count = MIN(stretch, page->rows - first)));
    }
    return RISQ_OK;
}
