#include "bins/training_set.h"

#include "bins/ops.h"
#include "bins/sample.h"
#include "core/workers.h"
#include "metrics/targets.h"
#include "primitives/primitives.h"

static const double BIN_SECONDS = 5e-9; /* a cell, on one core */

risq_status read_examples(risq_context *context, const risq_examples *given,
                          risq_examples *examples)
{
    if (!given)
        return FAIL(context, RISQ_INVALID, "examples must not be NULL");
    *examples = (risq_examples){.size = sizeof *examples};
    TRY(read_sized(context, given, examples, sizeof *examples));
    const risq_frame *features = examples->features;
    REQUIRE(context, features);
    return RISQ_OK;
}

risq_status read_labels_and_weights(risq_context *context, label_rule rule,
                                    const risq_examples *examples, training_set *set)
{
    int64_t rows = examples->features->rows;
    const risq_column *labels = examples->labels;
    *set = (training_set){.weights = examples->weights};
    if (rule == LABELS_NONE)
        return prepare_weights(context, &set->weights, rows);
    REQUIRE(context, labels);
    targets given = {labels, set->weights, .binary = rule == LABELS_BINARY};
    TRY(prepare_targets(context, &given, rows, &(targets_view){0}));
    set->labels = given.labels;
    set->weights = given.weights;
    return RISQ_OK;
}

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

risq_status select_weighted(risq_context *context, const risq_column *weights, selection *chosen)
{
    int32_t *flags;
    TRY(SCRATCH(context, flags, weights->rows + 1));
    TRY(RUN(context, bins, flag_binned_rows, .weights = weights->view, .flags = flags,
            .count = weights->rows));
    return select_rows(context, flags, weights->rows, chosen);
}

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
