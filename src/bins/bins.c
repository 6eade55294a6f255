#include "bins/bins.h"

#include "bins/ops.h"

risq_status feature_rows_of(risq_context *context, const risq_frame *frame, feature_rows *source)
{
    column_view *views;
    TRY(HOST_SCRATCH(context, views, frame->width));
    for (int64_t i = 0; i < frame->width; i++)
        views[i] = frame->columns[i]->view;
    *source = (feature_rows){.frame = frame, .count = frame->rows};
    return UPLOAD(context, source->views, views, frame->width);
}

risq_status bin_rows(risq_context *context, const feature_rows *source, const bin_cuts *cuts,
                     bin_page *page)
{
    int64_t features = cuts->layout.features;
    *page =
        (bin_page){.rows = source->count,
                   .row_stride = (int32_t)ceiling_division(features, FEATURE_GROUP) * FEATURE_GROUP,
                   .wide = cuts->layout.most_bins > MOST_NARROW_BINS};
    size_t size = page->wide ? sizeof(uint16_t) : sizeof(uint8_t);
    TRY(scratch_allocate(context, page->rows * page->row_stride, size, &page->by_row));
    TRY(scratch_allocate(context, page->rows * features, size, &page->by_feature));
    return RUN(context, bins, fill_bin_page, .views = source->views, .rows = source->rows,
               .layout = cuts->layout, .edges = cuts->edges, .page = *page);
}
