/* Binning a training set, by its own cuts or by those of shared bins. */
#include "bins/training_set.h"

#include "bins/sample.h"
#include "core/workers.h"

static risq_status reuse_bins(risq_context *context, const training_set *set, int64_t count,
                              int max_bin, binned_rows *binned)
{
    const risq_bins *bins = set->bins;
    if (bins->max_bin != max_bin)
        return FAIL(context, RISQ_INVALID,
                    "max_bin is %d, but the bins were made with %d. Give both the same.", max_bin,
                    bins->max_bin);
    TRY(adopt(context, scope_owner(context), bins));
    binned->cuts = bins->cuts;
    if (bins->device == context->device)
        return take_page_rows(context, &bins->page, bins->cuts.layout.features, binned->rows, count,
                              &binned->page);
    feature_rows source;
    TRY(upload_cuts(context, &binned->cuts));
    TRY(feature_rows_of(context, set->features, binned->rows, count, &source));
    return bin_rows(context, &source, &binned->cuts, &binned->page);
}

static risq_status choose_cuts_together(risq_context *context, const feature_rows *source,
                                        const int32_t *category_counts, int max_bin, bin_cuts *cuts)
{
    worker_share share;
    bin_sample sample;
    TRY(find_share(context, source->count, &share));
    TRY(sample_create(context, source->frame->names, source->frame->width, share.total, &sample));
    TRY(sample_add(context, &sample, source, share.first, NULL));
    return sample_cuts(context, &sample, category_counts, max_bin, cuts);
}

risq_status bin_training_set(risq_context *context, const training_set *set, const int32_t *rows,
                             int64_t count, int max_bin, binned_rows *binned)
{
    binned->rows = rows;
    count = rows ? count : set->features->rows;
    if (set->bins)
        return reuse_bins(context, set, count, max_bin, binned);
    feature_rows source;
    TRY(feature_rows_of(context, set->features, rows, count, &source));
    TRY(has_workers(context)
            ? choose_cuts_together(context, &source, set->category_counts, max_bin, &binned->cuts)
            : choose_cuts(context, &source, set->category_counts, max_bin, &binned->cuts));
    return bin_rows(context, &source, &binned->cuts, &binned->page);
}

risq_status bin_other_rows(risq_context *context, const risq_frame *features, const bin_cuts *cuts,
                           bin_page *page)
{
    feature_rows source;
    TRY(feature_rows_of(context, features, NULL, features->rows, &source));
    return bin_rows(context, &source, cuts, page);
}
