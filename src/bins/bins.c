#include "bins/bins.h"

#include "bins/ops.h"

risq_status feature_rows_of(risq_context *context, const risq_frame *frame, const int32_t *rows,
                            int64_t count, feature_rows *source)
{
    column_view *views;
    TRY(HOST_SCRATCH(context, views, frame->width));
    for (int64_t i = 0; i < frame->width; i++)
        views[i] = frame->columns[i]->view;
    *source = (feature_rows){.frame = frame, .rows = rows, .count = count};
    return UPLOAD(context, source->views, views, frame->width);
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
    int32_t groups = (int32_t)ceiling_division(features, FEATURE_GROUP);
    *page = (bin_page){.rows = rows, .row_stride = groups * FEATURE_GROUP, .wide = wide};
    size_t size = wide ? sizeof(uint16_t) : sizeof(uint8_t);
    TRY(scratch_allocate(context, rows * page->row_stride, size, &page->by_row));
    return scratch_allocate(context, rows * features, size, &page->by_feature);
}

risq_status bin_rows(risq_context *context, const feature_rows *source, const bin_cuts *cuts,
                     bin_page *page)
{
    TRY(allocate_page(context, cuts->layout.features, cuts->layout.most_bins > MOST_NARROW_BINS,
                      source->count, page));
    return RUN(context, bins, fill_bin_page, .views = source->views, .rows = source->rows,
               .layout = cuts->layout, .edges = cuts->edges, .page = *page);
}
