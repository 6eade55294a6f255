/* risq_bins: features that are binned once, for many fits. */
#include "bins/training_set.h"

#include "metrics/targets.h"
#include "primitives/primitives.h"

static const double BIN_SECONDS = 5e-9; /* a cell, on one core */

static risq_status fill_bins(risq_context *context, const risq_column *weights, risq_bins *bins)
{
    const risq_frame *features = bins->source;
    selection weighted = {.count = features->rows};
    feature_rows source;
    TRY(prepare_weights(context, &weights, features->rows));
    if (weights)
        TRY(select_weighted(context, weights, &weighted));
    TRY(schema_learn(context, NULL, weights, &features, &bins->schema));
    TRY(adopt(context, bins, bins->schema));
    TRY(feature_rows_of(context, features, weighted.rows, weighted.count, &source));
    scope_mark kept = scope_open(context);
    TRY(choose_cuts(context, &source, bins->schema->category_counts, bins->max_bin, &bins->cuts));
    TRY(bin_other_rows(context, features, &bins->cuts, &bins->page));
    scope_hand_to(context, kept, bins);
    return RISQ_OK;
}

risq_status bins_create(risq_context *context, const risq_frame *features,
                        const risq_column *weights, int max_bin, const risq_bins **bins)
{
    scope_mark mark = scope_open(context);
    risq_bins *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, features));
    made->source = features;
    made->device = context->device;
    made->max_bin = max_bin;
    TRY(fill_bins(context, weights, made));
    *bins = made;
    return scope_close_around(context, mark, made);
}

static risq_status create(risq_context *context, const risq_frame *features,
                          const risq_column *weights, int64_t max_bin, risq_bins **bins)
{
    REQUIRE(context, features);
    if (max_bin < 2 || max_bin > MOST_BINS)
        return FAIL(context, RISQ_INVALID, "max_bin must be a whole number from 2 to %d, not %lld",
                    MOST_BINS, (long long)max_bin);
    const risq_bins *made;
    TRY(choose_device(context, features->device,
                      (double)features->rows * (double)features->width * BIN_SECONDS));
    TRY(bins_create(context, features, weights, (int)max_bin, &made));
    return hand_over(context, made, bins);
}

risq_status risq_bins_create(risq_context *context, const risq_frame *features,
                             const risq_column *weights, int64_t max_bin, risq_bins **bins)
{
    return PUBLIC_CALL(context, create(context, features, weights, max_bin, bins));
}

void risq_bins_free(risq_bins *bins)
{
    release(bins);
}
